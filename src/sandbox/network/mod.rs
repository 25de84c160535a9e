//! The one way out of a closed network: a proxy that listens inside it, and connects from outside.
//!
//! It speaks HTTP and SOCKS5 on one port. Each listed port of `localhost` is forwarded as well, for
//! programs that know no proxy, as a database's client does not.

mod addresses;
mod request;
mod route;
mod sockets;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use rota_actors::{Network, Remarks};
use tokio::io::{AsyncWriteExt, BufReader, copy_bidirectional_with_sizes};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::descriptors;
use request::{Request, Target};
use route::Router;
pub(super) use sockets::Sockets;
use sockets::listen;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const BUFFER: usize = 32 << 10;
/// After a failed `accept`, which would fail again at once.
const REST: Duration = Duration::from_millis(100);

/// The connections of all chats together. Each holds two descriptors.
static CONNECTIONS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(most_connections()));

fn most_connections() -> usize {
    (descriptors::share() / 2).max(2)
}

/// One chat's proxy. Dropping it closes its ports and connections.
pub(super) struct Proxy {
    port: u16,
    _serving: DropGuard,
}

impl Proxy {
    /// It blocks, and needs a tokio runtime around it.
    pub(super) fn start(inside: Arc<dyn Sockets>, network: Network, remarks: Remarks) -> io::Result<Self> {
        let mut forwarded = Vec::new();
        for port in network.local_ports().collect::<std::collections::BTreeSet<_>>() {
            let target = Target { host: "localhost".to_owned(), port };
            forwarded.push((listen(&*inside, Ipv4Addr::LOCALHOST.into(), port)?, target.clone()));
            // Not every machine has IPv6.
            forwarded.extend(listen(&*inside, Ipv6Addr::LOCALHOST.into(), port).map(|listener| (listener, target)));
        }
        let listener = listen(&*inside, Ipv4Addr::LOCALHOST.into(), 0)?;
        let port = listener.local_addr()?.port();

        let ended = CancellationToken::new();
        let server = Arc::new(Server {
            router: Router { inside, network, remarks, proxy_port: port },
            connections: Arc::new(Semaphore::new((most_connections() / 2).min(512))),
        });
        let listeners = forwarded.into_iter().map(|(listener, target)| (listener, Some(target)));
        for (listener, target) in listeners.chain([(listener, None)]) {
            tokio::spawn(ended.clone().run_until_cancelled_owned(server.clone().accept(listener, target)));
        }
        Ok(Self { port, _serving: ended.drop_guard() })
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

struct Server {
    router: Router,
    /// This chat's part of [`CONNECTIONS`]. Those beyond it wait their turn.
    connections: Arc<Semaphore>,
}

impl Server {
    /// With a `target`, all goes there. Without, each client says where.
    async fn accept(self: Arc<Self>, listener: TcpListener, target: Option<Target>) {
        let mut serving = JoinSet::new();
        loop {
            let Ok((client, _)) = listener.accept().await else {
                tokio::time::sleep(REST).await;
                continue;
            };
            let Ok(of_chat) = self.connections.clone().acquire_owned().await else { return };
            let Ok(of_all) = CONNECTIONS.acquire().await else { return };
            let server = self.clone();
            let target = target.clone();
            serving.spawn(async move {
                if let Err(cause) = server.serve(client, target).await {
                    log::debug!("A connection through a chat's proxy broke: {cause}");
                }
                drop(of_chat);
                drop(of_all);
            });
            while serving.try_join_next().is_some() {}
        }
    }

    async fn serve(&self, client: TcpStream, target: Option<Target>) -> io::Result<()> {
        client.set_nodelay(true)?;
        let mut client = BufReader::new(client);
        let request = match target {
            Some(target) => Request::forwarded(target),
            None => timeout(REQUEST_TIMEOUT, Request::read(&mut client)).await??,
        };
        let mut server = match self.router.connect(&request.target).await {
            Ok(server) => server,
            Err(unreached) => return client.write_all(&request.refusal(&unreached)).await,
        };
        server.set_nodelay(true)?;
        client.write_all(request.acceptance()).await?;
        server.write_all(request.opening()).await?;
        copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER, BUFFER).await.map(drop)
    }
}
