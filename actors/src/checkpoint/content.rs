//! Reads a file into the store, and back out, in flat memory.
//!
//! A content of up to one chunk is stored under its digest. A longer one is stored as its chunks, and the
//! list of their digests. So a log that grows shares its start with its earlier self.

use std::io::{self, Read, Write};

use sha2::{Digest as _, Sha256};

use super::state::Digest;
use super::store::{Blob, Store};
use crate::base::error::{Error, ErrorKind, Result};

const CHUNK_BYTES: usize = 1 << 20;
/// Each transaction of blobs rewrites most of the index of digests, so with more files they are larger.
const BATCH_BYTES_A_FILE: usize = 40;
const LEAST_BATCH_BYTES: usize = 2 << 20;
const MOST_BATCH_BYTES: usize = 8 << 20;
/// With no room at all, a small file would be read in many tiny steps.
const FIRST_READ_BYTES: usize = 16 << 10;
const ZSTD_LEVEL: i32 = 3;

/// Why a file was not taken in.
pub(super) enum Unread {
    File(io::Error),
    Store(Error),
}

/// Takes files in. What it holds back is stored by [`Intake::finish`].
pub(super) struct Intake<'a> {
    store: &'a Store,
    compressor: Option<zstd::bulk::Compressor<'static>>,
    chunk: Vec<u8>,
    batch: Vec<Blob>,
    batch_bytes: usize,
    full_batch_bytes: usize,
}

impl<'a> Intake<'a> {
    /// `files` is how many are being read in all, by it and by others.
    pub(super) fn new(store: &'a Store, files: usize) -> Self {
        let full_batch_bytes = (files * BATCH_BYTES_A_FILE).clamp(LEAST_BATCH_BYTES, MOST_BATCH_BYTES);
        let chunk = Vec::with_capacity(FIRST_READ_BYTES);
        Self { store, compressor: None, chunk, batch: Vec::new(), batch_bytes: 0, full_batch_bytes }
    }

    /// Gives the size and digest of a file, and stores it if it is to be kept.
    pub(super) fn take(&mut self, mut file: impl Read, keep: bool) -> Result<(u64, Digest), Unread> {
        let mut size = 0;
        let mut digests = Vec::new();
        let mut chunk = std::mem::take(&mut self.chunk);
        loop {
            chunk.clear();
            file.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk).map_err(Unread::File)?;
            if !chunk.is_empty() || digests.is_empty() {
                size += chunk.len() as u64;
                digests.push(self.add(&chunk, false, keep).map_err(Unread::Store)?);
            }
            if chunk.len() < CHUNK_BYTES {
                break;
            }
        }
        self.chunk = chunk;
        match digests[..] {
            [only] => Ok((size, only)),
            _ => Ok((size, self.add(digests.as_flattened(), true, keep).map_err(Unread::Store)?)),
        }
    }

    fn add(&mut self, bytes: &[u8], is_list: bool, keep: bool) -> Result<Digest> {
        let digest = digest(bytes, is_list);
        if keep && !self.store.has(&digest)? {
            let data = if is_list { bytes.to_vec() } else { self.compress(bytes).map_err(failed)? };
            self.batch_bytes += data.len() + size_of::<Blob>();
            self.batch.push(Blob { digest, is_list, data });
            if self.batch_bytes >= self.full_batch_bytes {
                self.finish()?;
            }
        }
        Ok(digest)
    }

    fn compress(&mut self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            none => none.insert(zstd::bulk::Compressor::new(ZSTD_LEVEL)?),
        };
        let mut data = compressor.compress(bytes)?;
        data.shrink_to_fit();
        Ok(data)
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        self.batch_bytes = 0;
        // In any other order, each blob would rewrite a page of the index once that outgrows the cache.
        self.batch.sort_unstable_by_key(|blob| blob.digest);
        match std::mem::take(&mut self.batch) {
            batch if batch.is_empty() => Ok(()),
            batch => self.store.add_blobs(&batch),
        }
    }
}

/// The first byte keeps a file from passing for a list of chunks.
fn digest(bytes: &[u8], is_list: bool) -> Digest {
    Sha256::new().chain_update([u8::from(is_list)]).chain_update(bytes).finalize().into()
}

fn failed(cause: io::Error) -> Error {
    Error::new(ErrorKind::Storage, cause)
}

/// Writes a kept content to `to`. Each chunk is checked against its digest first.
pub(super) fn write(store: &Store, content: &Digest, to: &mut impl Write) -> io::Result<()> {
    let damaged = || io::Error::other("its copy in the checkpoints is missing or damaged");
    let blob = store.blob(content).map_err(io::Error::other)?.ok_or_else(damaged)?;
    let bytes = match blob.is_list {
        true => blob.data,
        false => zstd::bulk::decompress(&blob.data, CHUNK_BYTES).map_err(|_| damaged())?,
    };
    if digest(&bytes, blob.is_list) != *content {
        return Err(damaged());
    }
    match blob.is_list {
        true => bytes.as_chunks().0.iter().try_for_each(|chunk| write(store, chunk, to)),
        false => to.write_all(&bytes),
    }
}
