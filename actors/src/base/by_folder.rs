//! Values that are kept by folder, and found by the folders that overlap one.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

/// Each folder is known by its bytes and a last separator, so those in it follow it, and compare quickly.
pub(crate) struct ByFolder<T>(BTreeMap<Vec<u8>, Vec<T>>);

impl<T> Default for ByFolder<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> ByFolder<T> {
    pub(crate) fn add(&mut self, folder: &Path, value: T) {
        self.0.entry(key(folder)).or_default().push(value);
    }

    /// The value of `folder` that `is_it`.
    pub(crate) fn find(&self, folder: &Path, is_it: impl Fn(&T) -> bool) -> Option<&T> {
        self.0.get(&key(folder))?.iter().find(|value| is_it(value))
    }

    /// Takes out the value of `folder` that `is_it`.
    pub(crate) fn take(&mut self, folder: &Path, is_it: impl Fn(&T) -> bool) -> Option<T> {
        let key = key(folder);
        let values = self.0.get_mut(&key)?;
        let value = values.remove(values.iter().position(is_it)?);
        if values.is_empty() {
            self.0.remove(&key);
        }
        Some(value)
    }

    /// The values of `folder`, of the folders that hold it, and of those in it.
    pub(crate) fn overlapping(&self, folder: &Path) -> Vec<&T> {
        let key = key(folder);
        let ends = (1..key.len()).filter(|end| key[..*end].ends_with(MAIN_SEPARATOR_STR.as_bytes()));
        let above = ends.filter_map(|end| self.0.get(&key[..end]));
        let from_here = self.0.range::<[u8], _>((Bound::Included(&key[..]), Bound::Unbounded));
        let inside = from_here.take_while(|(other, _)| other.starts_with(&key)).map(|(_, values)| values);
        above.chain(inside).flatten().collect()
    }
}

/// Paths that are equal, such as `a//b` and `a/b`, have the same key.
fn key(folder: &Path) -> Vec<u8> {
    let mut plain = PathBuf::with_capacity(folder.as_os_str().len() + 1);
    plain.extend(folder.components());
    plain.push("");
    plain.into_os_string().into_encoded_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::paths::overlap;

    #[test]
    fn finds_just_the_folders_that_overlap() {
        let folders = ["/", "/a", "/a/b", "/a/b/c", "/a/b c", "/a/b-c/d", "/a/bc", "/ab", "/b"].map(Path::new);
        let mut kept = ByFolder::default();
        folders.into_iter().for_each(|folder| kept.add(folder, folder));
        for folder in folders {
            let mut found: Vec<_> = kept.overlapping(folder).into_iter().copied().collect();
            found.sort();
            assert_eq!(found, Vec::from_iter(folders.into_iter().filter(|other| overlap(other, folder))));
        }
        assert_eq!(kept.overlapping(Path::new("/a//./b/")), kept.overlapping(Path::new("/a/b")));
        folders.into_iter().for_each(|folder| assert_eq!(kept.take(folder, |_| true), Some(folder)));
        assert!(kept.0.is_empty());
    }
}
