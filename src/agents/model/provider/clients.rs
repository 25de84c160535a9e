//! HTTP clients, made at first need and shared by an agent's chats so that connections are reused.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::{Client, Url, redirect};
use tokio::sync::OnceCell;

use super::failure::root_cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// A model that reasons can be silent for minutes. One on this machine can be slower still, and is
/// left to the turn's own timeout.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

/// By whether the server has TLS, and whether it is on this machine.
#[derive(Default)]
pub(crate) struct Clients([[OnceCell<Client>; 2]; 2]);

impl Clients {
    pub(super) async fn get(&self, base: &Url) -> Result<Client, String> {
        let has_tls = base.scheme() == "https";
        let is_local = is_loopback(base);
        let made = self.0[usize::from(has_tls)][usize::from(is_local)].get_or_try_init(|| async move {
            let built = tokio::task::spawn_blocking(move || build(has_tls, is_local)).await;
            built.map_err(|cause| cause.to_string())?
        });
        made.await.cloned().map_err(|cause| format!("Could not set up a connection: {cause}."))
    }
}

fn build(has_tls: bool, is_local: bool) -> Result<Client, String> {
    let client = Client::builder()
        .user_agent(concat!("rota/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect would take the key to a server that it was not meant for.
        .redirect(redirect::Policy::none());
    // Reading the system's certificates takes longer than all the rest of a start.
    let client = if has_tls { client } else { client.tls_certs_only([]) };
    let client = if is_local { client.no_proxy() } else { client.read_timeout(LONGEST_SILENCE) };
    client.build().map_err(|cause| root_cause(&cause))
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}
