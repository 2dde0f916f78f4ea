//! Fetching pages and searching the web.

use crate::support::*;

fn allowed_on_loopback(project: &Project, args: &[&str]) -> Launch {
    project.moonlet(&["--allow", "WebFetch(domain:127.0.0.1)"]).args(args)
}

fn tool(project: &Project, name: &str, args: Value) -> Launch {
    allowed_on_loopback(project, &["/tool", name, &args.to_string()])
}

#[track_caller]
fn fetch(site: &Server, path: &str) -> Output {
    tool(&Project::new(), "web_fetch", json!({"url": site.origin() + path})).run()
}

fn redirect(location: &str) -> Reply {
    page(302, "text/plain", "").header("Location", location)
}

#[test]
fn a_page_arrives_as_text_with_its_address() {
    let html = "<title>Guide</title><script>hidden()</script><h1>Start</h1><p>See <a href=next>this</a>.";
    let site = Server::new([]).route("/docs/a", page(200, "text/html", html));
    let url = site.origin() + "/docs/a";
    let result = tool(&Project::new(), "web_fetch", json!({"url": url})).args(&["-f", "json"]).run().json();
    assert_eq!(
        result["text"],
        format!("Title: Guide\n\n# Start\n\nSee [this]({}/docs/next).", site.origin())
    );
    assert_eq!(result["details"]["url"], url);
}

#[test]
fn pages_add_up_to_the_whole_from_one_download() {
    let whole: String = (0..4000).map(|line| format!("línea {line} 語\n")).collect();
    let site = Server::new([]).route("/long", page(200, "text/plain", whole.clone()));
    let url = site.origin() + "/long";
    let model = Server::with(move |request| {
        let last = request.results().pop().unwrap_or("offset=0.]".into());
        match last.split_once("offset=") {
            Some((_, rest)) => call("web_fetch", json!({"url": url, "offset": rest.trim_end_matches(".]")})),
            None => say("Read."),
        }
    });
    allowed_on_loopback(&Project::new(), &["Read it."]).server(&model).run().exits(0);
    let pages = model.last().results();
    assert_eq!(pages.iter().map(|page| page.split("\n[Bytes").next().unwrap()).collect::<String>(), whole);
    assert!(pages.len() > 2);
    assert_eq!(site.visits().len(), 1);
}

#[test]
fn a_download_is_capped() {
    let body = format!("<p>start</p><!--{}--><p>end</p>", "x".repeat(6 << 20));
    let site = Server::new([]).route("/huge", page(200, "text/html", body));
    assert_eq!(
        fetch(&site, "/huge").exits(0).stdout,
        "start\n[The download ends early: it is over the limit of 5 MiB.]\n"
    );
}

#[test]
fn a_gzip_page_is_unpacked_up_to_the_limit() {
    let packed = |html: String| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut packer, html.as_bytes()).unwrap();
        page(200, "text/html", packer.finish().unwrap()).header("Content-Encoding", "gzip")
    };
    let site = Server::new([])
        .route("/small", packed("<p>Packed.".into()))
        .route("/huge", packed(format!("<p>start<!--{}", " ".repeat(6 << 20))));
    assert_eq!(fetch(&site, "/small").exits(0).stdout, "Packed.\n");
    assert_has(fetch(&site, "/huge").exits(0).stdout, "over the limit of 5 MiB");
}

#[test]
fn encodings_become_utf8() {
    let site = Server::new([])
        .route("/header", page(200, "text/plain; charset=ISO-8859-1", b"caf\xe9 \x80".to_vec()))
        .route("/unsaid", page(200, "text/plain", b"caf\xe9 \x80".to_vec()))
        .route("/wide", page(200, "text/plain", b"\xff\xfe\xe9\0".to_vec()))
        .route("/meta", page(200, "text/html", b"<meta charset='shift_jis'><p>\x93\xfa\x96\x7b".to_vec()));
    assert_eq!(fetch(&site, "/header").stdout, "café €\n");
    assert_eq!(fetch(&site, "/unsaid").stdout, "caf\u{fffd} \u{fffd}\n");
    assert_eq!(fetch(&site, "/wide").stdout, "é\n");
    assert_eq!(fetch(&site, "/meta").stdout, "日本\n");
}

