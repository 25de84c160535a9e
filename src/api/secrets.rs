//! The routes of secrets. None gives a value back.

use axum::Router;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::routing::{delete, get};
use rota::Rota;
use serde::{Deserialize, Serialize};

use super::input::Body;
use super::{Answer, answer, created};

#[derive(Serialize, Deserialize)]
pub(crate) struct SecretName {
    pub(crate) name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewSecret {
    name: String,
    value: String,
}

pub(super) fn routes() -> Router<Rota> {
    Router::new().route("/secrets", get(list).post(set)).route("/secrets/{name}", delete(remove))
}

async fn list(State(rota): State<Rota>) -> Answer<Vec<SecretName>> {
    answer(Ok(rota.secrets().into_iter().map(|name| SecretName { name }).collect()))
}

async fn set(State(rota): State<Rota>, Body(NewSecret { name, value }): Body<NewSecret>) -> impl IntoResponse {
    created(rota.set_secret(&name, value).await.map(|()| SecretName { name }))
}

async fn remove(State(rota): State<Rota>, Path(name): Path<String>) -> Answer<SecretName> {
    answer(rota.remove_secret(&name).await.map(|()| SecretName { name }))
}
