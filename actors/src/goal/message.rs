//! What a `GoalActor` can be sent.

use std::time::Duration;

use chrono::{DateTime, Utc};

use super::run::{RunListener, RunOrder};
use super::store::ChatWrite;
use super::turn::TurnReport;
use crate::agent::{Halt, Outage};
use crate::base::supervise::Reply;
use crate::checkpoint::Findings;
use crate::value::{Changes, Chat, Entry, GoalDraft, ReachedCap, Redo, Sent, Undo, Usage};

/// What the owner can do to a chat and its goal.
pub(crate) enum ChatCommand {
    Set(GoalDraft),
    Edit(GoalDraft),
    Resume,
    Pause,
    Clear,
    Archive,
    /// Takes back the waiting message of this number.
    Withdraw(u64),
    /// The owner stops the chat, a run's time is up, or Rota is closing.
    Halt(Halt),
}

pub(super) enum GoalMessage {
    Create(Option<GoalDraft>, Reply<Chat>),
    Show(Reply<Chat>),
    Send(String, Reply<Sent>),
    Command(ChatCommand, Reply<Chat>),
    Fork(Reply<Chat>),
    /// With a duration, only if it has been idle for so long. The answer is `None` if it stays.
    Delete(Option<Duration>, Reply<Option<Chat>>),
    /// What was denied or undone while the chat had no turn to say so.
    Notice(String),
    Undo(Undo, Reply<Changes>),
    Redo(Redo, Reply<Changes>),
    /// Stores now what an earlier save failed to.
    Save(Reply<()>),

    Run(Box<RunOrder>, RunListener),
    /// A service has started. With a listener, the run that the chat was made for goes on too.
    GoOn(Option<RunListener>),
    /// The run has a place under `max_runs` again.
    Placed,

    /// The number names the turn, so that a late message is known for one.
    FromTurn(u64, TurnMessage),

    /// A wait is over, or it is time to try the store again.
    Advance,
    /// As much time has passed as the wait until then was to take.
    WaitHasPassed(DateTime<Utc>),
    /// Writes that were sent with no wait, and failed.
    Unsaved(Vec<ChatWrite>),
}

pub(super) enum TurnMessage {
    Entry(Entry),
    Usage(Usage),
    Session(String),
    Model(String),
    ReachedCap(Reply<Option<ReachedCap>>),
    WaitOut(Outage, Reply<bool>),
    SetGoal(GoalDraft, Reply<Chat>),
    Ended(TurnReport, Box<Findings>),
}
