//! How a command reaches its home: through the API, in whichever process has the home open.

use std::path::Path;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Method, Request, Response};
use futures_util::StreamExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rota::{Error, ErrorKind, Event, Events, Mode, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sse_stream::SseStream;
use tokio_util::task::AbortOnDropHandle;
use tower::ServiceExt;

use super::pulse::Pulse;
use super::signals::Signals;
use super::terminal;
use crate::api::{self, ErrorBody, Routes};
use crate::host::{Address, Holder, Host, HttpServer, Role, STAY, listen};

/// How long a command waits for others that have the home.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) enum Client {
    Own { routes: Router, host: Host, server: Option<HttpServer> },
    Remote { http: reqwest::Client, address: Address, _stay: Option<reqwest::Response>, _pulse: AbortOnDropHandle<()> },
}

/// The path of a chat or a task, by what the user typed for it.
pub(super) fn path(collection: &str, name: &str) -> Result<String> {
    match name.trim() {
        // No path can hold these.
        "" | "." | ".." => Err(Error::new(ErrorKind::NotFound, format!("None of the {collection} is named {name:?}."))),
        name => Ok(format!("/{collection}/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))),
    }
}

impl Client {
    /// With no service, it opens the home in `mode`. In the foreground it also serves other commands.
    pub(super) async fn connect(home: &Path, mode: Mode) -> Result<Self> {
        let start = tokio::time::Instant::now();
        loop {
            let joined = match Host::find_or_open(home, mode, PATIENCE).await? {
                Holder::This(host) => return Ok(Self::own(host, mode).await),
                Holder::Other(address) => Self::join(address).await,
            };
            let was_leaving = joined.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unavailable);
            if !was_leaving || start.elapsed() > PATIENCE {
                return joined;
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    /// Connects to the service, and to nothing else. `why` says what needs it.
    pub(super) async fn to_service(home: &Path, why: &str) -> Result<Self> {
        let address = Address::find(home)?.filter(|address| address.role == Role::Service);
        let message =
            format!("{why} needs the service. Start it with `rota serve`, or for good with `rota service install`.");
        Self::join(address.ok_or_else(|| Error::new(ErrorKind::Refused, message))?).await
    }

    async fn own(host: Host, mode: Mode) -> Self {
        let mut server = None;
        if mode == Mode::Foreground {
            let started = listen(0).await.and_then(|listener| HttpServer::start(&host, Role::Command, listener));
            server = started.inspect_err(|error| log::warn!("Other commands have to wait for this one. {error}")).ok();
        }
        let routes = match &server {
            Some(server) => server.api.clone(),
            None => api::router(host.rota.clone(), Routes::default()),
        };
        Self::Own { routes, host, server }
    }

    async fn join(address: Address) -> Result<Self> {
        // Reading the system's certificates would take longer than the command.
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().map_err(|_| lost())?;
        let pulse = Pulse { http: http.clone(), address: address.clone() }.watch().await?;
        let mut stay = None;
        if address.role == Role::Command {
            let asked = http.get(format!("{}{STAY}", address.url)).bearer_auth(&address.token).send().await;
            stay = Some(asked.and_then(reqwest::Response::error_for_status).map_err(|_| lost())?);
        }
        Ok(Self::Remote { http, address, _stay: stay, _pulse: pulse })
    }

    /// The service's address, if that is what answers. Only then does work go on after this command.
    pub(super) fn service(&self) -> Option<&Address> {
        match self {
            Self::Remote { address, .. } if address.role == Role::Service => Some(address),
            _ => None,
        }
    }

    /// Stays for the commands that this one serves, until they end or a signal comes.
    pub(super) async fn see_guests_out(&self, signals: &mut Signals) {
        let Self::Own { server: Some(server), .. } = self else { return };
        if tokio::time::timeout(Duration::from_millis(500), server.see_guests_out()).await.is_err() {
            terminal::remark("A command in another terminal works through this one. Waiting for it; Ctrl-C ends both.");
            tokio::select! {
                () = server.see_guests_out() => {}
                _ = signals.next() => {}
            }
        }
    }

    pub(super) async fn close(self) -> Result<()> {
        match self {
            Self::Own { host, server: Some(server), .. } => server.close(host).await,
            Self::Own { host, .. } => host.close().await,
            Self::Remote { .. } => Ok(()),
        }
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        decode(self.request(Method::GET, path, Vec::new()).await?).await
    }

    pub(super) async fn post<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        decode(self.request(Method::POST, path, Vec::new()).await?).await
    }

    pub(super) async fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        decode(self.request(Method::DELETE, path, Vec::new()).await?).await
    }

    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        let body = serde_json::to_vec(body).map_err(|cause| Error::new(ErrorKind::Invalid, format!("A {cause}.")))?;
        decode(self.request(method, path, body).await?).await
    }

    /// All that happens from now on.
    pub(super) async fn events(&self) -> Result<EventStream> {
        if let Self::Own { host, .. } = self {
            return Ok(EventStream::Own(host.rota.events()));
        }
        Ok(EventStream::Remote(Box::pin(SseStream::new(self.request(Method::GET, "/events", Vec::new()).await?))))
    }

    async fn request(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Body> {
        let path = format!("{}{path}", api::ROOT);
        let response = match self {
            Self::Own { routes, .. } => {
                let request = Request::builder().method(method).uri(path).body(Body::from(body));
                let Ok(response) =
                    routes.clone().oneshot(request.map_err(|cause| Error::new(ErrorKind::Invalid, cause))?).await;
                response
            }
            Self::Remote { http, address, .. } => {
                let request = http.request(method, format!("{}{path}", address.url)).bearer_auth(&address.token);
                Response::from(request.body(body).send().await.map_err(|_| lost())?).map(Body::new)
            }
        };
        match response.status().is_success() {
            true => Ok(response.into_body()),
            false => Err(decode::<ErrorBody>(response.into_body()).await?.error),
        }
    }
}

pub(super) enum EventStream {
    /// What the API would send, without the way through JSON.
    Own(Events),
    Remote(std::pin::Pin<Box<SseStream<Body>>>),
}

impl EventStream {
    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Event> {
        let stream = match self {
            Self::Own(events) => return events.next().await.ok_or_else(lost),
            Self::Remote(stream) => stream,
        };
        loop {
            let data = stream.next().await.and_then(Result::ok).ok_or_else(lost)?.data;
            // A newer service may have kinds of event that this program does not know.
            if let Some(event) = data.and_then(|data| serde_json::from_str(&data).ok()) {
                return Ok(event);
            }
        }
    }
}

async fn decode<T: DeserializeOwned>(body: Body) -> Result<T> {
    serde_json::from_slice(&to_bytes(body, usize::MAX).await.map_err(|_| lost())?).map_err(|cause| {
        let message =
            format!("The service's answer cannot be read: {cause}. If Rota was upgraded, restart the service.");
        Error::new(ErrorKind::Unavailable, message)
    })
}

fn lost() -> Error {
    let message = "The Rota process that had the home has stopped. A goal that was active is on hold, and a run is \
                   interrupted. See `rota chat list` for how things stand.";
    Error::new(ErrorKind::Unavailable, message)
}
