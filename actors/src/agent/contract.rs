//! The traits that a host implements for the work of a turn.

use async_trait::async_trait;

use super::{Profile, Turn, TurnError};
use crate::value::Goal;

/// Does the work of a turn: a round of a goal, a task's run, or the answer to a message.
///
/// One agent serves many chats at once, on the runtime that started Rota.
#[async_trait]
pub trait Agent: Send + Sync + 'static {
    /// Works one turn. Replies and tool calls go to the chat through `turn`.
    ///
    /// Return soon after [`Turn::stopped`] is given: two seconds later, the future is dropped.
    async fn run(&self, turn: Turn) -> Result<(), TurnError>;

    /// What Rota should know about this agent. It is asked once, at the start.
    fn profile(&self) -> Profile {
        Profile::default()
    }
}

/// The host's say over each round, for a quota or an approval of its own.
#[async_trait]
pub trait Admission: Send + Sync + 'static {
    /// Whether round `goal.rounds` may start. If not, it is not counted, and the goal blocks as rejected.
    async fn admit(&self, goal: &Goal) -> bool;
}
