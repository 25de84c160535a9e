//! Where a connection goes: to one of the chat's own servers, to a listed host, or nowhere.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_ok;
use rota_actors::{Network, Remarks};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{sleep, timeout};

use super::addresses;
use super::request::{Target, Unreached};
use super::sockets::{Sockets, socket_for};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long one of a host's addresses has before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);

const HOW_TO_ALLOW: &str = "add it to `network` in the settings, or to the --network of the chat or task";

pub(super) struct Router {
    pub(super) inside: Arc<dyn Sockets>,
    pub(super) network: Network,
    pub(super) remarks: Remarks,
    pub(super) proxy_port: u16,
}

impl Router {
    pub(super) async fn connect(&self, target: &Target) -> Result<TcpStream, Unreached> {
        let connected = match loopback_addresses(target) {
            Some(addresses) => timeout(CONNECT_TIMEOUT, self.connect_locally(target, &addresses)).await,
            None => timeout(CONNECT_TIMEOUT, self.connect_outside(target)).await,
        };
        connected.map_err(io::Error::from)?
    }

    /// The chat has a loopback of its own, which comes before the machine's.
    async fn connect_locally(&self, target: &Target, addresses: &[SocketAddr]) -> Result<TcpStream, Unreached> {
        let is_proxys = target.port == self.proxy_port || self.network.local_ports().any(|port| port == target.port);
        for address in addresses.iter().filter(|_| !is_proxys) {
            if let Ok(server) = self.connect_inside(*address).await {
                return Ok(server);
            }
        }
        if !self.network.allows(&target.host, target.port) {
            self.remarks.add(format!(
                "Rota denied a connection to {target}, where no server of this chat listens. \
                 To reach this machine's, {HOW_TO_ALLOW}."
            ));
            return Err(Unreached::NothingListens);
        }
        TcpStream::connect(addresses).await.map_err(|_| Unreached::NothingListens)
    }

    async fn connect_inside(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let inside = self.inside.clone();
        tokio::task::spawn_blocking(move || socket_for(&*inside, address.ip())).await??.connect(address).await
    }

    /// A name that is not listed is not looked up, since a lookup would carry it out. One that is, is looked up once.
    async fn connect_outside(&self, target: &Target) -> Result<TcpStream, Unreached> {
        if !self.network.allows(&target.host, target.port) {
            return Err(self.deny(format!("Rota denied a connection to {target}. To allow it, {HOW_TO_ALLOW}.")));
        }
        let found: Vec<_> = lookup_host((target.host.as_str(), target.port)).await?.collect();
        let usable = addresses::usable(&found, &self.network, addresses::is_own);
        if usable.is_empty() {
            let local = found.first().ok_or_else(|| io::Error::other("the name has no address"))?;
            return Err(self.deny(format!(
                "Rota denied a connection to {target}, which leads to the local address {local}. \
                 To allow that address, {HOW_TO_ALLOW}."
            )));
        }
        let attempts = usable.into_iter().zip(0..).map(|(address, place)| {
            Box::pin(async move {
                sleep(HEAD_START * place).await;
                TcpStream::connect(address).await
            })
        });
        Ok(select_ok(attempts).await?.0)
    }

    fn deny(&self, denial: String) -> Unreached {
        self.remarks.add(denial.clone());
        Unreached::Denied(denial)
    }
}

/// Servers often print `0.0.0.0` as their address, and a connection to that goes to loopback.
fn loopback_addresses(target: &Target) -> Option<Vec<SocketAddr>> {
    let addresses = match target.host.parse::<IpAddr>().map(|address| address.to_canonical()) {
        Ok(address) if address.is_loopback() || address.is_unspecified() => vec![address],
        Err(_) if target.host == "localhost" => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        _ => return None,
    };
    Some(addresses.into_iter().map(|address| SocketAddr::new(address, target.port)).collect())
}
