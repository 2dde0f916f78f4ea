//! Requests that tools make. Every address here is the test's own server.

use super::judged;
use crate::support::approval::attempt;
use crate::support::*;

const NAMED: [&str; 2] = ["--allow", "WebFetch(domain:127.0.0.1)"];

/// A project with a tool that declares one host, and then asks for any URL.
fn setting() -> (Project, Server) {
    let project = Project::new();
    project.user_script(
        "get.lua",
        r#"moonlet.mask("hunter2/hunter2?>>")
        moonlet.tool { name = "get", params = { url = "string" }, readonly = true,
          access = function() return { hosts = "127.0.0.1" } end,
          run = function(args, call)
            local response <close>, why = moonlet.http { url = args.url, call = call }
            return response and response:read("all"), why
          end }"#,
    );
    (project, Server::new([]).route("/page", page(200, "text/plain", "content")))
}

fn get(url: String) -> Reply {
    call("get", json!({ "url": url }))
}

#[test]
fn hosts_ask_or_follow_the_rules() {
    let project = Project::new();
    let (own, below, other) =
        ("WebFetch(domain:a.test)", "WebFetch(domain:x.a.test)", "WebFetch(domain:xa.test)");
    judged(&project, &["--auto"], "ask", &[own]);
    judged(&project, &["--allow", "WebFetch(domain:A.test)"], "allow", &[own]);
    judged(&project, &["--allow", own], "ask", &[below, other]);
    judged(&project, &["--allow", "WebFetch(domain:*.a.test)"], "allow", &[below]);
    judged(&project, &["--yolo", "--deny", own], "deny", &[own, below]);
    judged(&project, &["--yolo", "--deny", own], "allow", &[other]);
}

#[test]
fn a_private_address_needs_a_rule_that_names_it() {
    let (project, site) = setting();
    for flags in [&["--yolo"][..], &["--allow", "get"], &["--allow", "WebFetch(domain:*)"]] {
        assert_has(&attempt(&project, flags, [get(site.origin() + "/page")]).1[0], NAMED[1]);
    }
    assert_eq!(site.connections(), 0);
    assert_eq!(attempt(&project, &NAMED, [get(site.origin() + "/page")]).1, ["content"]);
}

#[test]
fn a_host_that_was_not_declared_is_judged_too() {
    let (project, site) = setting();
    let urls =
        ["localhost", "127.0.0.1@localhost"].map(|host| get(format!("http://{host}:{}/page", site.port())));
    let (_, results) = attempt(&project, &NAMED, urls);
    assert_has(&results[0], "localhost was not approved");
    assert_has(&results[1], "plain host");
    assert_eq!(site.connections(), 0);
}

#[test]
fn a_url_with_a_secret_is_not_sent() {
    let (project, site) = setting();
    let forms = [
        "hunter2/hunter2?>>",
        "hunter2%2Fhunter2%3f%3E%3E",
        "hunter2%252Fhunter2%253F%253E%253E",
        "aHVudGVyMi9odW50ZXIyPz4%2B",
        "xaHVudGVyMi9odW50ZXIyPz4-",
        "68756e746572322f68756e746572323f3e3e",
    ];
    for result in
        attempt(&project, &NAMED, forms.map(|form| get(format!("{}/page?q={form}", site.origin())))).1
    {
        assert_has(result, "holds a secret");
    }
    assert_eq!(site.connections(), 0);
    assert_eq!(
        attempt(&project, &NAMED, [get(site.origin() + "/page?q=%FF0123456789abcdef")]).1,
        ["content"]
    );
}
