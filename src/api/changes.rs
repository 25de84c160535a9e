//! The routes of a chat's changes.

use axum::Router;
use axum::routing::{get, post};
use rota::Rota;

use super::answer;
use super::input::{ApiQuery, Body, InChat};

pub(super) fn routes() -> Router<Rota> {
    let changes = async |InChat(rota, chat), ApiQuery(filter)| answer(rota.changes(&chat, filter).await);
    let undo = async |InChat(rota, chat), Body(undo)| answer(rota.undo(&chat, undo).await);
    let redo = async |InChat(rota, chat), Body(redo)| answer(rota.redo(&chat, redo).await);

    Router::new()
        .route("/chats/{chat}/changes", get(changes))
        .route("/chats/{chat}/undo", post(undo))
        .route("/chats/{chat}/redo", post(redo))
}
