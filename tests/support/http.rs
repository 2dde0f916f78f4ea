//! Just enough HTTP/1.1 for the scripted server: read a request, deliver a reply.

use super::reply::{Body, Ending, Reply};
use super::request::{Api, Request};
use super::{PATIENCE, holds_within, stream};
use std::io::{self, BufRead, Read, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// A plain or a TLS connection.
pub trait Socket: Read + Write {}
impl<T: Read + Write> Socket for T {}

pub fn read_request(reader: &mut dyn BufRead) -> io::Result<Request> {
    let first = read_line(reader)?;
    let mut words = first.split(' ').map(String::from);
    let (method, path) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
    let mut headers = Vec::new();
    while let Some((name, value)) = read_line(reader)?.split_once(':') {
        headers.push((name.to_ascii_lowercase(), value.trim().to_owned()));
    }
    let header = |name: &str| headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str());
    let mut bytes = Vec::new();
    if header("transfer-encoding") == Some("chunked") {
        loop {
            let size = usize::from_str_radix(&read_line(reader)?, 16).map_err(io::Error::other)?;
            read_more(reader, size, &mut bytes)?;
            read_line(reader)?;
            if size == 0 {
                break;
            }
        }
    } else if let Some(length) = header("content-length") {
        read_more(reader, length.parse().map_err(io::Error::other)?, &mut bytes)?;
    }
    let arrived = Instant::now();
    let body = serde_json::from_slice(&bytes).unwrap_or_default();
    Ok(Request { method, path, headers, bytes, body, index: 0, arrived })
}

fn read_line(reader: &mut dyn BufRead) -> io::Result<String> {
    let mut line = String::new();
    match reader.read_line(&mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(line.trim_end().to_owned()),
    }
}

fn read_more(reader: &mut dyn BufRead, count: usize, bytes: &mut Vec<u8>) -> io::Result<()> {
    let start = bytes.len();
    bytes.resize(start + count, 0);
    reader.read_exact(&mut bytes[start..])
}

/// Returns whether the connection can take another request.
pub fn deliver(socket: &mut dyn Socket, request: &Request, reply: &Reply) -> io::Result<bool> {
    let api = request.api().unwrap_or(Api::Chat);
    let mut send = |bytes: &[u8]| {
        let size = if reply.trickle { 1 } else { usize::MAX };
        bytes.chunks(size).try_for_each(|piece| socket.write_all(piece).and_then(|()| socket.flush()))
    };
    sleep(reply.delay);
    let mut finish = Vec::new();
    match &reply.body {
        Body::Raw(bytes) => send(bytes)?,
        Body::Page { status, bytes } => send(&[head(*status, None, reply), chunk(bytes)].concat())?,
        Body::Error { status, code, message } => {
            let body = stream::error_body(api, *status, *code, message).to_string();
            send(&[head(*status, Some("application/json"), reply), chunk(body.as_bytes())].concat())?
        }
        Body::Stream if let Some(rewrite) = &reply.rewrite => {
            let events = stream::events(request, api, reply);
            let body = rewrite(events.content.concat() + &events.finish.concat());
            send(&[head(200, Some("text/event-stream"), reply), chunk(&body)].concat())?
        }
        Body::Stream => {
            let events = stream::events(request, api, reply);
            send(&head(200, Some("text/event-stream"), reply))?;
            for event in events.content {
                send(&chunk(event.as_bytes()))?;
                sleep(reply.pace);
            }
            finish = chunk(events.finish.concat().as_bytes());
        }
    }
    if reply.hold.as_ref().is_some_and(|condition| !holds_within(PATIENCE, &**condition)) {
        return Ok(false);
    }
    // It ends when the client hangs up, which fails the write.
    while !reply.drip.is_empty() {
        send(&if matches!(reply.body, Body::Raw(_)) { reply.drip.clone() } else { chunk(&reply.drip) })?;
        sleep(Duration::from_millis(5));
    }
    if reply.ending == Ending::Stall {
        return io::copy(socket, &mut io::sink()).map(|_| false);
    }
    if reply.ending == Ending::Cut || matches!(reply.body, Body::Raw(_)) {
        return Ok(false);
    }
    send(&[&finish, b"0\r\n\r\n".as_slice()].concat())?;
    Ok(!reply.headers.iter().any(|(name, value)| name.eq_ignore_ascii_case("connection") && value == "close"))
}

fn head(status: u16, content_type: Option<&str>, reply: &Reply) -> Vec<u8> {
    let mut head = format!("HTTP/1.1 {status} Scripted\r\ntransfer-encoding: chunked\r\n");
    let extra = reply.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    for (name, value) in content_type.map(|value| ("content-type", value)).into_iter().chain(extra) {
        head += &format!("{name}: {value}\r\n");
    }
    (head + "\r\n").into_bytes()
}

fn chunk(bytes: &[u8]) -> Vec<u8> {
    // An empty chunk would end the body.
    if bytes.is_empty() {
        Vec::new()
    } else {
        [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
    }
}
