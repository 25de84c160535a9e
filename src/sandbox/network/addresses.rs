//! Which of the addresses behind a listed name may be used. Whoever controls a name can point it anywhere.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use rota_actors::Network;

/// Those that are public, or listed themselves. `is_own` says whether this machine has an address.
pub(super) fn usable(found: &[SocketAddr], network: &Network, is_own: impl Fn(IpAddr) -> bool) -> Vec<SocketAddr> {
    let is_usable = |address: &SocketAddr| {
        let ip = address.ip().to_canonical();
        network.allows(&ip.to_string(), address.port()) || !(is_local(ip) || is_own(ip))
    };
    found.iter().copied().filter(is_usable).collect()
}

/// Only an address of this machine can be bound. Nothing is sent.
pub(super) fn is_own(address: IpAddr) -> bool {
    std::net::UdpSocket::bind((address, 0)).is_ok()
}

fn is_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_local_v4(address),
        IpAddr::V6(address) => is_local_v6(address),
    }
}

fn is_local_v4(address: Ipv4Addr) -> bool {
    // This network, carriers' shared space, the IETF's own, and from multicast up.
    let is_reserved = matches!(address.octets(), [0, ..] | [100, 64..128, ..] | [192, 0, 0, _] | [224..=255, ..]);
    is_reserved || address.is_loopback() || address.is_private() || address.is_link_local()
}

fn is_local_v6(address: Ipv6Addr) -> bool {
    let inside = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address that they hold.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => is_local_v4(inside(high, low)),
        [first, ..] => !(0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_usable(address: &str, listed: &str) -> bool {
        let is_own = |address: IpAddr| address.to_string() == "203.0.113.9";
        !usable(&[SocketAddr::new(address.parse().unwrap(), 443)], &listed.parse().unwrap(), is_own).is_empty()
    }

    #[test]
    fn a_name_leads_to_a_local_address_only_if_that_is_listed_too() {
        let local = "127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.100.1.1 224.0.0.1 \
                     ::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 203.0.113.9";
        for address in local.split(' ') {
            assert!(!is_usable(address, "example.org"), "{address}");
            assert!(is_usable(address, &format!("example.org,{address}")), "{address}");
        }
        assert!(!is_usable("10.1.2.3", "example.org,10.1.2.3:80"));
    }

    #[test]
    fn it_leads_to_any_public_address() {
        for address in ["203.0.113.7", "2001:db8::1", "64:ff9b::cb00:7107"] {
            assert!(is_usable(address, "example.org"), "{address}");
        }
    }
}
