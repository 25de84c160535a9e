//! Forking a chat.

use super::GoalActor;
use super::state::ChatState;
use crate::base::error::Result;
use crate::base::ids::ChatId;
use crate::checkpoint::BranchWork;
use crate::events::Event;
use crate::goal::store::{self, ChatWrite};
use crate::goal::stored::{ChatHead, StoredBranch, StoredChat};
use crate::value::{Chat, Ending};

impl GoalActor {
    pub(super) async fn fork(&mut self) -> Result<Chat> {
        self.write_text();
        self.save().await?;
        let source = &self.state.stored;
        let id = ChatId::random();
        let now = self.now();
        let unfinished = source.head.goal.as_ref().filter(|goal| goal.is_unfinished());
        let head = ChatHead {
            id: id.clone(),
            goal: unfinished.map(|goal| goal.forked(id.clone(), now)),
            forked_from: std::iter::once(&source.head.id).chain(&source.head.forked_from).cloned().collect(),
            task: None,
            archived: false,
            running: false,
            waiting_messages: 0,
            run_wait: None,
            branch: source
                .head
                .branch
                .as_ref()
                .map(|branch| StoredBranch::new(BranchWork::of_chat(&id, &source.head.title, branch.name.clone()))),
            created_at: now,
            updated_at: now,
            ..source.head.clone()
        };
        let shown = Chat::from(&head);
        // The messages that still wait are the source's to handle.
        let last_message = source.last_message.saturating_sub(source.head.waiting_messages as u64);
        let mut fork =
            ChatState::new(StoredChat { last_turn: source.last_turn, last_message, ..StoredChat::new(head) });
        fork.write(ChatWrite::HistoryOf(source.head.id.clone()));
        if let Some(in_flight) = &self.in_flight {
            let mut turn = in_flight.turn.clone();
            turn.end(Ending::Stopped, Some("The chat was forked during this turn.".to_owned()), now);
            fork.end_turn(turn, in_flight.reply());
        }
        self.wiring.db.write(move |db| store::write_all(db, &fork.stored, &fork.writes)).await?;
        self.share_changes_with(id.clone()).await;
        self.wiring.events.announce(Event::ChatChanged { chat: id });
        Ok(shown)
    }
}
