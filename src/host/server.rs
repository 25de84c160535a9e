//! Serves an open home on loopback.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::routing::get;
use axum::{Extension, Router, middleware};
use rota::{Error, ErrorKind, Result};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::address::Published;
use super::browser::Browsers;
use super::connections::{self, Connections, Standing};
use super::guard::{self, Guard, LINKS};
use super::guests::{self, Guests, STAY};
use super::{Address, Host, Role, hooks, secret, settings};
use crate::{api, web};

/// How long the answers that are under way get, at the end.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

pub(crate) struct HttpServer {
    pub(crate) address: Address,
    /// The API with no guard before it, for this process itself.
    pub(crate) api: Router,
    published: Published,
    guests: Guests,
    _following_settings: AbortOnDropHandle<()>,
    stop: CancellationToken,
    serving: JoinHandle<io::Result<()>>,
}

/// Takes a port, or with 0 any that is free.
pub(crate) async fn listen(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|cause| {
        Error::new(
            ErrorKind::Unavailable,
            format!("Could not listen on port {port}: {cause}. Choose another with --port."),
        )
    })
}

impl HttpServer {
    /// Starts to serve, and tells other commands where.
    pub(crate) fn start(host: &Host, role: Role, listener: TcpListener) -> Result<Self> {
        let rota = &host.rota;
        let place = listener.local_addr().map_err(|cause| Error::new(ErrorKind::Unavailable, cause))?;
        let address = Address { url: format!("http://{place}"), token: secret(), pid: std::process::id(), role };
        let browsers = (role == Role::Service).then(|| Browsers::load(rota.home(), place.port())).transpose()?;
        let guard = Arc::new(Guard { address: address.clone(), browsers });
        let guests = Guests::new();

        let own = match role {
            Role::Service => web::router(rota.clone()),
            Role::Command => Router::new().route(STAY, get(guests::stay).with_state(guests.clone())),
        };
        let inviter = guard.clone();
        let links = api::Routes::default().post(LINKS, "Make a one-time link to the page", || guard::link(inviter));
        let api = api::router(rota.clone(), links);
        let routes = api.clone().merge(own).layer(middleware::from_fn(connections::mark_in_use));
        let routes = routes.layer(middleware::from_fn_with_state(host.settings.clone(), settings::look_first));
        let routes = routes.layer(middleware::from_fn_with_state(guard, guard::check));
        let routes = match role {
            Role::Service => {
                hooks::router(rota.clone()).merge(routes.layer(Extension(api::ServiceUrl(address.url.as_str().into()))))
            }
            Role::Command => routes,
        };

        let published = address.publish(rota.home())?;
        let stop = CancellationToken::new();
        let serving = axum::serve(Connections::new(listener), routes.into_make_service_with_connect_info::<Standing>());
        let serving = serving.with_graceful_shutdown(stop.clone().cancelled_owned());
        let _following_settings = host.settings.clone().follow();
        let serving = tokio::spawn(serving.into_future());
        Ok(Self { address, api, published, guests, _following_settings, stop, serving })
    }

    /// Returns once no other command relies on this one.
    pub(crate) async fn see_guests_out(&self) {
        self.guests.see_out().await;
    }

    /// Stops serving, and closes the home.
    pub(crate) async fn close(self, host: Host) -> Result<()> {
        drop(self.published);
        self.stop.cancel();
        // This ends the event streams, which the server would wait for.
        let closed = host.close().await;
        let _ = tokio::time::timeout(LAST_ANSWERS, self.serving).await;
        closed
    }
}
