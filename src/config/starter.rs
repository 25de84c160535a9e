//! The settings that a first start writes.

use std::path::PathBuf;

use globset::GlobBuilder;

use super::ConfigFile;

const STARTER: &str = include_str!("starter.toml");

pub(super) fn text() -> String {
    if cfg!(target_os = "macos") { for_macos() } else { STARTER.to_owned() }
}

/// There pip and Go keep their caches in another folder, and uv does not.
fn for_macos() -> String {
    STARTER.replace("~/.cache/pip", "~/Library/Caches/pip").replace("~/.cache/go-build", "~/Library/Caches/go-build")
}

/// What the starter settings hide, for `doctor` to hold an older home to.
pub(crate) struct UsualSecrets {
    pub(crate) paths: Vec<PathBuf>,
    patterns: Vec<String>,
}

impl UsualSecrets {
    /// It is empty for a user who has no home folder.
    pub(crate) fn of_starter() -> Self {
        let starter: ConfigFile = toml::from_str(STARTER).unwrap_or_default();
        let paths = starter.hidden.into_iter().map(|place| place.0).collect();
        Self { paths, patterns: starter.hidden_env.into_iter().map(|pattern| pattern.0).collect() }
    }

    /// The first pattern that matches the name of a variable.
    pub(crate) fn pattern_for(&self, name: &str) -> Option<&str> {
        let matches = |pattern: &&String| {
            GlobBuilder::new(pattern)
                .case_insensitive(true)
                .build()
                .is_ok_and(|glob| glob.compile_matcher().is_match(name))
        };
        self.patterns.iter().find(matches).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn on_macos_the_caches_are_those_of_its_library() {
        let starter: ConfigFile = toml::from_str(&for_macos()).unwrap();
        let caches = dirs::home_dir().unwrap().join("Library/Caches");
        assert_eq!(
            starter.writable.iter().filter(|place| place.within(Path::new("/")).starts_with(&caches)).count(),
            2
        );
    }
}
