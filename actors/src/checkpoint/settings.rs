//! The settings of checkpoints.

use std::time::Duration;

/// Whether Rota takes checkpoints of a chat's folder, and how much it keeps.
///
/// The default keeps files of up to 16 MiB, in folders of up to 2 GiB, for 30 days.
#[derive(Clone, Debug)]
#[must_use]
pub struct CheckpointSettings {
    pub(super) enabled: bool,
    pub(super) max_file: u64,
    pub(super) max_folder: u64,
    pub(super) keep: Option<Duration>,
}

impl Default for CheckpointSettings {
    fn default() -> Self {
        Self { enabled: true, max_file: 16 << 20, max_folder: 2 << 30, keep: Some(Duration::from_secs(30 * 86_400)) }
    }
}

impl CheckpointSettings {
    /// Turns checkpoints on or off. Without them a turn has no changes to show or undo, and no path is protected.
    pub fn enabled(mut self, enabled: bool) -> Self {
        self.enabled = enabled;
        self
    }

    /// A file of more bytes than this is listed when it changes, but is not kept.
    pub fn max_file(mut self, bytes: u64) -> Self {
        self.max_file = bytes;
        self
    }

    /// A folder of more bytes than this, ignored files aside, gets no checkpoint.
    pub fn max_folder(mut self, bytes: u64) -> Self {
        self.max_folder = bytes;
        self
    }

    /// How long a turn's checkpoints are kept, or `None` for ever.
    pub fn keep(mut self, age: impl Into<Option<Duration>>) -> Self {
        self.keep = age.into();
        self
    }
}