#[test]
fn a_picture_is_sent_only_if_a_model_would_take_it() {
    let gif = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\0;";
    let site = Server::new([])
        .route("/whole", page(200, "application/octet-stream", gif.to_vec()))
        .route("/cut", page(200, "image/gif", gif[..14].to_vec()))
        .route("/drawing", page(200, "image/svg+xml", "<svg/>"));
    let model = Server::new([call("web_fetch", json!({"url": site.origin() + "/whole"})), say("A dot.")]);
    allowed_on_loopback(&Project::new(), &["Look."]).server(&model).run().exits(0);
    assert_has(model.last().text(), "data:image/gif;base64,R0lGODlh");
    assert_has(fetch(&site, "/cut").exits(1).stderr, "damaged or cut short");
    assert_eq!(fetch(&site, "/drawing").exits(0).stdout, "<svg/>\n");
}

#[test]
fn what_cannot_be_read_is_an_error_that_says_why() {
    let site = Server::new([])
        .route("/gone", page(404, "text/html", "<h1>No such page</h1>"))
        .route("/paper", page(200, "application/pdf", "%PDF-1.7"))
        .route("/loop", redirect("loop"))
        .route("/local", redirect("file:///notes.txt"));
    for (path, why) in [
        ("/gone", "HTTP 404\n# No such page"),
        ("/paper", "not text (application/pdf"),
        ("/loop", "limit of 5 redirects"),
        ("/local", "not an http:// or https:// URL"),
    ] {
        assert_has(fetch(&site, path).exits(1).stderr, why);
    }
}

#[test]
fn each_redirect_passes_the_gate_again() {
    let site = Server::new([])
        .route("/a", redirect("/x/../b"))
        .route("/b", page(200, "text/plain", "arrived"))
        .route("/c", redirect("/closed"));
    assert_eq!(fetch(&site, "/a").exits(0).stdout, format!("[Redirected to {}/b]\narrived\n", site.origin()));

    let project = Project::new();
    project.user_script(
        "guard.lua",
        r#"moonlet.on("permit", function(call, proceed)
          return call.args.url:find("/closed$") and "deny" or proceed(call)
        end)"#,
    );
    let output = tool(&project, "web_fetch", json!({"url": site.origin() + "/c"})).run().exits(1);
    assert_has(output.stderr, "Permission denied");
    assert!(site.visits().iter().all(|visit| visit.path != "/closed"));
}

#[test]
fn leave_for_one_host_does_not_follow_a_redirect_to_another() {
    let other = Server::new([]);
    let site = Server::new([]).route("/away", redirect(&format!("http://localhost:{}/", other.port())));
    assert_has(fetch(&site, "/away").exits(4).stderr, "needs approval");
    assert_eq!(other.connections(), 0);
}

#[test]
fn searxng_is_asked_for_json() {
    let results = json!({"results": [
        {"title": "One", "url": "https://example.invalid/1", "content": "First"},
        {"title": "Two", "url": "https://example.invalid/2", "content": null},
    ]});
    let site = Server::new([]).route("/search", page(200, "application/json", results.to_string()));
    let project = Project::new();
    project.user_config(json!({"search_url": site.origin()}));
    let output = tool(&project, "web_search", json!({"query": "a&b é", "count": 1})).run().exits(0);
    assert_eq!(output.stdout, "1. One\nhttps://example.invalid/1\nFirst\n");
    assert_eq!(site.visits()[0].path, "/search?q=a%26b%20%C3%A9&format=json");
}

#[test]
fn brave_gets_the_key_and_its_failures_are_explained() {
    let hit =
        json!({"title": "A &amp; B", "url": "https://example.invalid/", "description": "<b>bold</b> text"});
    let answer = page(200, "application/json", json!({"web": {"results": [hit]}}).to_string());
    let site = Server::new([]).route_with("/res/v1/web/search", move |request| {
        match request.header("x-subscription-token") {
            Some("right-key-1234") => answer.clone(),
            _ => page(401, "text/plain", "no"),
        }
    });
    let project = Project::new();
    let search = || tool(&project, "web_search", json!({"query": "q"}));
    assert_has(search().run().exits(1).stderr, "no search is set up");
    project.user_config(json!({"search_backend": "brave", "search_url": site.origin()}));
    let output = search().env("BRAVE_API_KEY", "right-key-1234").run().exits(0);
    assert_eq!(output.stdout, "1. A & B\nhttps://example.invalid/\nbold text\n");
    assert_has(search().env("BRAVE_API_KEY", "wrong-key-1234").run().exits(1).stderr, "HTTP 401");
}

#[test]
fn it_meets_its_spec() {
    assert_meets_spec("fetch");
}
