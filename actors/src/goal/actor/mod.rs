//! The `GoalActor`: one chat's turns and its goal.
//!
//! It changes its [`ChatState`], stores the change, and only then starts a turn or tells anyone. If the
//! store fails, a change that adds work is undone, and one that stops work holds and is stored later.

mod changes;
mod commands;
mod delete;
mod ending;
mod fork;
mod from_turn;
mod going_on;
mod in_flight;
mod live_run;
mod runs;
mod saving;
mod starting;
mod state;
mod waiting;
mod withdraw;

use std::sync::Arc;

use chrono::{DateTime, Utc};
use tokio_util::sync::DropGuard;

use self::in_flight::TurnInFlight;
use self::live_run::RunInChat;
use self::state::ChatState;
use super::folder_queue::{FolderQueue, FolderTicket};
use super::message::GoalMessage;
use super::rules::Stop;
use super::store;
use super::stored::{ChatHead, StoredChat, StoredGoal};
use super::turn::Scope;
use super::wiring::GoalWiring;
use crate::base::duration;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::ChatId;
use crate::base::mode::Mode;
use crate::base::supervise::{Actor, Inbox, Mailbox, Registry, Reply, Timer};
use crate::value::Chat;

pub(crate) fn no_goal() -> Error {
    Error::new(ErrorKind::NotFound, "This chat has no goal. Start one by sending /goal and an objective.")
}

/// The actors of all chats. One is started when it gets a message, and stops when it is idle.
#[derive(Clone)]
pub(super) struct GoalActors {
    pub(super) wiring: Arc<GoalWiring>,
    pub(super) live: Arc<Registry<ChatId, GoalMessage>>,
    pub(super) folder_queue: Arc<FolderQueue>,
}

impl GoalActors {
    /// Sends to a chat's actor, bringing it back from the store if need be.
    pub(super) fn with<T>(&self, chat: &ChatId, send: impl FnOnce(&Mailbox<GoalMessage>) -> T) -> T {
        self.live.with(chat, || self.start(chat, None), send)
    }

    /// Sends to the actor of a new chat, which its first message stores.
    pub(super) fn with_new<T>(&self, head: ChatHead, send: impl FnOnce(&Mailbox<GoalMessage>) -> T) -> T {
        let chat = head.id.clone();
        self.live.with(&chat, || self.start(&chat, Some(head)), send)
    }

    fn start(&self, chat: &ChatId, new: Option<ChatHead>) -> Mailbox<GoalMessage> {
        let inbox = Inbox::<GoalActor>::new();
        let mailbox = inbox.mailbox();
        let seed = GoalSeed { actors: self.clone(), chat: chat.clone(), one_turn: Arc::default() };
        let loaded = new.map(|head| GoalActor::new(seed.clone(), mailbox.clone(), StoredChat::new(head)));
        self.wiring.executor.start_actor(inbox, seed, loaded);
        mailbox
    }
}

#[derive(Clone)]
struct GoalSeed {
    actors: GoalActors,
    chat: ChatId,
    one_turn: Arc<tokio::sync::Mutex<()>>,
}

struct GoalActor {
    wiring: Arc<GoalWiring>,
    seed: GoalSeed,
    mailbox: Mailbox<GoalMessage>,
    state: ChatState,
    /// The goal as subscribers last heard of it.
    announced: Option<StoredGoal>,
    in_flight: Option<TurnInFlight>,
    /// With the guard that ends what its turns left in the background.
    scope: Option<(Scope, DropGuard)>,
    /// The run that this chat carries out, until that ends.
    run: Option<RunInChat>,
    /// The turn in its folder of a run's goal that the owner has resumed.
    folder: Option<FolderTicket>,
    /// Commands that are answered when the turn that they halted has ended.
    halters: Vec<Reply<Chat>>,
    timer: Option<Timer>,
    is_deleted: bool,
    wait_measure: Option<WaitMeasure>,
}

struct WaitMeasure {
    /// The end of the wait that it measures.
    until: DateTime<Utc>,
    /// `None` once the time has passed.
    timer: Option<Timer>,
}

impl GoalActor {
    fn new(seed: GoalSeed, mailbox: Mailbox<GoalMessage>, stored: StoredChat) -> Self {
        Self {
            wiring: seed.actors.wiring.clone(),
            seed,
            mailbox,
            announced: stored.head.goal.clone(),
            state: ChatState::new(stored),
            in_flight: None,
            scope: None,
            run: None,
            folder: None,
            halters: Vec::new(),
            timer: None,
            is_deleted: false,
            wait_measure: None,
        }
    }

