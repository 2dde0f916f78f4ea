//! Opening a connection, directly or through a proxy.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    ConnectProxyConnector, ConnectionDetails, Connector, NextTimeout, Transport, TransportAdapter,
};

use super::Error;
use super::connection::Connection;
use super::endpoint::Endpoint;
use super::exchange::{Abort, PENDING};

/// For each address, and for each step of a proxy's or TLS's greeting.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ADDRESSES_TRIED: usize = 4;

#[derive(Debug)]
pub struct Dialer {
    pub public_only: bool,
}

/// Names are resolved on connecting instead, which spares a kept connection the look-up.
impl Resolver for Dialer {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        Ok(self.empty())
    }
}

impl Connector for Dialer {
    type Out = Connection;

    fn connect(&self, details: &ConnectionDetails, _: Option<()>) -> Result<Option<Connection>, ureq::Error> {
        // Held back meanwhile, or the connection that a tunnel runs in would take it.
        let exchange = PENDING.take().unwrap_or_default();
        let connection = self.dial(details, &exchange.abort)?;
        PENDING.set(Some(exchange));
        Ok(Some(connection))
    }
}

impl Dialer {
    fn dial(&self, details: &ConnectionDetails, abort: &Abort) -> Result<Connection, ureq::Error> {
        let target = Endpoint::of(details.uri);
        let judged = self.public_only.then(|| target.public_addresses()).transpose()?;
        let proxy = details.config.proxy().map(|proxy| Endpoint::of(proxy.uri()));
        let first_hop = proxy.as_ref().unwrap_or(&target);
        let addresses = match (&judged, &proxy) {
            (Some(judged), None) => judged.clone(),
            _ => first_hop.addresses()?,
        };
        let socket = open(&addresses, abort).map_err(|error| {
            let role = if proxy.is_some() { "the proxy " } else { "" };
            Error::transient(format!("cannot connect to {role}{first_hop}: {error}"))
        })?;
        let connection = match proxy {
            None => Connection::new(socket.try_clone()?, &socket, &target)?,
            Some(proxy) => {
                let way = through_proxy(details, &socket, judged.map(|judged| judged[0]))
                    .map_err(|error| explain(&proxy, &target, error))?;
                Connection::new(TransportAdapter::new(way, details.current_time.clone()), &socket, &target)?
            }
        };
        socket.set_read_timeout(None)?;
        Ok(connection)
    }
}

/// To the first of the addresses that answers.
pub fn connect(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    let mut outcome = Err(ErrorKind::AddrNotAvailable.into());
    for address in addresses.iter().take(MAX_ADDRESSES_TRIED) {
        outcome = TcpStream::connect_timeout(address, CONNECT_TIMEOUT);
        if outcome.is_ok() {
            break;
        }
    }
    outcome
}

fn open(addresses: &[SocketAddr], abort: &Abort) -> io::Result<Arc<TcpStream>> {
    let socket = Arc::new(connect(addresses)?);
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(CONNECT_TIMEOUT))?;
    abort.watch(&socket)?;
    Ok(socket)
}

/// Has ureq greet the proxy at the other end of `socket`. If the target was judged, that address is asked for.
fn through_proxy(
    details: &ConnectionDetails,
    socket: &Arc<TcpStream>,
    judged: Option<SocketAddr>,
) -> Result<Box<dyn Transport>, ureq::Error> {
    let socket = socket.clone();
    let mut details = ConnectionDetails {
        addrs: details.resolver.empty(),
        run_connector: Arc::new(move |proxy| {
            Ok(Connection::new(socket.try_clone()?, &socket, &Endpoint::of(proxy.uri))?.boxed())
        }),
        current_time: details.current_time.clone(),
        register_shutdown: details.register_shutdown.clone(),
        ..*details
    };
    if let Some(address) = judged {
        details.addrs.push(address);
    }
    let way = ConnectProxyConnector::default().connect(&details, None::<()>)?;
    way.map(Transport::boxed).ok_or(ureq::Error::ConnectionFailed)
}

fn explain(proxy: &Endpoint, target: &Endpoint, error: ureq::Error) -> ureq::Error {
    match error {
        ureq::Error::ConnectProxyFailed(why) => {
            let message = format!("the proxy {proxy} refused to reach {target}: {why}");
            Error { message, permanent: why.contains("responded 4") }.into()
        }
        ureq::Error::Io(why) => Error::transient(format!("the proxy {proxy} did not answer: {why}")).into(),
        other => other,
    }
}
