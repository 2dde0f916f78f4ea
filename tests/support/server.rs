//! The scripted model server. The request's path chooses the protocol.

use super::http::{self, Socket};
use super::reply::{Reply, error, page};
use super::request::{Api, Request};
use super::template::Template;
use super::{stream, strict, wait_until};
use rustls::crypto::SupportedKxGroup;
use rustls::crypto::aws_lc_rs::kx_group;
use std::collections::{HashMap, VecDeque};
use std::io::{self, BufReader};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

type Responder = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

/// When dropped, it fails the test if it refused a request or ran out of script: see [`Server::take_refusals`].
pub struct Server {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    script: VecDeque<Reply>,
    responder: Option<Responder>,
    routes: HashMap<String, Responder>,
    window: Option<usize>,
    template: Option<Template>,
    tls: Option<(Arc<rustls::ServerConfig>, String)>,
    lenient: bool,
    forgetful: bool,
    stopped: bool,
    count: usize,
    requests: Vec<Request>,
    visits: Vec<Request>,
    refusals: Vec<String>,
    connections: usize,
    open: HashMap<usize, TcpStream>,
}

impl Server {
    /// Gives these replies in order, one to each model request; a retry takes the next.
    pub fn new(script: impl IntoIterator<Item = Reply>) -> Self {
        Self::start(State { script: script.into_iter().collect(), ..State::default() })
    }

    /// Asks the closure for each reply. It runs on the connection's thread, and may block.
    pub fn with(responder: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(State { responder: Some(Arc::new(responder)), ..State::default() })
    }

