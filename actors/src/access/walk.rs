//! Going through a folder for an agent.
//!
//! The `ignore` crate matches the patterns, but does not do the walk: it opens folders and ignore files
//! by path, so it would follow a swapped link, and wait for ever on a `.gitignore` that is a pipe.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::open::{Reader, unread};
use super::{Access, Folder, Kind, resolve};
use crate::base::error::{Error, ErrorKind, Result};

/// A later one overrules an earlier one.
const IGNORE_FILES: [&str; 3] = [".git/info/exclude", ".gitignore", ".ignore"];
const LARGEST_IGNORE_FILE: u64 = 1 << 20;
/// Each level holds a folder open.
const DEEPEST: usize = 100;

impl Access {
    /// Lists what the agent may see in `folder`, down to `depth` levels, in the order of the names.
    ///
    /// The paths are relative to `folder`, and a folder's ends with a separator. Links are listed but
    /// not followed. `.git`, and what `.gitignore` and `.ignore` files name, is left out. A folder that
    /// cannot be read gives an error, and the walk goes on. It blocks.
    pub fn walk(&self, folder: impl AsRef<Path>, depth: usize) -> Result<impl Iterator<Item = Result<PathBuf>>> {
        let start = self.locate(folder.as_ref())?;
        Ok(Walk::new(self, &start, depth)?.map(move |found| {
            let found = found?;
            let path = found.path.strip_prefix(&start).unwrap_or(&found.path);
            Ok(if found.kind == Kind::Folder { path.join("") } else { path.to_owned() })
        }))
    }
}

pub(crate) struct Walk<'a> {
    reader: Reader<'a>,
    depth: usize,
    /// The rules of the folders between the chat's own and the start.
    outer_rules: Vec<Gitignore>,
    levels: Vec<Level>,
    /// The folder that was found last, and is entered next.
    to_enter: Option<PathBuf>,
}

struct Level {
    folder: Folder,
    path: PathBuf,
    rules: Gitignore,
    left: std::vec::IntoIter<(OsString, Kind)>,
}

pub(crate) struct Found {
    pub(crate) path: PathBuf,
    pub(crate) kind: Kind,
}

impl<'a> Walk<'a> {
    /// `start` has its links resolved. It is walked even if an ignore file names it.
    pub(crate) fn new(access: &'a Access, start: &Path, depth: usize) -> Result<Self> {
        let reader = Reader::new(access);
        reader.check(start)?;
        let mut walk = Self { reader, depth, outer_rules: Vec::new(), levels: Vec::new(), to_enter: None };
        let outer = start.ancestors().skip(1).take_while(|folder| folder.starts_with(&access.folder));
        walk.outer_rules = outer.map(|folder| walk.rules_of(folder, |_| true)).collect();
        let folder = Folder::open(start).map_err(|cause| unread(start, cause))?;
        if depth > 0 {
            walk.enter(folder, start.to_owned())?;
        }
        Ok(walk)
    }

    /// Opens the file that was found last.
    pub(crate) fn open(&self, found: &Found) -> Result<File> {
        match self.levels.last().zip(found.path.file_name()) {
            Some((level, name)) => self.reader.open_in(&level.folder, name, &found.path),
            None => self.reader.open(&found.path),
        }
    }

    fn descend(&mut self, path: PathBuf) -> Result<()> {
        let Some((level, name)) = self.levels.last().zip(path.file_name()) else { return Ok(()) };
        if self.levels.len() >= DEEPEST {
            let message = format!("{} is more than {DEEPEST} folders deep. Start nearer to it.", path.display());
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let folder = level.folder.child(name).map_err(|cause| unread(&path, cause))?;
        self.enter(folder, path)
    }

    fn enter(&mut self, folder: Folder, path: PathBuf) -> Result<()> {
        let mut entries = folder.entries().map_err(|cause| unread(&path, cause))?;
        entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        let rules = self.rules_of(&path, |file| entries.iter().any(|(name, _)| file.starts_with(name)));
        self.levels.push(Level { folder, path, rules, left: entries.into_iter() });
        Ok(())
    }

    /// As in git, a file or a pattern that cannot be used ignores nothing.
    fn rules_of(&self, folder: &Path, may_exist: impl Fn(&Path) -> bool) -> Gitignore {
        let mut rules = GitignoreBuilder::new(folder);
        for name in IGNORE_FILES.iter().map(Path::new).filter(|name| may_exist(name)) {
            let mut bytes = Vec::new();
            if let Some(file) = resolve(&folder.join(name)).ok().and_then(|path| self.reader.open(&path).ok()) {
                let _ = file.take(LARGEST_IGNORE_FILE).read_to_end(&mut bytes);
            }
            for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
                let _ = rules.add_line(None, line);
            }
        }
        rules.build().unwrap_or_else(|_| Gitignore::empty())
    }

    fn is_left_out(&self, Found { path, kind }: &Found) -> bool {
        let nearest_first = self.levels.iter().rev().map(|level| &level.rules).chain(&self.outer_rules);
        let mut verdicts = nearest_first.map(|rules| rules.matched(path, *kind == Kind::Folder));
        path.ends_with(".git")
            || !self.reader.access.can_read(path)
            || verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

impl Iterator for Walk<'_> {
    type Item = Result<Found>;

    fn next(&mut self) -> Option<Result<Found>> {
        if let Some(Err(error)) = self.to_enter.take().map(|path| self.descend(path)) {
            return Some(Err(error));
        }
        loop {
            let level = self.levels.last_mut()?;
            let Some((name, kind)) = level.left.next() else {
                self.levels.pop();
                continue;
            };
            let found = Found { path: level.path.join(name), kind };
            if !self.is_left_out(&found) {
                self.to_enter = (kind == Kind::Folder && self.levels.len() < self.depth).then(|| found.path.clone());
                return Some(Ok(found));
            }
        }
    }
}
