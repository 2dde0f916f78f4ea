//! Which proxy a request goes through. ureq's own choice knows no variable per scheme, and no networks or
//! ports in `NO_PROXY`.

use std::net::IpAddr;

use ureq::{Proxy, ProxyProtocol};

use super::Error;
use super::endpoint::Endpoint;

/// The proxy that the environment names for `target`. As in curl, lower case wins.
pub fn choose(target: &Endpoint, env: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, Error> {
    let variable = |name: &str| {
        let set =
            |name: String| env(&name).filter(|value| !value.trim().is_empty()).map(|value| (name, value));
        set(name.to_lowercase()).or_else(|| set(name.into()))
    };
    let exempt = variable("NO_PROXY").unwrap_or_default().1.to_ascii_lowercase();
    if is_loopback(target) || exempt.split([',', ' ']).any(|entry| !entry.is_empty() && names(entry, target))
    {
        return Ok(None);
    }
    let own = variable(if target.tls { "HTTPS_PROXY" } else { "HTTP_PROXY" });
    let Some((name, url)) = own.or_else(|| variable("ALL_PROXY")) else { return Ok(None) };
    match Proxy::new(url.trim()) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => Err(Error::permanent(format!(
            "{name} must be an http:// or https:// URL; SOCKS is not supported"
        ))),
    }
}

/// The same proxy, asked for a tunnel to an address. Given a name, it might resolve it otherwise than we did.
pub fn by_address(proxy: &Proxy) -> Result<Proxy, ureq::Error> {
    let mut builder = Proxy::builder(proxy.protocol()).host(proxy.host()).port(proxy.port());
    if let Some(user) = proxy.username() {
        builder = builder.username(user).password(proxy.password().unwrap_or_default());
    }
    builder.force_tunnel(true).resolve_target(true).build()
}

fn is_loopback(target: &Endpoint) -> bool {
    match target.host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => in_domain(&target.host, "localhost"),
    }
}

/// Whether one entry of `NO_PROXY` names `target`.
fn names(entry: &str, target: &Endpoint) -> bool {
    let entry = entry.strip_suffix(&format!(":{}", target.port)).unwrap_or(entry);
    let (name, bits) = entry.split_once('/').map_or((entry, None), |(name, bits)| (name, bits.parse().ok()));
    match (target.host.parse(), name.trim_matches(['[', ']']).parse()) {
        _ if entry == "*" => true,
        (Ok(address), Ok(network)) => in_network(address, network, bits.unwrap_or(128)),
        (Ok(_), Err(_)) => false,
        (Err(_), _) => in_domain(&target.host, name.trim_matches(['*', '.'])),
    }
}

fn in_domain(host: &str, domain: &str) -> bool {
    let front = host.trim_end_matches('.').strip_suffix(domain);
    front.is_some_and(|front| front.is_empty() || front.ends_with('.'))
}

fn in_network(address: IpAddr, network: IpAddr, bits: u32) -> bool {
    match (address, network) {
        (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits.min(32),
        (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits.min(128),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(url: &str, env: &[(&str, &str)]) -> Result<Option<Proxy>, Error> {
        let lookup =
            |name: &str| env.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        choose(&Endpoint::of(&url.parse().unwrap()), lookup)
    }

    fn way(url: &str, env: &[(&str, &str)]) -> String {
        proxy(url, env).unwrap().map_or("direct".into(), |proxy| Endpoint::of(proxy.uri()).to_string())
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
        assert_eq!((found.username(), found.password()), (Some("me"), Some("p@ss")));
        let pinned = by_address(&found).unwrap();
        assert!(pinned.force_tunnel() && pinned.resolve_target());
        assert_eq!((pinned.host(), pinned.port(), pinned.password()), ("p", 2, Some("p@ss")));
        let error = proxy("http://x.test", &[("all_proxy", "socks5://p:2")]).err().unwrap();
        assert!(error.permanent && error.message.contains("all_proxy"));
    }
}
