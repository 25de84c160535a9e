//! The parts that all the rest shares. They know nothing of chats, goals or tasks.

pub(crate) mod backlog;
pub(crate) mod by_folder;
pub(crate) mod by_type;
pub(crate) mod clock;
pub(crate) mod db;
pub(crate) mod disk;
pub mod duration;
pub(crate) mod error;
pub(crate) mod hash;
pub(crate) mod ids;
pub(crate) mod limits;
pub(crate) mod live;
pub(crate) mod mode;
pub(crate) mod patch;
pub(crate) mod paths;
pub(crate) mod signal;
pub(crate) mod spelling;
pub(crate) mod supervise;
pub(crate) mod sync;
