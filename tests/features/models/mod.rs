//! Choosing a model, presets, keys and costs, against scripted servers.

mod choosing;
mod cost;
mod doctor;
mod families;
mod gateways;
mod key_command;
mod mends;
mod ollama;
mod presets;
mod price;
mod temperature;
mod templates;

use crate::support::*;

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

fn refusal(status: u16, body: Value) -> Reply {
    page(status, "application/json", body.to_string())
}

/// Where a diverted request was going, with which key and for which model.
fn destination(request: &Request) -> String {
    let header = |name| request.header(name).unwrap_or("-");
    format!("{} {} {}", header("x-meant-for"), header("authorization"), request.model())
}
