//! Where a path leads, also one that does not exist yet.

use std::io;
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows in one path.
const MOST_LINKS: u32 = 40;

/// Makes `path` absolute and resolves its links, as far as it exists.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    Ok(path.canonicalize().unwrap_or_else(|_| follow(PathBuf::new(), &path, &mut { MOST_LINKS })))
}

/// Goes along `path` from `reached`. Unlike `canonicalize`, it follows a link to what is not there yet.
fn follow(mut reached: PathBuf, path: &Path, links_left: &mut u32) -> PathBuf {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(reached.pop()),
            part => reached.push(part),
        }
        if let Ok(resolved) = reached.canonicalize() {
            reached = resolved;
        } else if let Ok(target) = reached.read_link()
            && *links_left > 0
        {
            *links_left -= 1;
            reached.pop();
            reached = follow(reached, &target, links_left);
        }
    }
    reached
}
