//! Reads the body of an answer, in time and memory that its limit bounds.

use std::io;
use std::time::Duration;

use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::Response;
use serde_json::{Value, json};
use tokio_util::bytes::Bytes;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::io::StreamReader;

use crate::agents::reply_text::LONGEST_REPLY;

/// For a body that is not streamed. An error's status says enough if its words are slow to come.
const WHOLE_BODY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub(super) enum BodyError {
    #[error("it is too long")]
    TooLong,
    #[error("it is nested too deeply")]
    TooDeep,
    #[error("it is not JSON")]
    NotJson,
    #[error(transparent)]
    Connection(#[from] io::Error),
}

/// One message of a streamed reply.
pub(super) enum Frame {
    Json(Value),
    /// The `[DONE]` that ends a stream of Chat Completions.
    Done,
}

fn chunks(response: Response) -> impl Stream<Item = io::Result<Bytes>> + Unpin {
    let mut size = 0;
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(io::Error::other)?;
        size += chunk.len();
        if size > LONGEST_REPLY { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(chunk) }
    })
}

fn body_error(error: io::Error) -> BodyError {
    if error.kind() == io::ErrorKind::FileTooLarge { BodyError::TooLong } else { error.into() }
}

/// The first `kept` bytes of a body that is not streamed, or as much of it as comes.
pub(super) async fn start_of(response: Response, kept: usize) -> Result<String, BodyError> {
    let mut start = Vec::new();
    let read = chunks(response).try_for_each(|chunk| {
        start.extend(chunk.iter().take(kept - start.len()));
        std::future::ready(Ok(()))
    });
    match tokio::time::timeout(WHOLE_BODY_TIMEOUT, read).await.map(|read| read.map_err(body_error)) {
        Ok(Err(BodyError::TooLong)) => Err(BodyError::TooLong),
        _ => Ok(String::from_utf8_lossy(&start).into_owned()),
    }
}

/// The frames of a stream of server-sent events, or of one with a JSON object on each line.
pub(super) fn frames(response: Response) -> impl Stream<Item = Result<Frame, BodyError>> + Unpin {
    let lines = FramedRead::new(StreamReader::new(chunks(response)), AnyDelimiterCodec::new(b"\n".into(), Vec::new()));
    // Some servers leave out the blank line after their last event.
    let lines = lines.chain(futures_util::stream::iter([Ok(Bytes::new())]));
    let mut event = ServerEvent::default();
    lines.filter_map(move |line| {
        std::future::ready(match line {
            Ok(line) => event.read(&line),
            Err(AnyDelimiterCodecError::Io(error)) => Some(Err(body_error(error))),
            Err(AnyDelimiterCodecError::MaxChunkLengthExceeded) => Some(Err(BodyError::TooLong)),
        })
    })
}

/// The server-sent event whose lines are coming in.
#[derive(Default)]
struct ServerEvent {
    is_error: bool,
    data: Vec<u8>,
}

impl ServerEvent {
    fn read(&mut self, line: &[u8]) -> Option<Result<Frame, BodyError>> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end();
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
        } else if let Some(name) = line.strip_prefix(b"event:") {
            self.is_error = name.trim_ascii() == b"error";
        } else if line.starts_with(b"{") {
            return Some(parse(line).map(Frame::Json));
        } else if line.is_empty() {
            return std::mem::take(self).into_frame();
        }
        None
    }

    fn into_frame(self) -> Option<Result<Frame, BodyError>> {
        match self.data.trim_ascii() {
            b"" => None,
            b"[DONE]" => Some(Ok(Frame::Done)),
            data if self.is_error => {
                let said = parse(data).unwrap_or_else(|_| String::from_utf8_lossy(data).into());
                Some(Ok(Frame::Json(if said["error"].is_null() { json!({"error": said}) } else { said })))
            }
            data => Some(parse(data).map(Frame::Json)),
        }
    }
}

fn parse(data: &[u8]) -> Result<Value, BodyError> {
    serde_json::from_str(&String::from_utf8_lossy(data))
        .map_err(|error| if crate::agents::is_too_deep(&error) { BodyError::TooDeep } else { BodyError::NotJson })
}
