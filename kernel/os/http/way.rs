//! How a URL's host is reached from here, for a script that makes the connection itself.

use std::net::IpAddr;

use ureq::Proxy;

use super::endpoint::{Endpoint, is_public};
use super::{Error, parse_url, proxy};

pub struct Way {
    /// Each with whether it is public. None, if only the proxy may know the name.
    pub addresses: Vec<(IpAddr, bool)>,
    /// The one that the environment names for it.
    pub proxy: Option<Proxy>,
}

impl Way {
    pub fn to(url: &str) -> Result<Self, Error> {
        let target = Endpoint::of(&parse_url(url)?);
        let proxy = proxy::choose(&target, |name| std::env::var(name).ok())?;
        let found = match target.addresses() {
            Err(_) if proxy.is_some() => Vec::new(),
            found => found?,
        };
        let addresses = found.iter().map(|found| (found.ip().to_canonical(), is_public(found.ip())));
        Ok(Self { addresses: addresses.collect(), proxy })
    }
}