    fn start(state: State) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::new(Mutex::new(state)) };
        let state = server.state.clone();
        thread::spawn(move || accept(&listener, &state));
        server
    }

    /// Refuses a request of more than this many [`Request::tokens`], with the protocol's overflow error.
    pub fn window(self, tokens: usize) -> Self {
        self.state().window = Some(tokens);
        self
    }

    /// Refuses what this chat template does. That is expected, so it does not fail the test, and uses up no reply.
    pub fn template(self, template: Template) -> Self {
        self.state().template = Some(template);
        self
    }

    /// Serves a plain path, for any method: `.route("/v1/models", page(200, "application/json", "{}"))`.
    pub fn route(self, path: &str, reply: Reply) -> Self {
        self.route_with(path, move |_| reply.clone())
    }

    pub fn route_with(
        self,
        path: &str,
        responder: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        self.state().routes.insert(path.into(), Arc::new(responder));
        self
    }

    /// Serves HTTPS, with a certificate for 127.0.0.1 and localhost from a new authority: see [`Server::ca`].
    pub fn tls(self) -> Self {
        self.state().tls = Some(tls_identity(kx_group::X25519));
        self
    }

    /// The same, as a server that will not agree a key by X25519, the usual way.
    pub fn tls_with_p384(self) -> Self {
        self.state().tls = Some(tls_identity(kx_group::SECP384R1));
        self
    }

    /// Accepts requests that a real server would refuse.
    pub fn lenient(self) -> Self {
        self.state().lenient = true;
        self
    }

    /// Keeps only the first and the latest request, for very long runs.
    pub fn forgetful(self) -> Self {
        self.state().forgetful = true;
        self
    }

    /// Adds to the script.
    pub fn push(&self, replies: impl IntoIterator<Item = Reply>) {
        self.state().script.extend(replies);
    }

    /// The base URL, which ends in `/v1`.
    pub fn url(&self) -> String {
        self.origin() + "/v1"
    }

    pub fn origin(&self) -> String {
        format!("{}://{}", if self.state().tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// The authority's certificate, as PEM.
    pub fn ca(&self) -> String {
        self.state().tls.as_ref().expect("ca() follows tls()").1.clone()
    }

    /// How many model requests have come.
    pub fn count(&self) -> usize {
        self.state().count
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    /// A model request, counting from 0.
    #[track_caller]
    pub fn request(&self, index: usize) -> Request {
        let found = self.state().requests.iter().find(|request| request.index == index).cloned();
        let Some(request) = found else { panic!("no request {index}: {} came", self.count()) };
        request
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.request(self.count().saturating_sub(1))
    }

    /// Waits until `count` model requests have come, and returns the last of those.
    #[track_caller]
    pub fn wait_for(&self, count: usize) -> Request {
        wait_until(&format!("the server has had {count} requests"), || self.count() >= count);
        self.request(count - 1)
    }

    /// The requests that were not for the model, routed or not.
    pub fn visits(&self) -> Vec<Request> {
        self.state().visits.clone()
    }

    pub fn connections(&self) -> usize {
        self.state().connections
    }

    /// Why requests were refused. Taking them says that they were expected.
    pub fn take_refusals(&self) -> Vec<String> {
        std::mem::take(&mut self.state().refusals)
    }

    #[track_caller]
    pub fn assert_each_request_extends_the_last(&self) {
        let requests = self.requests();
        assert!(requests.len() > 1, "there are no two requests to compare");
        for pair in requests.windows(2) {
            let (old, new) = (&pair[0], &pair[1]);
            assert!(new.extends(old), "request {} breaks the prefix:\n{}\n{}", new.index, old.body, new.body);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state().stopped = true;
        for socket in self.state().open.values() {
            let _ = socket.shutdown(Shutdown::Both);
        }
        // Wakes the accepting thread, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
        let refusals = self.take_refusals().join("\n");
        if !refusals.is_empty() {
            eprintln!("The scripted server refused:\n{refusals}");
            assert!(thread::panicking(), "the scripted server refused a request");
        }
    }
}

fn accept(listener: &TcpListener, shared: &Arc<Mutex<State>>) {
    for socket in listener.incoming().flatten() {
        let mut state = shared.lock().unwrap();
        if state.stopped {
            return;
        }
        state.connections += 1;
        let (number, shared) = (state.connections, shared.clone());
        state.open.insert(number, socket.try_clone().unwrap());
        thread::spawn(move || {
            // A client may hang up at any moment. A responder's panic has been printed, and must fail the test.
            let outcome = std::panic::catch_unwind(|| serve(socket, &shared));
            let mut state = shared.lock().unwrap();
            state.refusals.extend(outcome.is_err().then(|| "the responder panicked".to_owned()));
            state.open.remove(&number);
        });
    }
}

fn serve(socket: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let tls = state.lock().unwrap().tls.clone();
    let socket: Box<dyn Socket> = match tls {
        Some((config, _)) => {
            Box::new(rustls::StreamOwned::new(rustls::ServerConnection::new(config).unwrap(), socket))
        }
        None => Box::new(socket),
    };
    let mut reader = BufReader::new(socket);
    loop {
        let mut request = http::read_request(&mut reader)?;
        let reply = match request.api() {
            Some(api) => answer_model(&mut request, api, state),
            None => answer_route(&request, state),
        };
        if !http::deliver(reader.get_mut(), &request, &reply)? {
            return Ok(());
        }
    }
}

fn answer_route(request: &Request, state: &Mutex<State>) -> Reply {
    state.lock().unwrap().visits.push(request.clone());
    let route = state.lock().unwrap().routes.get(request.route()).cloned();
    route.map_or_else(|| page(404, "text/plain", "not found"), |responder| responder(request))
}

fn answer_model(request: &mut Request, api: Api, state: &Mutex<State>) -> Reply {
    let mut state = state.lock().unwrap();
    request.index = state.count;
    state.count += 1;
    if state.forgetful {
        state.requests.truncate(1);
    }
    state.requests.push(request.clone());
    let refuse = |state: &mut State, why: &str, reply: Reply| {
        state.refusals.push(format!("request {}: {why}", request.index));
        reply
    };
    if !state.lenient
        && let Err(why) = strict::check(request, api)
    {
        return refuse(&mut state, &why, error(400, &why));
    }
    if let Some(refusal) = state.template.and_then(|template| template.refusal(request)) {
        return refusal;
    }
    if let Some(window) = state.window.filter(|window| request.tokens() > *window) {
        let why = format!("overflow: {} tokens in a window of {window}", request.tokens());
        return refuse(&mut state, &why, stream::overflow(api, request.tokens(), window));
    }
    if let Some(reply) = state.script.pop_front() {
        return reply;
    }
    let Some(responder) = state.responder.clone() else {
        return refuse(&mut state, "the script has run out", error(400, "the script has run out"));
    };
    drop(state);
    responder(request)
}

fn tls_identity(key_exchange: &'static dyn SupportedKxGroup) -> (Arc<rustls::ServerConfig>, String) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "moonlet test authority");
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let names = rcgen::CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()]).unwrap();
    let certificate = names.signed_by(&key, &authority).unwrap();
    let mut provider = rustls::crypto::aws_lc_rs::default_provider();
    provider.kx_groups = vec![key_exchange];
    let config = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into().unwrap())
        .unwrap();
    (Arc::new(config), authority.pem())
}
