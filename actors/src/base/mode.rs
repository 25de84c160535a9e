//! How much a runtime does by itself.

/// How much a runtime does by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Everything: it runs tasks on their schedules, and takes up messages that were left waiting.
    #[default]
    Service,
    /// It starts no scheduled run, and only the turns that it is asked for. Hand edits take effect.
    Foreground,
    /// The same for a short look or change: it neither watches the tasks folder nor clears old results.
    Brief,
}
