//! Finds the files that Rota's own output goes to, which are no change of the agent's.

/// The device and inode of each file that takes the standard output or error of this program: of this
/// process, or of another such as a command that follows a goal, straight or through a pipe to `tee`.
#[cfg(target_os = "linux")]
pub(in crate::checkpoint) fn own_output() -> Vec<(u64, u64)> {
    use std::fs;
    use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
    use std::path::PathBuf;

    let identity = |file: &fs::Metadata| (file.dev(), file.ino());
    let program = fs::read_link("/proc/self/exe").ok();
    let listed = fs::read_dir("/proc").into_iter().flatten().flatten();
    let is_process = |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit);
    let processes: Vec<PathBuf> = listed.filter(is_process).map(|entry| entry.path()).collect();

    let ours = processes.iter().filter(|process| fs::read_link(process.join("exe")).ok() == program);
    let outputs = ours.flat_map(|process| ["fd/1", "fd/2"].map(|stream| fs::metadata(process.join(stream))));
    let (pipes, mut files): (Vec<_>, Vec<_>) = outputs.flatten().partition(|output| output.file_type().is_fifo());
    let reads_from_us = |process: &&PathBuf| {
        !pipes.is_empty()
            && fs::metadata(process.join("fd/0"))
                .is_ok_and(|input| pipes.iter().any(|pipe| identity(pipe) == identity(&input)))
    };
    for reader in processes.iter().filter(reads_from_us) {
        let opened = fs::read_dir(reader.join("fd")).into_iter().flatten().flatten();
        // The link's own mode says how the file was opened.
        let written = opened.filter(|link| link.metadata().is_ok_and(|link| link.permissions().mode() & 0o200 != 0));
        files.extend(written.filter_map(|link| fs::metadata(link.path()).ok()));
    }
    files.iter().filter(|file| file.is_file()).map(identity).collect()
}

/// The same, of this process alone.
#[cfg(all(unix, not(target_os = "linux")))]
pub(in crate::checkpoint) fn own_output() -> Vec<(u64, u64)> {
    let outputs = [rustix::fs::fstat(std::io::stdout()), rustix::fs::fstat(std::io::stderr())];
    outputs.into_iter().flatten().map(|file| (file.st_dev as u64, file.st_ino as u64)).collect()
}

#[cfg(not(unix))]
pub(in crate::checkpoint) fn own_output() -> Vec<(u64, u64)> {
    Vec::new()
}
