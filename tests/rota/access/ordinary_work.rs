//! Real tools work confined, with the starter settings, for a user other than root.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use super::git::{as_owner, repository};
use super::put;
use super::site::FileServer;
use crate::fixture::home::{Home, printed, script};

const NOBODY: u32 = 65534;

/// Meets a goal whose agent runs `work`, and whose check is `check`. Run by root, it does so as `nobody`.
fn meet(home: &Home, tools: PathBuf, work: &str, check: &str) {
    meet_with(home, tools, work, &["--check", check]);
}

fn meet_with(home: &Home, tools: PathBuf, work: &str, flags: &[&str]) {
    home.text(&["task", "list"]);
    let starter = fs::read_to_string(home.home.join("config.toml")).unwrap();
    home.set(&format!("{starter}\n{}", script(&format!("set -e; exec 3>&1 >&2; {work}; echo GOAL MET >&3"))));

    let as_owner = home.command([&["goal", "start", "Work", "--rounds", "1"], flags].concat());
    let program = within_reach(home, as_owner.get_program().into());
    let mut command = Command::new(program);
    command.args(as_owner.get_args()).current_dir(&home.work).env_clear();
    command.envs(as_owner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", tools.display()));
    if rustix::process::geteuid().is_root() {
        run(Command::new("chown").args(["-R", &format!("{NOBODY}:{NOBODY}")]).arg(&home.root));
        command.uid(NOBODY).gid(NOBODY);
    }
    run(&mut command);
}

/// Root's own files are often closed to other users, so those get a copy.
fn within_reach(home: &Home, path: PathBuf) -> PathBuf {
    if !rustix::process::geteuid().is_root() {
        return path;
    }
    let copy = home.root.join(path.file_name().unwrap());
    run(Command::new("cp").arg("-R").args([&path, &copy]));
    copy
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", printed(&output));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs git; run by .ci/access"]
fn cargo_test_and_git_commit() {
    let home = Home::new();
    put(&home, ".gitconfig", "[user]\nname = Owner\nemail = owner@example.com\n[init]\ndefaultBranch = main\n");
    fs::create_dir(home.root.join(".cargo")).unwrap();
    let toolchain = within_reach(&home, run(Command::new("rustc").args(["--print", "sysroot"])).trim().into());
    // A git dependency goes through Cargo's caches and their locks, with no network.
    let work = "cargo new -q --lib $TMPDIR/dep; git -C $TMPDIR/dep add -A; git -C $TMPDIR/dep commit -qm Dep; \
        cargo init -q --lib --name sums; cargo add -q dep --git file://$TMPDIR/dep; \
        cargo test; git add -A; git commit -m 'Add sums'";

    meet(&home, toolchain.join("bin"), work, "cargo test && git diff --exit-code HEAD");

    assert!(fs::read_to_string(home.work.join(".git/logs/HEAD")).unwrap().contains("Add sums"));
    assert!(home.root.join(".cargo/git/db").exists());
}

#[test]
#[ignore = "needs npm; run by .ci/access"]
fn npm_install() {
    let home = Home::new();
    put(&home, "work/package.json", "{}");
    put(&home, "work/dep/package.json", r#"{"name": "dep", "version": "1.0.0"}"#);
    put(&home, ".npmrc", "offline=true\naudit=false\nupdate-notifier=false\n");
    let npm = PathBuf::from(run(Command::new("sh").args(["-c", "command -v npm"])).trim());

    meet(&home, npm.parent().unwrap().into(), "npm pack ./dep; npm install ./dep-1.0.0.tgz", "npm ls dep");

    assert!(home.work.join("node_modules/dep/package.json").exists() && home.root.join(".npm/_cacache").exists());
}

#[test]
#[ignore = "needs python3; run by .ci/access"]
fn pythons_multiprocessing_and_a_pseudo_terminal() {
    let pool = "python3 -c 'import multiprocessing as m; assert m.Pool(2).map(abs, [-1]) == [1]'";
    let terminal = "python3 -c 'import pty; pty.spawn([\"sh\", \"-c\", \"test -t 0 && touch on-a-terminal\"])'";
    meet(&Home::new(), "/usr/bin".into(), &format!("{pool}; {terminal} </dev/null"), "test -e on-a-terminal");
}

#[test]
#[ignore = "needs go and python3; run by .ci/access"]
fn go_mod_download() {
    let home = Home::new();
    let module = "module example.com/dep\n";
    put(&home, "mirror/example.com/dep/@v/v1.0.0.info", r#"{"Version": "v1.0.0"}"#);
    put(&home, "mirror/example.com/dep/@v/v1.0.0.mod", module);
    put(&home, "source/example.com/dep@v1.0.0/go.mod", module);
    put(&home, "work/go.mod", "module example.com/app\nrequire example.com/dep v1.0.0\n");
    as_owner(&home, &zip("~/source", "example.com/dep@v1.0.0/go.mod", "~/mirror/example.com/dep/@v/v1.0.0.zip"));
    let mirror = FileServer::start(&home.root.join("mirror"));

    // No mirror can sign for the checksum database, so the file that Go keeps of it is written by hand.
    let download =
        format!("GOPROXY=http://{} GOSUMDB=off GOFLAGS=-modcacherw go mod download example.com/dep", mirror.host);
    let keep_tree_head = "cd $(go env GOPATH)/pkg/sumdb; mkdir sum.example; echo > sum.example/latest";
    meet_with(&home, "/usr/bin".into(), &format!("{download}; {keep_tree_head}"), &["--network", &mirror.host]);

    assert!(home.root.join("go/pkg/mod/example.com/dep@v1.0.0/go.mod").exists());
}

#[test]
#[ignore = "needs pip; run by .ci/access"]
fn git_clone_and_pip_download_from_the_one_listed_mirror() {
    let home = repository();
    let wheel = "dep-1.0-py3-none-any.whl";
    put(&home, "source/dep-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n");
    put(&home, "source/dep-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    put(&home, "mirror/simple/dep/index.html", &format!("<!DOCTYPE html><a href='/{wheel}'>{wheel}</a>"));
    as_owner(&home, &zip("~/source", "dep-1.0.dist-info/*", &format!("~/mirror/{wheel}")));
    as_owner(&home, "git clone -q --bare . ~/mirror/app.git; git -C ~/mirror/app.git update-server-info");
    let mirror = FileServer::start(&home.root.join("mirror"));
    let other = FileServer::start(&home.root.join("mirror"));

    let pip = "python3 -m pip --isolated --disable-pip-version-check download --retries 0";
    let fetch = |host| [format!("git clone http://{host}/app.git"), format!("{pip} -i http://{host}/simple dep")];
    let raw = "python3 -c 'from socket import *; socket(AF_INET, SOCK_RAW, IPPROTO_ICMP)'".to_owned();
    let refused = fetch(&other.host).into_iter().chain([raw]).map(|command| format!("if {command}; then exit 1; fi"));
    let work: Vec<_> = refused.chain(fetch(&mirror.host)).collect();
    meet_with(&home, "/usr/bin".into(), &work.join("; "), &["--network", &mirror.host]);

    assert!(home.work.join("app/.git/HEAD").exists() && home.work.join(wheel).exists());
    assert_eq!(other.connections(), 0);
}

/// Shell that packs `files` of `folder`, each under its whole path.
fn zip(folder: &str, files: &str, archive: &str) -> String {
    let pack =
        "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], 'w'); [z.write(f) for f in sys.argv[2:]]; z.close()";
    format!("cd {folder}; /usr/bin/python3 -c \"{pack}\" {archive} {files}")
}

#[test]
#[ignore = "works as another user; run by .ci/access"]
fn a_hook_is_undone_though_its_folders_were_closed_to_listing() {
    let home = Home::new();
    let plant = "git init -q a/b; echo x > a/b/.git/hooks/pre-commit; chmod 111 a/b/.git/hooks a/b/.git a";
    meet(&home, "/usr/bin".into(), plant, "test -e a/b/.git/hooks/pre-commit");
    assert!(!home.work.join("a/b/.git/hooks/pre-commit").exists());
}
