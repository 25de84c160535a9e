//! One streamed request.

use std::time::Duration;

use futures_util::StreamExt;
use rota_actors::Turn;

use super::body::{self, Frame};
use super::wire::{self, FrameReader, ModelRequest, ReplyEnd};
use super::{Failure, Finish, ModelReply, Provider, Remedy};
use crate::agents::reply_text::ReplyText;

/// Frames that have come together make one piece of text in the chat.
const FRAMES_AT_ONCE: usize = 1024;
/// A connection is used again only if its body was read to the end, which follows the last frame at once.
const LAST_BYTES_TIMEOUT: Duration = Duration::from_millis(250);

impl Provider {
    /// Makes one request. The reply's text goes to the chat as it comes.
    pub(crate) async fn send(
        &self,
        request: &ModelRequest<'_>,
        turn: &Turn,
        reply: &mut ModelReply,
    ) -> Result<(), Failure> {
        let (post, mut reader) = wire::prepare(self, request);
        let response = self.signed(post).send().await.map_err(|error| self.unreachable(&error))?;
        let mut batches = body::frames(self.accepted(response).await?).ready_chunks(FRAMES_AT_ONCE);
        let mut text = ReplyText::default();
        let mut is_complete = false;
        while !is_complete && let Some(batch) = batches.next().await {
            let before = reply.text.len();
            let read = self.read(batch, &mut *reader, reply);
            text.add(turn, &reply.text[before..]);
            is_complete = read?;
        }
        if is_complete {
            let _ = tokio::time::timeout(LAST_BYTES_TIMEOUT, batches.count()).await;
        }
        text.flush(turn);
        reply.finish = match reader.finish(reply) {
            Some(ending) => self.finish_for(ending)?,
            None if is_complete && reply.has_begun => Finish::Done,
            None => return Err(self.broken_off(reply.has_begun)),
        };
        Ok(())
    }

    /// Returns whether the reply's last frame was among them.
    fn read(
        &self,
        frames: Vec<Result<Frame, body::BodyError>>,
        reader: &mut dyn FrameReader,
        reply: &mut ModelReply,
    ) -> Result<bool, Failure> {
        for frame in frames {
            let frame = frame.map_err(|error| self.unreadable(error, reply.has_begun))?;
            let Frame::Json(frame) = frame else { return Ok(true) };
            if let Some(error) = wire::error_in(&frame) {
                return Err(self.failure_in_stream(error));
            }
            reply.has_begun = true;
            if reader.read(frame, reply).is_break() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn finish_for(&self, ending: ReplyEnd) -> Result<Finish, Failure> {
        Ok(match ending {
            ReplyEnd::Done => Finish::Done,
            ReplyEnd::Length => Finish::Length,
            ReplyEnd::Continues(token) => Finish::Continues(token),
            ReplyEnd::Filtered(reason) => Finish::Refused(format!(
                "The provider refused to reply ({reason:.100}). Reword the prompt or change the model."
            )),
            ReplyEnd::Refused(words) => Finish::Refused(format!("The model refused: {}", self.quote(&words))),
            // The reply had less room than was asked for, so a shorter history mends it.
            ReplyEnd::ContextFull => {
                return Err(Failure::new("The reply filled the model's context.".to_owned(), Remedy::Shorten));
            }
            ReplyEnd::Botched(reason) => {
                return Err(Failure::new(
                    format!("The model did not finish its reply ({reason:.100})."),
                    Remedy::Retry,
                ));
            }
            ReplyEnd::Aborted(reason) => {
                return Err(Failure::outage(format!("The provider did not finish the reply ({reason:.100}).")));
            }
        })
    }
}
