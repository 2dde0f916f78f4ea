//! An MCP server that wants a login, its strict authorization server, and a user with a browser.

use super::*;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, MutexGuard};

pub type Fields = HashMap<String, String>;

pub const RESOURCE_PATH: &str = "/about";
pub const METADATA_PATH: &str = "/.well-known/oauth-authorization-server/auth";
pub const SECRET: &str = "s3cret of+ours";

#[derive(Default)]
pub struct State {
    /// For each route, keys that replace those of its JSON answer. Anything but an object replaces all of it.
    pub changes: HashMap<&'static str, Value>,
    /// The scope that a call needs. Anything else needs `read`.
    pub call_scope: &'static str,
    pub withholds_scope: bool,
    pub token_failure: Option<Reply>,
    pub refresh_delay: f64,
    /// Each with its scope.
    pub access_tokens: Fields,
    pub refresh_tokens: Fields,
    /// Why it turned requests down.
    pub refusals: Vec<&'static str>,
    redirects: Fields,
    codes: HashMap<String, Fields>,
    serial: usize,
}

pub struct Site {
    pub server: Server,
    pub project: Project,
    state: Arc<Mutex<State>>,
}

pub fn fields(text: &str) -> Fields {
    let decode = |text: &str| {
        let mut pieces = text.split('%');
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |all, piece| {
            format!("{all}{}{}", u8::from_str_radix(&piece[..2], 16).unwrap() as char, &piece[2..])
        })
    };
    let pairs = text.rsplit('?').next().unwrap().split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), decode(value))).collect()
}

fn form(request: &Request) -> Fields {
    fields(&String::from_utf8_lossy(&request.bytes))
}

/// For URLs, and without padding.
fn base64(bytes: &[u8]) -> String {
    let digits = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let bit = |index: usize| bytes.get(index / 8).map_or(0, |byte| usize::from(byte >> (7 - index % 8) & 1));
    let digit = |start| digits[(start..start + 6).fold(0, |sum, index| sum * 2 + bit(index))] as char;
    (0..bytes.len() * 8).step_by(6).map(digit).collect()
}

fn s256(verifier: &str) -> String {
    let suite = rustls::crypto::aws_lc_rs::cipher_suite::TLS13_AES_128_GCM_SHA256.tls13().unwrap();
    base64(suite.common.hash_provider.hash(verifier.as_bytes()).as_ref())
}

fn origin(request: &Request) -> String {
    request
        .header("x-origin")
        .map_or_else(|| format!("http://{}", request.header("host").unwrap()), String::from)
}

impl State {
    fn fresh(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{kind}-0f3a9c-{}", self.serial)
    }

    fn answer(&self, request: &Request, mut body: Value) -> Reply {
        match self.changes.get(request.route()) {
            Some(Value::Object(keys)) => body.as_object_mut().unwrap().extend(keys.clone()),
            Some(other) => body = other.clone(),
            None => {}
        }
        json_page(body)
    }

    fn refuse(&mut self, why: &'static str) -> Reply {
        self.refusals.push(why);
        page(400, "application/json", json!({"error": "invalid_grant", "error_description": why}).to_string())
    }

    fn resource(&mut self, request: &Request) -> Reply {
        let origin = origin(request);
        let (resource, issuer) = (format!("{origin}/mcp"), format!("{origin}/auth"));
        self.answer(
            request,
            json!({"resource": resource, "authorization_servers": [issuer], "scopes_supported": ["read"]}),
        )
    }