    fn now(&self) -> DateTime<Utc> {
        self.wiring.executor.now()
    }

    fn chat(&self) -> &ChatHead {
        &self.state.stored.head
    }

    fn shown(&self) -> Chat {
        self.chat().into()
    }

    /// A stored chat that is at work was cut off, by a crash or by a panic of its actor.
    async fn recover(&mut self) -> Result<()> {
        let now = self.now();
        let last_seen = self.chat().updated_at;
        if self.chat().running {
            for (mut turn, reply) in store::unended_turns(&self.wiring.db, &self.chat().id).await? {
                self.recover_changes(&mut turn).await;
                self.state.interrupt(turn, reply, now);
            }
            self.state.change(now).head.running = false;
        }
        if self.chat().run_wait.is_some() {
            self.state.change(now).head.run_wait = None;
        }
        if let Some(goal) = self.chat().active_goal() {
            // The time for which Rota was down is not time that the goal ran.
            let ran_for = goal.ran_for.saturating_add(duration::between(goal.state_since, last_seen));
            self.state.stop_goal(Stop::Hold, now);
            self.state.stored.head.goal.iter_mut().for_each(|goal| goal.ran_for = ran_for);
            if self.wiring.executor.is_ready() {
                self.state.await_owner();
            }
        }
        self.conclude_stop().await;
        let _ = self.save_and_announce().await;
        let takes_up_messages = match self.wiring.mode {
            Mode::Service => true,
            Mode::Foreground => self.wiring.executor.is_ready(),
            Mode::Brief => false,
        };
        if takes_up_messages && self.chat().waiting_messages > 0 {
            self.mailbox.tell(GoalMessage::Advance);
        }
        Ok(())
    }
}

impl Actor for GoalActor {
    type Message = GoalMessage;
    type Seed = GoalSeed;

    fn name(seed: &GoalSeed) -> String {
        format!("The actor of chat {}", seed.chat)
    }

    async fn load(seed: GoalSeed, mailbox: Mailbox<GoalMessage>) -> Result<Self> {
        let stored = store::load(&seed.actors.wiring.db, &seed.chat).await?;
        let mut actor = Self::new(seed, mailbox, stored);
        actor.recover().await.map(|()| actor)
    }

    async fn handle(&mut self, message: GoalMessage) {
        match message {
            GoalMessage::Create(goal, reply) => self.create(goal, reply).await,
            GoalMessage::Show(reply) => {
                self.write_text();
                reply.send(Ok(self.shown()));
            }
            GoalMessage::Send(text, reply) => self.send(text, reply).await,
            GoalMessage::Command(command, reply) => self.command(command, reply).await,
            GoalMessage::Fork(reply) => reply.send(self.fork().await),
            GoalMessage::Delete(idle_for, reply) => reply.send(self.delete(idle_for).await),
            GoalMessage::Notice(notice) => self.notice(notice).await,
            GoalMessage::Undo(undo, reply) => reply.send(self.undo(undo).await),
            GoalMessage::Redo(redo, reply) => reply.send(self.redo(redo).await),
            GoalMessage::Save(reply) => reply.send(self.save().await),
            GoalMessage::Run(order, listener) => self.open_run(*order, listener).await,
            GoalMessage::GoOn(run) => self.go_on(run).await,
            GoalMessage::Placed => self.placed().await,
            GoalMessage::FromTurn(turn, message) => self.hear_from_turn(turn, message).await,
            GoalMessage::Advance => drop(self.advance().await),
            GoalMessage::WaitHasPassed(until) => self.wait_has_passed(until).await,
            GoalMessage::Unsaved(writes) => self.keep_unsaved(writes),
        }
    }

    fn is_gone(&self) -> bool {
        self.is_deleted
    }

    fn retire(seed: &GoalSeed, actor: Option<&Self>) -> bool {
        let is_idle = |actor: &Self| {
            actor.in_flight.is_none() && actor.timer.is_none() && actor.run.is_none() && actor.folder.is_none()
        };
        actor.is_none_or(is_idle) && seed.one_turn.try_lock().is_ok() && seed.actors.live.retire(&seed.chat)
    }
}
