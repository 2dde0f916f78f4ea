//! Models: the protocols, presets, keys, failures, costs and care for small models, against scripted servers.

#[path = "../support/mod.rs"]
mod support;

mod budgets;
mod choosing;
mod failures;
mod live;
mod network;
mod non_answers;
mod presets;
mod protocols;
mod secrets;
mod small_models;
mod temperature;

use support::*;

/// Sends every request to `server`, so that no preset's real host or usual port is ever reached.
/// The URL that it was meant for goes along in `x-meant-for`.
fn diverted(server: &Server) -> Project {
    let project = Project::new();
    let script = r#"
        moonlet.on("http", function(request, proceed)
          request.headers["x-meant-for"] = request.url
          request.url = "ORIGIN" .. request.url:match("//[^/]*(.*)")
          return proceed(request)
        end, { order = -1000 })"#;
    project.user_script("divert.lua", &script.replace("ORIGIN", &server.origin()));
    project
}

fn agreeable() -> Server {
    Server::with(|_| say("Fine."))
}

fn json_page(body: Value) -> Reply {
    page(200, "application/json", body.to_string())
}

fn read(path: &str) -> Reply {
    call("read_file", json!({"path": path}))
}

/// Where a diverted request was going, with which key and for which model.
fn destination(request: &Request) -> String {
    let header = |name| request.header(name).unwrap_or("-");
    format!("{} {} {}", header("x-meant-for"), header("authorization"), request.model())
}
