//! A web server of the test's own, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(super) struct FileServer {
    /// As a network list names it.
    pub(super) host: String,
    connections: Arc<AtomicUsize>,
}

impl FileServer {
    /// Serves the files in `folder`, until the tests end.
    pub(super) fn start(folder: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { host: listener.local_addr().unwrap().to_string(), connections: Arc::default() };
        let connections = server.connections.clone();
        let folder = folder.to_owned();
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                connections.fetch_add(1, Ordering::SeqCst);
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let _ = client.write_all(&answer(head.first().and_then(|line| file_for(&folder, line))));
            }
        });
        server
    }

    pub(super) fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

fn file_for(folder: &Path, request_line: &str) -> Option<PathBuf> {
    let path = folder.join(request_line.split([' ', '?']).nth(1)?.strip_prefix('/')?);
    Some(if path.is_dir() { path.join("index.html") } else { path })
}

fn answer(file: Option<PathBuf>) -> Vec<u8> {
    let kind = if file.as_ref().is_some_and(|file| file.ends_with("index.html")) { "text/html" } else { "text/plain" };
    let body = file.and_then(|file| std::fs::read(file).ok());
    let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
    let body = body.unwrap_or_default();
    let head = format!("HTTP/1.0 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n", body.len());
    [head.into_bytes(), body].concat()
}
