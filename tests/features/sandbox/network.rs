//! The sandbox's own loopback, and the hosts beyond it. Each server here stands for one outside.

use crate::support::approval::{answering, attempt, isolated};
use crate::support::repl::*;
use crate::support::*;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};

fn project() -> Option<Project> {
    isolated().filter(|_| installed("curl") && installed("python3"))
}

fn site() -> Server {
    Server::new([]).route("/a", page(200, "text/plain", "from outside"))
}

fn curl(arguments: &str) -> Reply {
    bash(&format!("curl -sS {arguments}"))
}

/// The port is one that is free on the machine too.
fn serve_inside(project: &Project) -> (u16, Reply) {
    project.write("inner.txt", "from inside");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let command = format!("python3 -m http.server {port} --bind 127.0.0.1");
    (port, call("bash", json!({"command": command, "background": true})))
}

fn fetch_inside(port: u16) -> Reply {
    curl(&format!("--retry 50 --retry-delay 1 --retry-all-errors -f http://127.0.0.1:{port}/inner.txt"))
}

#[test]
fn the_machines_servers_are_out_of_reach() {
    let Some(project) = project() else { return };
    let (site, udp) = (site(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (url, udp_port) = (format!("{}/a", site.origin()), udp.local_addr().unwrap().port());
    let calls = [
        curl(&url),
        curl(&format!("--noproxy '' {url}")),
        curl(&format!("--noproxy '' -p {url}")),
        bash(&format!("echo x > /dev/udp/127.0.0.1/{udp_port}")),
    ];
    let (_, results) = attempt(&project, &["--auto"], calls);
    for result in &results[..3] {
        assert_has(result, &format!("--sandbox-hosts 127.0.0.1:{}", site.port()));
    }
    udp.set_nonblocking(true).unwrap();
    assert_eq!((site.connections(), udp.recv(&mut [0]).is_ok()), (0, false));
    assert_eq!(attempt(&project, &["--auto", "--sandbox-network"], [curl(&url)]).1, ["from outside"]);
}

#[test]
fn a_command_reaches_a_jobs_server() {
    let Some(project) = project() else { return };
    // With the machine's loopback named, the request goes by way of the proxy.
    for flags in [&["--auto"][..], &["--auto", "--sandbox-hosts", "127.0.0.1"]] {
        let (port, job) = serve_inside(&project);
        assert_has(&attempt(&project, flags, [job, fetch_inside(port), say("Up.")]).1[1], "from inside");
    }
}

#[test]
fn a_forwarded_port_lets_the_user_in() {
    let Some(project) = project() else { return };
    let (port, job) = serve_inside(&project);
    let server = Server::new([job, fetch_inside(port), say("Serving.")]);
    let terminal = start(&project, &server, &["--auto"]);
    exchange(&terminal, "serve", "Serving.");
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
    exchange(&terminal, &format!("/jobs forward {port}"), &format!("http://127.0.0.1:{port}/"));
    let (mut socket, mut answer) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
    socket.write_all(b"GET /inner.txt HTTP/1.0\r\n\r\n").unwrap();
    socket.read_to_string(&mut answer).unwrap();
    assert_has(answer, "from inside");
    project.command(&["/jobs", "forward", "70000"]).exits(2);
}

#[test]
fn only_a_named_host_is_reached_even_by_a_redirect() {
    let Some(project) = project() else { return };
    let other = site();
    let named = site()
        .route("/away", page(302, "text/plain", "").header("location", &format!("{}/a", other.origin())));
    let (origin, host) = (named.origin(), format!("127.0.0.1:{}", named.port()));
    let calls = [
        curl(&format!("{origin}/a")),
        curl(&format!("--noproxy '' {origin}/a")),
        curl(&format!("-L {origin}/away")),
        curl(&format!("--noproxy '' -L {origin}/away")),
        curl("http://unnamed.test/a"),
        curl("https://unnamed.test/a"),
    ];
    let (_, results) = attempt(&project, &["--auto", "--sandbox-hosts", &host], calls);
    assert_eq!(results[..2], ["from outside"; 2]);
    results[2..4]
        .iter()
        .for_each(|result| assert_has(result, &format!("--sandbox-hosts 127.0.0.1:{}", other.port())));
    results[4..].iter().for_each(|result| assert_has(result, "--sandbox-hosts unnamed.test allows"));
    assert_eq!(other.connections(), 0);
}

#[test]
fn tunnels_and_bodies_arrive_whole() {
    let Some(project) = project() else { return };
    let big: Vec<u8> = (0..3_000_000_u32).map(|number| (number % 251) as u8).collect();
    let (plain, secure) = (site(), Server::new([]).tls().route("/big", page(200, "x/y", big.clone())));
    project.write("ca.pem", secure.ca()).write("up", &big);
    let calls = [
        curl(&format!("--cacert ca.pem -o down {}/big", secure.origin())),
        curl(&format!("-H Expect: --data-binary @up {0}/a {0}/a", plain.origin())),
        curl(&format!("-H Expect: -T - {}/a < up", plain.origin())),
    ];
    let (_, results) = attempt(&project, &["--auto", "--sandbox-hosts", "127.0.0.1"], calls);
    assert_eq!(results[1..], ["from outsidefrom outside", "from outside"]);
    assert!(project.bytes("down") == big && plain.visits().iter().all(|visit| visit.bytes == big));
}

#[test]
fn a_name_for_a_private_address_needs_that_address_too() {
    let Some(project) = project() else { return };
    let site = site();
    let fetch = || [curl(&format!("http://localhost:{}/a", site.port()))];
    let (_, results) = attempt(&project, &["--auto", "--sandbox-hosts", "localhost"], fetch());
    assert_has(&results[0], "private address 127.0.0.1");
    assert_eq!(site.connections(), 0);
    assert_eq!(
        attempt(&project, &["--auto", "--sandbox-hosts", "LocalHost,127.0.0.1"], fetch()).1,
        ["from outside"]
    );
}

#[test]
fn the_users_own_proxy_is_used_for_named_hosts_alone() {
    let Some(project) = project() else { return };
    let proxy = Server::new([]).route("http://a.pkg.test/a", page(200, "text/plain", "by proxy"));
    let second_request = "exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; \
        printf 'GET http://%s/a HTTP/1.1\\r\\n\\r\\n' a.pkg.test evil.test >&3; head -1 <&3";
    let urls = ["http://a.pkg.test/a", "http://pkg.test/a", "http://evilpkg.test/a", "https://b.pkg.test/"];
    let server = Server::new(urls.map(curl).into_iter().chain([bash(second_request), say("Done.")]));
    let launch = project.moonlet(&["--auto", "--sandbox-hosts", "*.pkg.test", "Go."]).server(&server);
    launch.env("ALL_PROXY", format!("http://me:secret@127.0.0.1:{}", proxy.port())).run().exits(0);
    let results = server.last().results();
    assert_eq!(results[0], "by proxy");
    results[1..3].iter().for_each(|result| assert_has(result, "The sandbox refused"));
    let visits = proxy.visits();
    assert_eq!((visits[1].method.as_str(), visits[1].path.as_str()), ("CONNECT", "b.pkg.test:443"));
    for visit in visits {
        assert_has(&visit.path, ".pkg.test");
        assert_eq!(visit.header("proxy-authorization"), Some("Basic bWU6c2VjcmV0"));
    }
}

#[test]
fn a_new_host_asks_once_or_always() {
    let Some(project) = project() else { return };
    let proxy = Server::new([]).route("http://new.test/a", page(200, "text/plain", "by proxy"));
    let fetch = || curl("http://new.test/a http://new.test/a");
    let server = Server::new([
        fetch(),
        say("One."),
        fetch(),
        say("Two."),
        fetch(),
        say("Three."),
        fetch(),
        say("Four."),
    ]);
    let launch = || project.moonlet(&["--auto"]).server(&server).env("http_proxy", proxy.origin());
    let terminal = ready(launch().terminal(60, 120));
    for (round, (keys, end)) in
        [("y", "One."), ("nnot that one\r", "Two."), ("a", "Three.")].into_iter().enumerate()
    {
        terminal.line("go");
        terminal.wait_until("it asks", |seen| {
            seen.text().matches("host: new.test").count() == round + 1
                && seen.screen().contains("[a] always: new.test")
        });
        terminal.send(keys);
        terminal.wait_for(end);
        wait_for_prompt(&terminal, ">");
        assert_has(server.last().last_result(), if round == 1 { "not that one" } else { "by proxyby proxy" });
    }
    launch().args(&["Go."]).run().exits(0);
    assert_eq!(server.last().last_result(), "by proxyby proxy");
    assert_has(project.command(&["/sandbox"]).exits(0).stdout, "Saved hosts: new.test");
    project.command(&["/sandbox", "forget", "new.test"]).exits(0);
    project.command(&["/sandbox", "forget", "new.test"]).exits(1);
}

#[test]
fn neither_yolo_nor_a_strangers_project_names_a_host() {
    let Some(project) = project() else { return };
    let site = site();
    project.project_config(json!({"sandbox_hosts": ["127.0.0.1"]}));
    let fetch = || [curl(&format!("--noproxy '' {}/a", site.origin()))];
    assert_has(&attempt(&project, &["--yolo", "--sandbox"], fetch()).1[0], "The sandbox refused");
    answering(&project, "no");
    assert_eq!(attempt(&project, &["--auto", "--trust"], fetch()).1, ["from outside"]);
}

#[test]
fn what_is_no_host_is_refused_with_the_way_out() {
    for text in ["https://a.test/", "a.test/x", "*", "a.test:0", "a.*.test", "10.0.0.0/8", "*a.test"] {
        let stderr = Project::new().command(&["--sandbox-hosts", text, "/sandbox"]).exits(2).stderr;
        assert_has(stderr, if text == "*" { "--sandbox-network" } else { "*.NAME" });
    }
    Project::new()
        .command(&["--sandbox-hosts", "[::1]:80,fd00::1,A.test.,a_b.test:8080", "/sandbox"])
        .exits(0);
}
