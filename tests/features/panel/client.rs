//! A running panel, and a client that keeps what the page would.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use crate::support::*;

const READ_PATIENCE: Duration = Duration::from_secs(60);

pub struct Panel {
    process: Option<Running>,
    pub port: u16,
    pub token: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Response {
    #[track_caller]
    pub fn read(mut socket: TcpStream) -> Self {
        let mut text = String::new();
        socket.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no response: {text:?}"));
        Self { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn is_refused(&self, status: u16, why: &str) {
        assert_eq!(self.status, status, "{}", self.body);
        assert_has(&self.body, why);
    }
}

impl Panel {
    pub fn start(project: &Project, server: &Server, args: &[&str]) -> Self {
        Self::of(project.moonlet(args).args(&["/web"]).server(server).spawn())
    }

    pub fn of(process: Running) -> Self {
        wait_until("the address", || process.stdout().ends_with('\n') || process.code().is_some());
        assert_eq!(process.code(), None, "{}", process.stderr());
        Self::at(&process.stdout(), Some(process))
    }

    pub fn at(url: &str, process: Option<Running>) -> Self {
        let (port, token) =
            url.trim().strip_prefix("http://127.0.0.1:").unwrap().split_once("/?token=").unwrap();
        Self { port: port.parse().unwrap(), token: token.into(), process }
    }

    /// Returns what it printed, once it has ended, by this signal if one is given.
    pub fn end(self, signal: Option<i32>) -> Output {
        let process = self.process.unwrap();
        signal.inspect(|signal| process.signal(*signal));
        process.wait()
    }

    pub fn connect(&self) -> TcpStream {
        let socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        socket.set_read_timeout(Some(READ_PATIENCE)).unwrap();
        socket
    }

    #[track_caller]
    pub fn exchange(&self, request: impl AsRef<[u8]>) -> Response {
        let mut socket = self.connect();
        socket.write_all(request.as_ref()).unwrap();
        socket.shutdown(Shutdown::Write).unwrap();
        Response::read(socket)
    }

    /// A valid request's lines, short of the blank one. `start` is a method and a target.
    pub fn head(&self, start: &str) -> String {
        let joint = if start.contains('?') { '&' } else { '?' };
        format!("{start}{joint}token={} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n", self.token, self.port)
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Response {
        self.exchange(self.head(&format!("GET {target}")) + "\r\n")
    }

    #[track_caller]
    pub fn get_path(&self, route: &str, path: &str) -> Response {
        let escaped: String = path.bytes().map(|byte| format!("%{byte:02X}")).collect();
        self.get(&format!("{route}?path={escaped}"))
    }

    #[track_caller]
    pub fn post(&self, route: &str, body: impl ToString) -> Response {
        let (head, body) = (self.head(&format!("POST {route}")), body.to_string());
        self.exchange(format!("{head}Content-Length: {}\r\n\r\n{body}", body.len()))
    }

    #[track_caller]
    pub fn input(&self, text: &str) {
        self.post("/input", json!({ "text": text })).ok();
    }

    /// Submits a line, and waits until all is done.
    #[track_caller]
    pub fn run(&self, page: &mut Page, text: &str) {
        self.input(text);
        page.until(|page| page.state["busy"] == true).until_idle();
    }

    pub fn open_page(&self) -> Page {
        let mut socket = self.connect();
        socket.write_all((self.head("GET /events") + "\r\n").as_bytes()).unwrap();
        let mut page = Page { events: BufReader::new(socket), items: Vec::new(), state: Value::Null };
        page.until(|page| !page.state.is_null());
        page
    }
}

pub struct Page {
    events: BufReader<TcpStream>,
    pub items: Vec<Value>,
    pub state: Value,
}

impl Page {
    /// Takes events until the condition holds.
    #[track_caller]
    pub fn until(&mut self, condition: impl Fn(&Self) -> bool) -> &mut Self {
        while !condition(self) {
            let mut line = String::new();
            let length = self.events.read_line(&mut line).unwrap_or(0);
            assert!(length > 0, "no more events: {:#?}\n{}", self.lines(), self.state["questions"]);
            if let Some(data) = line.strip_prefix("data: ") {
                self.apply(&serde_json::from_str(data).unwrap());
            }
        }
        self
    }

    fn apply(&mut self, event: &Value) {
        let id = if event["type"] == "item" { &event["item"]["id"] } else { &event["id"] };
        match (event["type"].as_str().unwrap(), self.items.iter().position(|item| item["id"] == *id)) {
            ("snapshot", _) => {
                (self.items, self.state) =
                    (event["items"].as_array().unwrap().clone(), event["state"].clone());
            }
            ("state", _) => {
                self.state.as_object_mut().unwrap().extend(event["state"].as_object().unwrap().clone());
            }
            ("item", None) => self.items.push(event["item"].clone()),
            ("item", Some(at)) => self.items[at] = event["item"].clone(),
            ("append", Some(at)) => self.items[at]["text"] = json!(text(&self.items[at]) + &text(event)),
            ("remove", Some(at)) => drop(self.items.remove(at)),
            _ => panic!("an event that fits nothing: {event}"),
        }
    }

    #[track_caller]
    pub fn until_idle(&mut self) -> &mut Self {
        self.until(|page| page.state["busy"] == false)
    }

    #[track_caller]
    pub fn until_text(&mut self, part: &str) -> &mut Self {
        self.until(|page| page.items.iter().any(|item| text(item).contains(part)))
    }

    #[track_caller]
    pub fn question(&mut self) -> Value {
        self.until(|page| page.state["questions"] != json!([])).state["questions"][0].clone()
    }

    /// Answers the first question, and waits until it is gone.
    #[track_caller]
    pub fn answer(&mut self, panel: &Panel, mut fields: Value) {
        fields["id"] = self.question()["id"].clone();
        panel.post("/answer", &fields).ok();
        self.until(|page| page.state["questions"][0]["id"] != fields["id"]);
    }

    /// Each item as `kind: text`, or for a call as `name: status`.
    pub fn lines(&self) -> Vec<String> {
        let line = |item: &Value| {
            let [label, value] = if item["kind"] == "call" { ["name", "status"] } else { ["kind", "text"] };
            format!("{}: {}", item[label].as_str().unwrap(), item[value].as_str().unwrap())
        };
        self.items.iter().map(line).collect()
    }
}

pub fn text(value: &Value) -> String {
    value["text"].as_str().unwrap().to_owned()
}
