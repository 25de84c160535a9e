//! What a process may read and write, as a Landlock ruleset.

use std::error::Error as _;
use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, make_bitflags,
};
use rota_actors::{Error, Result};
use rustix::fs::{CWD, Dir, FileType, Mode, OFlags, ResolveFlags, openat2};
use rustix::io::Errno;

use super::covers::Covers;
use super::enclosure::Enclosure;
use super::mounts::Private;
use crate::sandbox::refusal::{cannot_confine, could_not_start, is_shortage};
use crate::sandbox::rules::Rules;

/// The first version that can stop `truncate`, without which any file could be emptied.
const OLDEST: ABI = ABI::V3;
/// The latest version whose rights were thought through here.
const NEWEST: ABI = ABI::V9;

const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | Execute});

/// The rest of `/dev` stays closed: it has the owner's terminals, and for root the raw disks.
const DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"];

/// The sockets through which the C library looks up hosts and users.
const NAME_SERVICES: [&str; 4] = ["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes/nss"];

/// A folder with more entries than this is allowed whole, if what is hidden in it can be covered.
const CROWDED: usize = 1000;

/// Builds the ruleset ahead, so that entering it takes only a system call. It is sound only with its covers on.
pub(super) fn build(rules: &Rules, enclosure: Option<&Enclosure>) -> Result<(OwnedFd, Covers)> {
    let ruleset = deny_all().map_err(not_created)?;
    let covers = enclosure.map(|_| Covers::default());
    let mut builder = RulesetBuilder { ruleset, rules, hidden: vec![Path::new("/dev")], covers };
    builder.hidden.extend(rules.hidden.iter().map(|path| path.as_path()));
    let failed = |cause| could_not_start("a process", cause);
    builder.allow_all().map_err(failed)?;
    if let Some(enclosure) = enclosure {
        builder.allow_mounts_of(enclosure).map_err(failed)?;
    }
    Ok((Option::from(builder.ruleset).ok_or_else(no_landlock)?, builder.covers.unwrap_or_default()))
}

fn not_created(error: RulesetError) -> Error {
    let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
    match causes.find_map(|cause| cause.downcast_ref::<io::Error>()) {
        Some(cause) if is_shortage(cause) => could_not_start("a process", cause),
        _ => no_landlock(),
    }
}

fn no_landlock() -> Error {
    cannot_confine(
        "this system has no Landlock, or one from before Linux 6.2",
        "Use a newer kernel with `landlock` in its `lsm=` list (a container has to allow its system calls)",
    )
}

fn deny_all() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(OLDEST))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()
}

struct RulesetBuilder<'a> {
    ruleset: RulesetCreated,
    rules: &'a Rules,
    hidden: Vec<&'a Path>,
    /// `None` where a process can mount nothing.
    covers: Option<Covers>,
}

impl RulesetBuilder<'_> {
    fn allow_all(&mut self) -> io::Result<()> {
        let rules = self.rules;
        // A right holds for all beneath a folder, so the choice is between names being visible in
        // hidden folders and `ls ~` failing.
        self.allow(Path::new("/"), AccessFs::ReadDir.into())?;
        let revealed = rules.revealed.iter().map(|path| path.as_path());
        for path in ["/", "/dev/shm"].map(Path::new).into_iter().chain(revealed) {
            self.allow_reading(path)?;
        }
        for device in DEVICES {
            self.allow(Path::new(device), AccessFs::from_file(NEWEST))?;
        }
        for sockets in NAME_SERVICES {
            self.allow(Path::new(sockets), AccessFs::ResolveUnix.into())?;
        }
        rules.writable.iter().try_for_each(|path| self.allow(path, all_but_making_devices()))
    }

    /// A rule holds for one file system, so those that the enclosure has mounted need their own.
    fn allow_mounts_of(&mut self, enclosure: &Enclosure) -> io::Result<()> {
        for mount in enclosure.private_mounts() {
            let rights = if mount == Private::Processes { READ } else { all_but_making_devices() };
            let from_root = Path::new(mount.path().trim_start_matches('/'));
            self.add(open(enclosure.root(), from_root, OFlags::PATH)?, rights)?;
        }
        Ok(())
    }

    /// Landlock can only allow. So a folder that holds something hidden is allowed entry by entry.
    fn allow_reading(&mut self, path: &Path) -> io::Result<()> {
        if self.hidden.contains(&path) {
            return Ok(());
        }
        let mut towards_hidden: Vec<&OsStr> =
            self.hidden.iter().filter_map(|hidden| hidden.strip_prefix(path).ok()?.iter().next()).collect();
        if towards_hidden.is_empty() || !path.is_dir() {
            return self.allow(path, READ);
        }
        towards_hidden.sort_unstable();
        towards_hidden.dedup();
        if let Some(folder) = open(CWD, path, OFlags::RDONLY | OFlags::DIRECTORY)? {
            // The root holds `/dev`, which no cover hides.
            let is_crowded = path.parent().is_some() && Dir::read_from(&folder)?.nth(CROWDED).is_some();
            if is_crowded && self.covers.as_mut().is_some_and(|covers| covers.add(path, self.rules)) {
                return self.allow(path, READ);
            }
            self.allow_entries(&folder, &towards_hidden)?;
        }
        towards_hidden.into_iter().try_for_each(|name| self.allow_reading(&path.join(name)))
    }

    fn allow_entries(&mut self, folder: &OwnedFd, except: &[&OsStr]) -> io::Result<()> {
        for entry in Dir::read_from(folder)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let passed_over = name == "." || name == ".." || entry.file_type() == FileType::Symlink;
            if passed_over || except.contains(&name) {
                continue;
            }
            // An entry that cannot be opened or takes no rule, such as a dead mount, only stays unreadable.
            match open(folder, Path::new(name), OFlags::PATH) {
                Ok(Some(file)) => drop((&mut self.ruleset).add_rule(PathBeneath::new(file, READ))),
                Err(cause) if is_shortage(&cause) => return Err(cause),
                Ok(None) | Err(_) => {}
            }
        }
        Ok(())
    }

    fn allow(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> io::Result<()> {
        self.add(open(CWD, path, OFlags::PATH)?, rights)
    }

    fn add(&mut self, file: Option<OwnedFd>, rights: BitFlags<AccessFs>) -> io::Result<()> {
        if let Some(file) = file {
            (&mut self.ruleset).add_rule(PathBeneath::new(file, rights)).map_err(io::Error::other)?;
        }
        Ok(())
    }
}

fn all_but_making_devices() -> BitFlags<AccessFs> {
    AccessFs::from_all(NEWEST) & !(AccessFs::MakeChar | AccessFs::MakeBlock)
}

/// Opens `path` unless it is out of reach or has a link in it. Its links were resolved when the
/// access was worked out, so one that is there now may be an agent's.
///
/// A disk that fails is an error. The agent would else work on, shut out, and may report a success.
fn open(from: impl AsFd, path: &Path, flags: OFlags) -> io::Result<Option<OwnedFd>> {
    match openat2(from, path, flags | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        Ok(file) => Ok(Some(file)),
        Err(Errno::IO) => Err(io::Error::other(format!("the disk failed at {}", path.display()))),
        Err(cause) if cause == Errno::NOSYS || is_shortage(&cause.into()) => Err(cause.into()),
        Err(_) => Ok(None),
    }
}
