use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use super::*;

const OK: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

fn serve<T: Send + 'static>(
    script: impl FnOnce(TcpListener) -> T + Send + 'static,
) -> (Request, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/path", listener.local_addr().unwrap());
    (Request { method: "POST".into(), url, ..Request::default() }, thread::spawn(|| script(listener)))
}

fn read_body(socket: &TcpStream) -> String {
    let mut reader = BufReader::new(socket);
    let head: Vec<_> =
        (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    io::read_to_string(reader.take(length.parse().unwrap())).unwrap()
}

fn fetch(client: &Client, request: &Request) -> String {
    io::read_to_string(client.send(request.clone()).unwrap().body).unwrap()
}

#[test]
fn pieces_arrive_whole_and_a_redirect_is_only_reported() {
    let (mut request, server) = serve(|listener| {
        let mut socket = listener.accept().unwrap().0;
        let body = read_body(&socket);
        socket.write_all(b"HTTP/1.1 307 Moved\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n").unwrap();
        body
    });
    request.body = ["a", "", &"語".repeat(50_000), "z"].map(|piece| piece.as_bytes().into()).into();
    let response = Client::default().send(request.clone()).unwrap();
    assert_eq!((response.status, &response.headers[0]), (307, &("location".into(), "/other".into())));
    assert_eq!(server.join().unwrap().as_bytes(), request.body.concat());
}

#[test]
fn a_connection_is_kept_past_a_late_abort_and_replaced_when_stale() {
    let (request, server) = serve(|listener| {
        let mut first = listener.accept().unwrap().0;
        for _ in 0..2 {
            read_body(&first);
            first.write_all(OK).unwrap();
        }
        read_body(&first);
        drop(first);
        let mut second = listener.accept().unwrap().0;
        read_body(&second);
        second.write_all(OK).unwrap();
    });
    let client = Client::default();
    for _ in 0..3 {
        let request = Request { abort: Abort::default(), repeatable: true, ..request.clone() };
        assert_eq!(fetch(&client, &request), "ok");
        request.abort.abort();
    }
    server.join().unwrap();
}

#[test]
fn abort_wakes_the_reader_and_tells_the_server() {
    let (request, server) = serve(|listener| {
        let mut socket = listener.accept().unwrap().0;
        read_body(&socket);
        socket.write_all(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n").unwrap();
        socket.read(&mut [0]).unwrap_or(0)
    });
    let response = Client::default().send(request.clone()).unwrap();
    let reader = thread::spawn(|| io::read_to_string(response.body));
    request.abort.abort();
    assert!(reader.join().unwrap().is_err());
    assert_eq!(server.join().unwrap(), 0);
}

#[test]
fn what_cannot_pass_is_permanent_and_keeps_keys_to_itself() {
    let (request, _server) = serve(|listener| listener);
    let bad_key = vec![("authorization".into(), "hush\n".into())];
    for request in [
        Request { url: "localhost/v1?key=hush".into(), ..request.clone() },
        Request { headers: bad_key, ..request },
    ] {
        let error = Client::default().send(request).err().unwrap();
        assert!(error.permanent && !error.message.contains("hush"), "{error}");
    }
}