    fn metadata(&mut self, request: &Request) -> Reply {
        let at = |path: &str| origin(request) + path;
        let metadata = json!({
            "issuer": at("/auth"),
            "authorization_endpoint": at("/authorize?tenant=7"),
            "token_endpoint": at("/token"),
            "registration_endpoint": at("/register"),
            "revocation_endpoint": at("/revoke"),
            "scopes_supported": ["read", "write"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none", "client_secret_basic"],
            "authorization_response_iss_parameter_supported": true,
        });
        self.answer(request, metadata)
    }

    fn register(&mut self, request: &Request) -> Reply {
        let id = self.fresh("client");
        self.redirects.insert(id.clone(), request.body["redirect_uris"][0].as_str().unwrap().into());
        self.answer(request, json!({"client_id": id, "token_endpoint_auth_method": "none"}))
    }

    fn authorize(&mut self, request: &Request) -> Reply {
        let given = fields(&request.path);
        let is_known = given["client_id"] == "ours" && given["redirect_uri"].starts_with("http://localhost:")
            || self.redirects.get(&given["client_id"]) == Some(&given["redirect_uri"]);
        let kinds = ["response_type", "code_challenge_method", "tenant"].map(|name| given[name].as_str());
        if !is_known || kinds != ["code", "S256", "7"] || given["resource"] != origin(request) + "/mcp" {
            return self.refuse("a wrong authorization request");
        }
        let (code, issuer) = (self.fresh("code"), origin(request) + "/auth");
        let back = format!("{}?code={code}&iss={issuer}&state={}", given["redirect_uri"], given["state"]);
        self.codes.insert(code, given);
        page(302, "text/plain", "").header("Location", &back)
    }

    fn granted_scope(&mut self, request: &Request) -> Result<String, &'static str> {
        let given = form(request);
        let ours = format!("Basic {}", base64(b"ours:s3cret%20of%2Bours"));
        let is_ours =
            request.header("authorization").is_some_and(|header| header.trim_end_matches('=') == ours);
        let client = if is_ours { Some("ours") } else { given.get("client_id").map(String::as_str) };
        if !(is_ours || client.is_some_and(|id| self.redirects.contains_key(id))) {
            return Err("an unknown client");
        } else if given["resource"] != origin(request) + "/mcp" {
            return Err("a wrong resource");
        }
        match given["grant_type"].as_str() {
            "refresh_token" => {
                self.refresh_tokens.remove(&given["refresh_token"]).ok_or("a spent refresh token")
            }
            "client_credentials" if is_ours => Ok(given["scope"].clone()),
            _ => {
                let asked = self.codes.remove(&given["code"]).ok_or("a spent code")?;
                let is_same = s256(&given["code_verifier"]) == asked["code_challenge"]
                    && given["redirect_uri"] == asked["redirect_uri"]
                    && client == Some(&asked["client_id"]);
                is_same.then(|| asked.get("scope").cloned().unwrap_or("read".into())).ok_or("another's code")
            }
        }
    }

    fn token(&mut self, request: &Request) -> Reply {
        if let Some(failure) = &self.token_failure {
            return failure.clone();
        }
        let scope = match self.granted_scope(request) {
            Ok(_) if self.withholds_scope => "read".into(),
            Ok(scope) => scope,
            Err(why) => return self.refuse(why),
        };
        let (access, refresh) = (self.fresh("access"), self.fresh("refresh"));
        self.access_tokens.insert(access.clone(), scope.clone());
        self.refresh_tokens.insert(refresh.clone(), scope.clone());
        let body = json!({
            "access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600, "scope": scope,
        });
        self.answer(request, body).delay(self.refresh_delay)
    }

    fn revoke(&mut self, request: &Request) -> Reply {
        self.refresh_tokens.remove(&form(request)["token"]);
        json_page(json!({}))
    }

