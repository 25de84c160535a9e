//! The commands of other terminals that a long command serves. It does not leave while one stays.

use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::StatusCode;
use futures_util::stream;
use tokio::sync::watch;

/// The route that a guest keeps open for as long as it stays. It is no part of the API.
pub(crate) const STAY: &str = "/stay";

/// How many guests there are, or `None` once no more are let in.
#[derive(Clone)]
pub(super) struct Guests(watch::Sender<Option<usize>>);

struct Guest(Guests);

impl Guests {
    pub(super) fn new() -> Self {
        Self(watch::Sender::new(Some(0)))
    }

    /// Returns once no guest is left, and lets no more in.
    pub(super) async fn see_out(&self) {
        let mut changes = self.0.subscribe();
        loop {
            self.0.send_if_modified(|count| count.take_if(|count| *count == 0).is_some());
            if changes.borrow_and_update().is_none() || changes.changed().await.is_err() {
                return;
            }
        }
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.0.0.send_modify(|count| *count = count.map(|count| count - 1));
    }
}

pub(super) async fn stay(State(guests): State<Guests>) -> Result<Body, StatusCode> {
    if !guests.0.send_if_modified(|count| count.as_mut().map(|count| *count += 1).is_some()) {
        return Err(StatusCode::SERVICE_UNAVAILABLE);
    }
    // The body never comes. It is dropped, and the guest with it, when the connection closes.
    let guest = Guest(guests);
    Ok(Body::from_stream(stream::once(async move {
        let _guest = guest;
        std::future::pending::<Result<Bytes, Infallible>>().await
    })))
}
