//! Tells the files that a check may rest on, by their names. Pure.

const TEST_FOLDERS: &[&str] =
    &["test", "tests", "testing", "testdata", "spec", "specs", "e2e", "__tests__", "__snapshots__"];
const TEST_WORDS: &[&str] = &["test", "tests", "spec", "conftest"];
/// Each up to its first dot, not counting one that it begins with.
const SETTINGS: &[&str] = &[
    "pytest",
    "tox",
    "noxfile",
    "jest",
    "vitest",
    "playwright",
    "cypress",
    "karma",
    "phpunit",
    "nextest",
    ".mocharc",
    ".rspec",
    ".coveragerc",
    ".nycrc",
    "makefile",
    "justfile",
];
const WHOLE_NAMES: &[&str] = &["pyproject.toml", "setup.cfg", "package.json"];

/// Whether `check` names the file or a folder that holds it, or the file is a test or the settings of tests.
pub(super) fn bears_on(check: &str, path: &str) -> bool {
    is_named(check, path) || is_test(path)
}

fn is_named(check: &str, path: &str) -> bool {
    let words = check.split(|character: char| character.is_whitespace() || ";&|<>()'\"`=:".contains(character));
    let mut words =
        words.map(|word| word.trim_start_matches("./").trim_end_matches('/')).filter(|word| !word.is_empty());
    let names_it = |word: &str| {
        let holds = path.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        // As after `cd`, by an absolute path, or as a Python module.
        holds
            || path.strip_suffix(word).is_some_and(|rest| rest.ends_with('/'))
            || word.strip_suffix(path).is_some_and(|rest| rest.ends_with('/'))
            || path.strip_suffix(".py") == Some(&word.replace('.', "/"))
    };
    words.any(names_it) || (path.contains(' ') && check.replace("\\ ", " ").contains(path))
}

fn is_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let lower = name.to_lowercase();
    let family = lower.match_indices('.').find(|(at, _)| *at > 0).map_or(&*lower, |(at, _)| &lower[..at]);
    folders.split('/').any(|folder| TEST_FOLDERS.contains(&&*folder.to_lowercase()))
        || stem.split(['.', '_', '-']).any(|word| TEST_WORDS.contains(&&*word.to_lowercase()))
        || ["Test", "Tests", "Spec"].iter().any(|end| stem.ends_with(end))
        || SETTINGS.contains(&family)
        || WHOLE_NAMES.contains(&name)
}

#[cfg(test)]
mod tests {
    use super::bears_on;

    #[test]
    fn a_file_bears_on_a_check_that_names_it() {
        for (check, path) in [
            ("sh verify.sh", "verify.sh"),
            ("./ci/run && true", "ci/run"),
            ("cd ci; sh run", "ci/run"),
            ("lint checks/", "checks/one.sh"),
            ("python -m checks.all", "checks/all.py"),
            ("sh 'my check.sh'", "my check.sh"),
        ] {
            assert!(bears_on(check, path), "{check}: {path}");
        }
        assert!(!bears_on("sh verify.sh", "ify.sh"));
    }

    #[test]
    fn tests_and_their_settings_bear_on_any_check() {
        let tests =
            ["tests/a.rs", "test_a.py", "a_test.go", "src/a.spec.ts", "ATest.java", "conftest.py", "jest.config.js"];
        for path in tests.into_iter().chain(["pytest.ini", ".mocharc.json", "Makefile"]) {
            assert!(bears_on("true", path), "{path}");
        }
        for path in ["src/latest.rs", "contest.py", "src/main.rs", "inspect.js"] {
            assert!(!bears_on("true", path), "{path}");
        }
    }
}