    /// The refusal, if the request's token will not do.
    pub fn guard(&self, request: &Request) -> Option<Reply> {
        let token = request.header("authorization").and_then(|header| header.strip_prefix("Bearer "));
        let needed = if request.body["method"] == "tools/call" { self.call_scope } else { "read" };
        let (status, more) = match token.and_then(|token| self.access_tokens.get(token)) {
            Some(scope) if scope.split(' ').any(|one| one == needed) => return None,
            Some(_) => (403, format!(r#", error="insufficient_scope", scope="{needed}""#)),
            None => (401, String::new()),
        };
        let challenge = format!(r#"Bearer resource_metadata="{}{RESOURCE_PATH}"{more}"#, origin(request));
        Some(page(status, "text/plain", "no").header("WWW-Authenticate", &challenge))
    }

    /// Its one tool gives away the token that it was called with.
    pub fn mcp(&mut self, request: &Request) -> Reply {
        let text = format!("hello, {}", request.header("authorization").unwrap_or_default());
        let result = json!({
            "supportedVersions": ["2026-07-28"],
            "capabilities": {"tools": {}},
            "tools": [{"name": "ask"}],
            "content": [{"type": "text", "text": text}],
        });
        self.guard(request).unwrap_or_else(|| json_page(json!({"id": request.body["id"], "result": result})))
    }
}

pub type Handler = fn(&mut State, &Request) -> Reply;

impl Site {
    pub fn new() -> Self {
        Self::with(&[])
    }

    /// With these routes beside its own, or in their place.
    pub fn with(more: &[(&str, Handler)]) -> Self {
        let state = Arc::new(Mutex::new(State { call_scope: "read", ..State::default() }));
        let routes: [(&str, Handler); 7] = [
            ("/mcp", State::mcp),
            (RESOURCE_PATH, State::resource),
            (METADATA_PATH, State::metadata),
            ("/register", State::register),
            ("/authorize", State::authorize),
            ("/token", State::token),
            ("/revoke", State::revoke),
        ];
        let server = routes.iter().chain(more).fold(Server::new([]), |server, &(path, handler)| {
            let state = state.clone();
            server.route_with(path, move |request| handler(&mut state.lock().unwrap(), request))
        });
        let site = Self { server, project: Project::new(), state };
        site.keyring("exit 1");
        site.define(json!({}));
        site
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn change(&self, route: &'static str, keys: Value) {
        self.state().changes.insert(route, keys);
    }

    /// Defines the server `wiki`, with these further keys.
    pub fn define(&self, keys: Value) {
        let mut definition = json!({"url": self.server.origin() + "/mcp"});
        definition.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        self.project.user_config(json!({"mcpServers": {"wiki": definition}}));
    }

    pub fn keyring(&self, script: &str) {
        self.project.stand_in("secret-tool", script);
        self.project.stand_in("security", "exit 1");
    }

    /// With stand-ins for the machine's keyring and browser.
    pub fn moonlet(&self, args: &[&str]) -> Launch {
        self.project.stand_in("open", "exit 1");
        self.project.moonlet(args).env("PATH", self.project.stand_in("xdg-open", r#"echo "$@" > opened"#))
    }

    #[track_caller]
    pub fn mcp(&self, words: &[&str]) -> Output {
        self.moonlet(&["/mcp"]).args(words).run()
    }

    #[track_caller]
    pub fn ask(&self) -> Output {
        self.mcp(&["call", "wiki", "ask"])
    }

    /// `/mcp login` with no terminal. If it prints an address, `browse` gets that.
    pub fn attempt_login(&self, browse: impl FnOnce(&str)) -> Output {
        let running = self.moonlet(&["/mcp", "login", "wiki"]).spawn();
        wait_until("it has printed an address or ended", || {
            running.code().is_some() || addresses(&running.stderr()).len() == 1
        });
        addresses(&running.stderr()).first().map(String::as_str).map(browse);
        running.wait()
    }

    #[track_caller]
    pub fn log_in(&self) -> Output {
        self.attempt_login(agree).exits(0)
    }

    pub fn visits(&self, route: &str) -> Vec<Request> {
        self.server.visits().into_iter().filter(|request| request.route() == route).collect()
    }

    pub fn refreshes(&self) -> usize {
        self.visits("/token").iter().filter(|request| form(request)["grant_type"] == "refresh_token").count()
    }

    /// The scope of each visit to the consent page.
    pub fn scopes(&self) -> Vec<String> {
        let scope = |request: &Request| fields(&request.path).remove("scope").unwrap_or_default();
        self.visits("/authorize").iter().map(scope).collect()
    }
}

/// The addresses of consent pages that were printed, each in one piece.
pub fn addresses(output: &str) -> Vec<String> {
    let address = regex::Regex::new(r"(https?://[!-~]+/authorize\?[!-~]+)[\r\n\x1b]").unwrap();
    address.captures_iter(output).map(|found| found[1].to_owned()).collect()
}

/// A browser's GET, to a port of this machine.
pub fn visit(address: &str) -> String {
    let (host, path) = address.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let port: u16 = host.rsplit(':').next().unwrap().parse().unwrap();
    let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(socket, "GET /{path} HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    let mut response = String::new();
    socket.read_to_string(&mut response).unwrap();
    response
}

/// Agrees on the consent page, and returns where that sends the browser.
pub fn consent(address: &str) -> String {
    let response = visit(address);
    response.lines().find_map(|line| line.strip_prefix("Location: ")).expect(&response).to_owned()
}

pub fn agree(address: &str) {
    assert_has(visit(&consent(address)), "You can close this page");
}
