//! HTTP clients, made at first need and shared by an agent's chats so that connections are reused.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::{Client, Url, redirect};
use rustls::crypto::{CryptoProvider, ring};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::sync::OnceCell;

use super::failure::root_cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// A model that reasons can be silent for minutes. One on this machine can be slower still, and is
/// left to the turn's own timeout.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

/// By whether the server has TLS, and whether it is on this machine.
#[derive(Default)]
pub(in super::super) struct Clients([[OnceCell<Client>; 2]; 2]);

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
    let tls = tls_settings(has_tls).map_err(|cause| root_cause(&cause))?;
    let client = Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("rota/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect would take the key to a server that it was not meant for.
        .redirect(redirect::Policy::none());
    let client = if is_local { client.no_proxy() } else { client.read_timeout(LONGEST_SILENCE) };
    client.build().map_err(|cause| root_cause(&cause))
}

/// The process's own cryptography is the host's to choose, so it is used if there is one, and never set.
fn tls_settings(has_tls: bool) -> Result<ClientConfig, rustls::Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, which docs/embedding.md says")]
    let cryptography = CryptoProvider::get_default().cloned().unwrap_or_else(|| ring::default_provider().into());
    let builder = ClientConfig::builder_with_provider(cryptography).with_safe_default_protocol_versions()?;
    let builder = match has_tls {
        true => builder.with_platform_verifier()?,
        // Reading the system's certificates takes longer than all the rest of a start.
        false => builder.with_root_certificates(RootCertStore::empty()),
    };
    let mut settings = builder.with_no_client_auth();
    settings.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(settings)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}
