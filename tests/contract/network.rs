//! TLS, proxies, kept connections and gzip.

use crate::support::*;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;

/// A proxy that takes one connection and leads it to `port`, whatever it is asked for. It reports the head.
fn tunnel_to(port: u16) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, heads)) = (listener.local_addr().unwrap(), mpsc::channel());
    thread::spawn(move || {
        let (client, mut head) = (listener.accept()?.0, Vec::new());
        while !head.ends_with(b"\r\n\r\n") && (&client).take(1).read_to_end(&mut head)? > 0 {}
        sender.send(String::from_utf8_lossy(&head).into_owned()).unwrap();
        (&client).write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let server = TcpStream::connect(("127.0.0.1", port))?;
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &client));
            io::copy(&mut &client, &mut &server)
        })
    });
    (address.to_string(), heads)
}

#[test]
fn tls_needs_a_trusted_authority_and_the_error_names_the_fix() {
    let (project, server) =
        (Project::new(), Server::new([read_file("none"), say("Safe."), say("Safe.")]).tls());
    project.write("certs/ca.pem", server.ca().replace('\n', "\r\n"));
    let launch = || project.moonlet(&["Hi."]).server(&server);

    assert_has(launch().run().exits(1).stderr, "set SSL_CERT_FILE");
    assert_has(launch().env("SSL_CERT_FILE", "/no/such.pem").run().exits(1).stderr, "/no/such.pem");
    assert_eq!((server.connections(), server.count()), (2, 0), "a bad certificate is not tried again");

    assert_eq!(launch().env("SSL_CERT_FILE", project.path("certs/ca.pem")).run().exits(0).stdout, "Safe.\n");
    assert_eq!((server.connections(), server.count()), (3, 2), "the connection is kept");
    launch().env("SSL_CERT_DIR", project.path("certs")).run().exits(0);
}

/// Answers any request with status 418, under a certificate that is its own authority. Gives the URL and the PEM.
fn self_signed(name: &str, last_year: i32) -> (String, String) {
    let mut params = rcgen::CertificateParams::new([name.to_owned()]).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = params.self_signed(&key).unwrap();
    let config =
        rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_protocol_versions(&[&rustls::version::TLS12])
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into().unwrap());
    let connection = rustls::ServerConnection::new(Arc::new(config.unwrap())).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/v1", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut stream = rustls::StreamOwned::new(connection, listener.accept()?.0);
        stream.read_exact(&mut [0])?;
        stream.write_all(b"HTTP/1.1 418 Reached\r\nContent-Length: 0\r\n\r\n")?;
        io::copy(&mut stream, &mut io::sink())
    });
    (url, certificate.pem())
}

#[test]
fn the_named_certificates_may_come_from_a_pipe() {
    let (url, pem) = self_signed("127.0.0.1", 4000);
    let line = format!("SSL_CERT_FILE=<(cat ca.pem) moonlet --base-url {url} -m m Hi.");
    assert_has(Project::new().write("ca.pem", pem).shell(&line).run().exits(1).stderr, "HTTP 418");
}

#[test]
fn a_self_signed_certificate_counts_only_if_it_is_named_current_and_for_this_host() {
    for (name, last_year, is_named, outcome) in [
        ("127.0.0.1", 4000, true, "HTTP 418"),
        ("127.0.0.1", 4000, false, "not trusted (it is self-signed)"),
        ("127.0.0.1", 2001, true, "expired"),
        ("other.test", 4000, true, "not valid for name"),
    ] {
        let (project, (url, pem)) = (Project::new(), self_signed(name, last_year));
        project.write("ca.pem", if is_named { pem } else { agreeable().tls().ca() });
        let launch = project.moonlet(&["--base-url", &url, "-m", "m", "Hi."]);
        assert_has(launch.env("SSL_CERT_FILE", project.path("ca.pem")).run().exits(1).stderr, outcome);
    }
}

#[test]
fn https_is_tunnelled_through_the_proxy_and_the_name_is_still_checked() {
    let (project, server) = (Project::new(), agreeable().tls());
    let (proxy, heads) = tunnel_to(server.port());
    project.write("ca.pem", server.ca());
    let launch = project.moonlet(&["--base-url", "https://model.invalid/v1", "-m", "m", "Hi."]);
    let launch = launch
        .env("https_proxy", format!("http://me:pw@{proxy}"))
        .env("SSL_CERT_FILE", project.path("ca.pem"));
    assert_has(launch.run().exits(1).stderr, "not valid for name");
    let head = heads.recv().unwrap();
    assert!(head.starts_with("CONNECT model.invalid:443 ") && head.contains("Basic bWU6cHc="), "{head}");
    assert_eq!(server.count(), 0);
}

