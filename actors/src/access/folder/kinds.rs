//! What a name in a folder is, and who may use a new one.

use std::io;

/// What a name in a folder stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device.
    Special,
}

impl Kind {
    pub(super) fn require(self, wanted: Self) -> io::Result<()> {
        match self {
            _ if self == wanted => Ok(()),
            Self::Link => Err(io::Error::other("a link is in the way")),
            _ if wanted == Self::Folder => Err(io::ErrorKind::NotADirectory.into()),
            Self::Folder => Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder")),
            _ => Err(io::Error::other("it is a pipe, a socket or a device, not a regular file")),
        }
    }
}

/// What the system knows of a name in a folder, with no link followed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    pub(crate) kind: Kind,
    /// The permission bits.
    pub(crate) mode: u32,
    pub(crate) size: u64,
    /// The device and the inode, where the system has them.
    pub(crate) identity: Option<(u64, u64)>,
    /// Nanoseconds since 1970. A program can set this one.
    pub(crate) modified: i128,
    /// When anything about it last changed, which no program can set.
    pub(crate) touched: i128,
}

/// Who may use a new file or folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Privacy {
    /// Its owner alone, whatever the umask.
    Private,
    /// Those whom the umask allows.
    Usual,
}
