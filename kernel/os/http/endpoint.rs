//! A host and port, and the addresses that they stand for.

use std::fmt;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};

use ureq::http::Uri;

use super::Error;

pub struct Endpoint {
    /// In lower case, and without the brackets of an IPv6 address.
    pub host: String,
    pub port: u16,
    pub tls: bool,
}

impl Endpoint {
    pub fn of(uri: &Uri) -> Self {
        let tls = uri.scheme_str() == Some("https");
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
        Self { host, port: uri.port_u16().unwrap_or(if tls { 443 } else { 80 }), tls }
    }

    pub fn addresses(&self) -> Result<Vec<SocketAddr>, Error> {
        let addresses =
            Vec::from_iter((self.host.as_str(), self.port).to_socket_addrs().into_iter().flatten());
        if addresses.is_empty() {
            return Err(Error::transient(format!("cannot find the host {}", self.host)));
        }
        Ok(addresses)
    }

    /// Fails unless every one of them is public.
    pub fn public_addresses(&self) -> Result<Vec<SocketAddr>, Error> {
        let addresses = self.addresses()?;
        match addresses.iter().find(|address| !is_public(address.ip())) {
            Some(inner) => Err(Error::permanent(format!("{self} is not a public address ({})", inner.ip()))),
            None => Ok(addresses),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

/// Whether an address belongs to the open internet, and not to this machine or a network around it.
pub fn is_public(address: IpAddr) -> bool {
    let embedded = |high: u16, low: u16| IpAddr::V4((u32::from(high) << 16 | u32::from(low)).into());
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 0, 0 | 2, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 lead to the IPv4 address that they hold.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => is_public(embedded(high, low)),
            [0x2001, 0..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_open_internet_is_public() {
        let inner = "0.0.0.0 10.1.1.1 100.64.0.1 127.0.0.1 169.254.1.1 172.31.0.1 192.168.0.1 224.0.0.1 \
            255.255.255.255 :: ::1 ::ffff:10.0.0.1 fe80::1 fd00::1 ff02::1 64:ff9b::7f00:1 2002:c0a8:1::1";
        for address in inner.split(' ') {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["9.0.0.1", "172.32.0.1", "100.128.0.1", "2a00::1", "::ffff:9.0.0.1", "64:ff9b::900:1"]
        {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }
}