#[test]
fn a_tunnel_carries_the_request_and_its_answer() {
    let (project, (url, pem)) = (Project::new(), self_signed("model.invalid", 4000));
    let (proxy, _heads) = tunnel_to(url.rsplit([':', '/']).nth(1).unwrap().parse().unwrap());
    project.write("ca.pem", pem);
    let launch = project.moonlet(&["--base-url", "https://model.invalid/v1", "-m", "m", "Hi."]);
    let launch = launch.env("https_proxy", proxy).env("SSL_CERT_FILE", project.path("ca.pem"));
    assert_has(launch.run().exits(1).stderr, "HTTP 418");
}

#[test]
fn plain_http_is_forwarded_by_the_proxy_but_loopback_goes_direct() {
    let (project, proxy, server) =
        (Project::new(), Server::new([read_file("none"), say("Proxied.")]), agreeable());
    let launch = project.moonlet(&["--base-url", "http://model.invalid/v1", "-m", "m", "Hi."]);
    assert_eq!(launch.env("ALL_PROXY", proxy.origin()).run().exits(0).stdout, "Proxied.\n");
    assert_eq!(proxy.last().path, "http://model.invalid/v1/chat/completions");

    project.moonlet(&["Hi."]).server(&server).env("ALL_PROXY", proxy.origin()).run().exits(0);
    assert_eq!((proxy.connections(), server.count()), (1, 1));
}

#[test]
fn a_forwarding_proxy_gets_its_login() {
    let (project, proxy) = (Project::new(), agreeable());
    let launch = project.moonlet(&["--base-url", "http://model.invalid/v1", "-m", "m", "Hi."]);
    launch.env("http_proxy", format!("me:p%40ss@127.0.0.1:{}", proxy.port())).run().exits(0);
    assert_eq!(proxy.last().header("proxy-authorization"), Some("Basic bWU6cEBzcw=="));
}

#[test]
fn a_proxy_may_speak_tls_and_its_refusal_is_final() {
    let (project, proxy) = (Project::new(), agreeable().tls());
    project.write("ca.pem", format!("\u{feff}{}", proxy.ca()));
    let ask = |url| {
        let launch = project.moonlet(&["--base-url", url, "-m", "m", "Hi."]);
        launch.env("ALL_PROXY", proxy.origin()).env("SSL_CERT_FILE", project.path("ca.pem")).run()
    };
    assert_eq!(ask("http://model.invalid/v1").exits(0).stdout, "Fine.\n");
    assert_has(ask("https://model.invalid/v1").exits(1).stderr, "refused to reach model.invalid:443");
    assert_eq!(proxy.visits().len(), 1);
}

#[test]
fn a_model_is_asked_again_at_once_when_a_kept_connection_was_closed() {
    let server = Server::new([read_file("none"), raw(""), say("Again.")]);
    let output = Project::new().run(&server, &["--format", "jsonl", "Hi."]).exits(0);
    assert_has(&output.stdout, "Again.");
    assert_lacks(&output.stdout, "retry");
}

/// Packs `text` and leaves the gzip stream open.
fn packed_so_far(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).and_then(|()| packer.flush()).unwrap();
    packer.get_ref().clone()
}

#[test]
fn a_gzip_reply_is_read_as_it_comes_and_its_unpacked_size_is_limited() {
    let ask = |text: &str| {
        let event = json!({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]});
        let packed = packed_so_far(&format!("data: {event}\n\ndata: [DONE]\n\n"));
        let server = Server::new([sse(packed).header("Content-Encoding", "gzip").stall()]);
        let output = Project::new().run(&server, &["Hi."]);
        assert_eq!(server.last().header("accept-encoding"), None);
        output
    };
    let long = "word ".repeat(20_000) + "end";
    assert_eq!(ask(&long).exits(0).stdout.trim(), long);
    assert_has(ask(&"x".repeat(9 << 20)).exits(1).stderr, "over the limit of 8 MiB");
}
