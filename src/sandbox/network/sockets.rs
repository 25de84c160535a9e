//! Rota's sockets inside a chat's closed network.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;

use tokio::net::{TcpListener, TcpSocket};

const BACKLOG: u32 = 1024;

/// Makes sockets inside a closed network.
pub(in crate::sandbox) trait Sockets: Send + Sync + 'static {
    /// A TCP socket of this address family, which does not block. The call does.
    fn tcp(&self, family: libc::c_int) -> io::Result<OwnedFd>;
}

pub(super) fn socket_for(inside: &dyn Sockets, address: IpAddr) -> io::Result<TcpSocket> {
    let family = if address.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 };
    Ok(TcpSocket::from_std_stream(inside.tcp(family)?.into()))
}

pub(super) fn listen(inside: &dyn Sockets, address: IpAddr, port: u16) -> io::Result<TcpListener> {
    let socket = socket_for(inside, address)?;
    socket.bind(SocketAddr::new(address, port))?;
    socket.listen(BACKLOG)
}
