//! What a request carries. Whatever is wrong with it is answered in the API's own shape.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use rota::{ChatId, Error, ErrorKind, Rota, TaskId};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ErrorResponse;

pub(super) const BODY_LIMIT: usize = 4 << 20;

/// The fields that hold a folder, in any of the bodies.
const FOLDERS: [&str; 3] = ["/folder", "/chat/folder", "/run_folder"];

fn invalid(message: String) -> ErrorResponse {
    Error::new(ErrorKind::Invalid, message).into()
}

/// A JSON body, whatever its `Content-Type`.
pub(super) struct Body<T>(pub(super) T);

impl<T: DeserializeOwned> FromRequest<Rota> for Body<T> {
    type Rejection = ErrorResponse;

    async fn from_request(request: Request, rota: &Rota) -> Result<Self, ErrorResponse> {
        let bytes = Bytes::from_request(request, rota).await.map_err(|cause| match cause.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                let message =
                    "The request is larger than the limit of 4 MiB. Put the bulk in a file and name the file.";
                Error::new(ErrorKind::TooLarge, message).into()
            }
            _ => invalid(format!("{}.", cause.body_text())),
        })?;
        let value: Value = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
            .map_err(|cause| invalid(format!("The body is not JSON: {cause}.")))?;
        // The caller cannot know where the service was started.
        let mut folders = FOLDERS.iter().filter_map(|field| value.pointer(field)?.as_str());
        if let Some(folder) = folders.find(|folder| !folder.starts_with('/')) {
            return Err(invalid(format!("The folder {folder:?} is not an absolute path. Write it from the root.")));
        }
        serde_path_to_error::deserialize(value)
            .map(Self)
            .map_err(|cause| invalid(format!("The body is wrong: {cause}.")))
    }
}

pub(super) struct ApiQuery<T>(pub(super) T);

impl<T: DeserializeOwned> FromRequestParts<Rota> for ApiQuery<T> {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, _: &Rota) -> Result<Self, ErrorResponse> {
        let query = extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|cause| invalid(format!("{}.", cause.body_text())))
    }
}

/// `?wait=true`, which holds the answer until the goal has stopped or the run has ended.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WaitQuery {
    #[serde(default)]
    pub(super) wait: bool,
}

async fn segment(parts: &mut Parts, name: &str) -> Result<String, ErrorResponse> {
    let segments = extract::Path::<HashMap<String, String>>::from_request_parts(parts, &()).await;
    Ok(segments.map_err(|cause| invalid(format!("{}.", cause.body_text())))?.remove(name).unwrap_or_default())
}

/// The chat that the path's `{chat}` names, by its id or the start of it.
pub(super) struct InChat(pub(super) Rota, pub(super) ChatId);

impl FromRequestParts<Rota> for InChat {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, rota: &Rota) -> Result<Self, ErrorResponse> {
        Ok(Self(rota.clone(), rota.find_chat(&segment(parts, "chat").await?).await?))
    }
}

/// The task that the path's `{task}` names, by its id, the start of it, or its name.
pub(super) struct OfTask(pub(super) Rota, pub(super) TaskId);

impl FromRequestParts<Rota> for OfTask {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, rota: &Rota) -> Result<Self, ErrorResponse> {
        Ok(Self(rota.clone(), rota.find_task(&segment(parts, "task").await?).await?))
    }
}

/// The path's `{item}`: a message, a version or a run.
pub(super) struct PathItem<T>(pub(super) T);

impl<T: std::str::FromStr> FromRequestParts<Rota> for PathItem<T> {
    type Rejection = ErrorResponse;

    async fn from_request_parts(parts: &mut Parts, _: &Rota) -> Result<Self, ErrorResponse> {
        let text = segment(parts, "item").await?;
        text.parse().map(Self).map_err(|_| invalid(format!("{text:?} is not a number.")))
    }
}
