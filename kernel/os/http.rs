//! The one HTTP client. ureq speaks the protocol and keeps connections; we open them ourselves.

mod connection;
mod dialer;
mod endpoint;
mod exchange;
mod proxy;
mod roots;
mod tls;
mod way;

use std::fmt;
use std::io::{self, Read};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ureq::http::header::WWW_AUTHENTICATE;
use ureq::http::{HeaderName, HeaderValue, Uri};
use ureq::{Agent, SendBody};

use connection::{BUFFER_BYTES, HIDDEN_CONTENT_TYPE};
use dialer::Dialer;
pub use dialer::connect;
use endpoint::Endpoint;
pub use exchange::Abort;
use exchange::{Exchange, PENDING};
pub use way::Way;

/// How long a connection is kept for the next request.
const MAX_IDLE: Duration = Duration::from_secs(90);

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// Sent one after the other, and never joined in memory.
    pub body: Vec<Arc<[u8]>>,
    /// Refuse a host that resolves to this machine or to a private network.
    pub public_only: bool,
    /// It does no harm if the server gets it twice, even though its method does not say so.
    pub repeatable: bool,
    pub abort: Abort,
}

impl Request {
    fn body_bytes(&self) -> usize {
        self.body.iter().map(|piece| piece.len()).sum()
    }
}

pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// Unpacked, if it came as gzip. The connection is kept for the next request once this has been read to its end.
    pub body: Box<dyn Read + Send>,
}

/// Why no response came. A status is never an error.
#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    /// Trying again cannot help: a bad URL or certificate, say.
    pub permanent: bool,
}

impl Error {
    fn permanent(message: String) -> Self {
        Self { message, permanent: true }
    }

    fn transient(message: String) -> Self {
        Self { message, permanent: false }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Carries it through ureq, for `explain` to take out again.
impl From<Error> for ureq::Error {
    fn from(error: Error) -> Self {
        Self::Other(error.into())
    }
}

/// Clones share their kept-alive connections. Nothing is set up before the first request.
#[derive(Clone, Default)]
pub struct Client {
    /// Two pools, so that a `public_only` request never gets a connection that was not judged.
    agents: Arc<[OnceLock<Agent>; 2]>,
}

impl Client {
    /// Blocks until the response's headers are in. Redirects are not followed.
    pub fn send(&self, request: Request) -> Result<Response, Error> {
        let agent = self.agents[usize::from(request.public_only)].get_or_init(|| agent(request.public_only));
        let head = head(&request)?;
        let target = Endpoint::of(head.uri());
        let mut proxy = proxy::choose(&target, |name| std::env::var(name).ok())?;
        if request.public_only {
            proxy = proxy
                .as_ref()
                .map(proxy::by_address)
                .transpose()
                .map_err(|error| explain(&target.host, error))?;
        }
        let head = agent.configure_request(head).proxy(proxy).build();
        let repeatable = request.repeatable || head.method().is_idempotent();
        loop {
            let (abort, body_bytes) = (request.abort.clone(), request.body_bytes());
            let exchange = Arc::new(Exchange { abort, body_bytes, ..Exchange::default() });
            PENDING.set(Some(exchange.clone()));
            let outcome = if head.headers().contains_key("content-length") {
                let mut pieces = Pieces { rest: &request.body, offset: 0 };
                agent.run(head.clone().map(|()| SendBody::from_reader(&mut pieces)))
            } else {
                agent.run(head.clone())
            };
            exchange.has_head.store(true, Relaxed);
            match outcome {
                Ok(response) => return Ok(response.into()),
                Err(_) if request.abort.is_aborted() => return Err(Error::permanent("cancelled".into())),
                // The server gave up the kept connection, perhaps after it had acted on the request.
                // Each round uses one connection up, so this ends.
                Err(ureq::Error::Io(_)) if repeatable && exchange.unanswered_reuse.load(Relaxed) => {}
                Err(error) => return Err(explain(&target.host, error)),
            }
        }
    }
}

fn agent(public_only: bool) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .allow_non_standard_methods(true)
        .user_agent(concat!("moonlet/", env!("CARGO_PKG_VERSION")))
        // A server that packs a stream may hold it back. What comes packed anyway is unpacked.
        .accept_encoding("")
        .max_response_header_size(BUFFER_BYTES - 1)
        .max_idle_age(MAX_IDLE)
        .build();
    Agent::with_parts(config, Dialer { public_only }, Dialer { public_only })
}

fn parse_url(url: &str) -> Result<Uri, Error> {
    let uri = url.parse::<Uri>().ok();
    let uri = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some());
    uri.ok_or_else(|| Error::permanent("bad URL: expected one like https://host/path".into()))
}

/// Errors here quote neither the URL nor a header's value, since either may hold a key.
fn head(request: &Request) -> Result<ureq::http::Request<()>, Error> {
    let uri = parse_url(&request.url)?;
    let mut head = ureq::http::Request::builder().method(request.method.to_uppercase().as_str());
    for (name, value) in &request.headers {
        let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
            return Err(Error::permanent(format!("the header {name:?} holds a character that HTTP forbids")));
        };
        if name != "content-length" {
            head = head.header(name, value);
        }
    }
    let length = request.body_bytes();
    if length > 0 || ["POST", "PUT", "PATCH"].iter().any(|verb| request.method.eq_ignore_ascii_case(verb)) {
        head = head.header("content-length", length);
    }
    head.uri(uri).body(()).map_err(|error| Error::permanent(format!("bad request: {error}")))
}

fn explain(host: &str, error: ureq::Error) -> Error {
    match error {
        ureq::Error::Other(other) => match other.downcast::<Error>() {
            Ok(ours) => *ours,
            Err(other) => Error::transient(format!("{host}: {other}")),
        },
        ureq::Error::Io(error) => Error::transient(format!("the connection to {host} broke: {error}")),
        ureq::Error::BadUri(_) | ureq::Error::Http(_) | ureq::Error::LargeResponseHeader(..) => {
            Error::permanent(format!("{host}: {error}"))
        }
        _ => Error::transient(format!("{host}: {error}")),
    }
}

impl From<ureq::http::Response<ureq::Body>> for Response {
    fn from(response: ureq::http::Response<ureq::Body>) -> Self {
        let (head, body) = response.into_parts();
        let name = |name: &HeaderName| name.as_str().replace(HIDDEN_CONTENT_TYPE, "content-type");
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        // Of a repeated header scripts see the last, but each of these offers another way to log in.
        let challenges = Vec::from_iter(head.headers.get_all(WWW_AUTHENTICATE).iter().map(text)).join(", ");
        let value = |key, value| if key == WWW_AUTHENTICATE { challenges.clone() } else { text(value) };
        Self {
            status: head.status.as_u16(),
            headers: head.headers.iter().map(|(key, given)| (name(key), value(key, given))).collect(),
            body: Box::new(body.into_reader()),
        }
    }
}

/// Reads a body's pieces as one stream, filling each buffer so that small pieces share a write.
struct Pieces<'a> {
    rest: &'a [Arc<[u8]>],
    offset: usize,
}

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while let [piece, later @ ..] = self.rest
            && filled < buffer.len()
        {
            let count = (&piece[self.offset..]).read(&mut buffer[filled..])?;
            filled += count;
            self.offset += count;
            if self.offset == piece.len() {
                self.rest = later;
                self.offset = 0;
            }
        }
        Ok(filled)
    }
}

#[cfg(test)]
mod tests;
