//! The routes of chats and goals.

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use rota::{Chat, Goal, GoalDraft, NewChat, Rota, TurnRecord};
use serde::{Deserialize, Serialize};

use super::input::{ApiQuery, Body, InChat, PathItem, WaitQuery};
use super::{Answer, answer, created};

pub(super) fn routes() -> Router<Rota> {
    let list = async |State(rota): State<Rota>, ApiQuery(filter)| answer(rota.chats(filter).await);
    let new = async |State(rota): State<Rota>, Body(chat)| created(rota.new_chat(chat).await);
    let send = async |InChat(rota, chat), Body(MessageBody { text })| answer(rota.send(&chat, text).await);
    let reply = async |InChat(rota, chat), PathItem(message)| answer(rota.answer(&chat, message).await);

    let start = async |State(rota): State<Rota>, Body(Start { chat, goal })| created(rota.start_goal(chat, goal).await);
    let set = async |InChat(rota, chat), Body(goal)| created(rota.set_goal(&chat, goal).await);
    let edit = async |InChat(rota, chat), Body(changes)| answer(rota.edit_goal(&chat, changes).await);
    let clear = async |InChat(rota, chat)| answer(rota.clear_goal(&chat).await);

    Router::new()
        .route("/chats", get(list).post(new))
        .route("/chats/{chat}", get(show))
        .route("/chats/{chat}/messages", post(send))
        .route("/chats/{chat}/messages/{item}/answer", get(reply))
        .route("/chats/{chat}/stop", post(async |InChat(rota, chat)| answer(rota.stop(&chat).await)))
        .route("/chats/{chat}/fork", post(async |InChat(rota, chat)| created(rota.fork(&chat).await)))
        .route("/chats/{chat}/archive", post(async |InChat(rota, chat)| answer(rota.archive(&chat).await)))
        .route("/goals", post(start))
        .route("/chats/{chat}/goal", get(goal).post(set).patch(edit).delete(clear))
        .route("/chats/{chat}/goal/pause", post(async |InChat(rota, chat)| answer(rota.pause_goal(&chat).await)))
        .route("/chats/{chat}/goal/resume", post(async |InChat(rota, chat)| answer(rota.resume_goal(&chat).await)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MessageBody {
    text: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    pub(crate) chat: NewChat,
    pub(crate) goal: GoalDraft,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TurnsQuery {
    last: Option<u32>,
    before: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ChatWithTurns {
    #[serde(flatten)]
    pub(crate) chat: Chat,
    pub(crate) turns: Vec<TurnRecord>,
}

async fn show(
    InChat(rota, id): InChat,
    ApiQuery(TurnsQuery { last, before }): ApiQuery<TurnsQuery>,
) -> Answer<ChatWithTurns> {
    let turns = rota.latest_turns(&id, before, last.unwrap_or(u32::MAX)).await?;
    answer(rota.chat(&id).await.map(|chat| ChatWithTurns { chat, turns }))
}

async fn goal(InChat(rota, chat): InChat, ApiQuery(WaitQuery { wait }): ApiQuery<WaitQuery>) -> Answer<Goal> {
    answer(if wait { rota.goal_stopped(&chat).await } else { rota.goal(&chat).await })
}
