//! Where a request may go, and by which way. Nothing here touches the network.

use std::fmt;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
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

    fn is_loopback(&self) -> bool {
        match self.host.parse::<IpAddr>() {
            Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
            Err(_) => self.is_within("localhost"),
        }
    }

    fn is_within(&self, domain: &str) -> bool {
        let front = self.host.trim_end_matches('.').strip_suffix(domain);
        front.is_some_and(|front| front.is_empty() || front.ends_with('.'))
    }

    /// Whether one entry of `NO_PROXY` names this endpoint.
    fn matches(&self, entry: &str) -> bool {
        let entry = entry.strip_suffix(&format!(":{}", self.port)).unwrap_or(entry);
        let (name, bits) =
            entry.split_once('/').map_or((entry, None), |(name, bits)| (name, bits.parse().ok()));
        match (self.host.parse(), name.trim_matches(['[', ']']).parse()) {
            _ if entry == "*" => true,
            (Ok(address), Ok(network)) => in_network(address, network, bits.unwrap_or(128)),
            (Ok(_), Err(_)) => false,
            (Err(_), _) => self.is_within(name.trim_matches(['*', '.'])),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

pub struct Proxy {
    pub endpoint: Endpoint,
    /// A whole `Proxy-Authorization` line, or nothing.
    pub credentials: String,
}

/// The proxy that the environment names for `target`. As in curl, lower case wins.
pub fn proxy_for(target: &Endpoint, env: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, Error> {
    let variable = |name: &str| {
        let set =
            |name: String| env(&name).filter(|value| !value.trim().is_empty()).map(|value| (name, value));
        set(name.to_lowercase()).or_else(|| set(name.into()))
    };
    let exempt = variable("NO_PROXY").unwrap_or_default().1.to_ascii_lowercase();
    if target.is_loopback()
        || exempt.split([',', ' ']).any(|entry| !entry.is_empty() && target.matches(entry))
    {
        return Ok(None);
    }
    let own = variable(if target.tls { "HTTPS_PROXY" } else { "HTTP_PROXY" });
    let Some((name, url)) = own.or_else(|| variable("ALL_PROXY")) else { return Ok(None) };
    let unusable =
        || Error::permanent(format!("{name} must be an http:// or https:// URL; SOCKS is not supported"));
    let url = if url.contains("://") { url.trim().to_owned() } else { format!("http://{}", url.trim()) };
    let uri = url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let uri = uri.ok_or_else(unusable)?;
    let login = uri.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
    let credentials = login.map_or_else(String::new, |(login, _)| {
        format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(percent_decode(login)))
    });
    Ok(Some(Proxy { endpoint: Endpoint::of(&uri), credentials }))
}

fn percent_decode(text: &str) -> Vec<u8> {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let escape =
            part.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)));
        let (byte, rest) = escape.unwrap_or((b'%', part));
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    bytes
}

fn in_network(address: IpAddr, network: IpAddr, bits: u32) -> bool {
    match (address, network) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits.min(32),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits.min(128),
        _ => false,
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

    fn proxy(url: &str, env: &[(&str, &str)]) -> Result<Option<Proxy>, Error> {
        let lookup =
            |name: &str| env.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        proxy_for(&Endpoint::of(&url.parse().unwrap()), lookup)
    }

    fn way(url: &str, env: &[(&str, &str)]) -> String {
        proxy(url, env).unwrap().map_or("direct".into(), |proxy| proxy.endpoint.to_string())
    }

    #[test]
    fn each_scheme_has_its_variable_in_either_case() {
        let env = [("https_proxy", "http://s:1"), ("HTTP_PROXY", "p:2"), ("ALL_PROXY", "http://a:3")];
        assert_eq!(way("https://x.test", &env), "s:1");
        assert_eq!(way("http://x.test", &env), "p:2");
        assert_eq!(way("http://x.test", &[("http_proxy", ""), ("all_proxy", "http://a:3/")]), "a:3");
        assert_eq!(way("https://x.test", &[("HTTP_PROXY", "p:2")]), "direct");
    }

    #[test]
    fn loopback_and_exempt_hosts_go_direct() {
        let env =
            [("ALL_PROXY", "p:2"), ("NO_PROXY", "Corp.test, .lab.test,10.0.0.0/8,[fd00::1],one.test:81,")];
        let direct = "localhost:9 a.localhost 127.0.0.2 [::1]:9 corp.test a.corp.test lab.test 10.2.3.4 [fd00::1] one.test:81";
        for host in direct.split(' ') {
            assert_eq!(way(&format!("http://{host}/"), &env), "direct", "{host}");
        }
        for host in ["notcorp.test", "11.0.0.1", "one.test", "localhost.test", "[fd00::2]"] {
            assert_eq!(way(&format!("http://{host}/"), &env), "p:2", "{host}");
        }
        assert_eq!(way("http://x.test", &[("ALL_PROXY", "p:2"), ("no_proxy", "*")]), "direct");
    }

    #[test]
    fn a_proxy_may_have_a_login_but_not_be_socks() {
        let found = proxy("http://x.test", &[("ALL_PROXY", "http://me:p%40ss@p:2")]).unwrap().unwrap();
        assert!(found.credentials.contains(&BASE64_STANDARD.encode("me:p@ss")));
        let error = proxy("http://x.test", &[("all_proxy", "socks5://p:2")]).err().unwrap();
        assert!(error.permanent && error.message.contains("all_proxy"));
    }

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
