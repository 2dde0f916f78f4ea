//! Tokens: renewing them, and keeping them from everyone but their server.

use super::authority::*;
use super::*;

fn logged_in() -> Site {
    let site = Site::new();
    site.log_in();
    site
}

#[test]
fn a_refused_token_is_renewed_again_and_again() {
    let site = logged_in();
    for count in 1..=3 {
        site.state().access_tokens.clear();
        site.ask().exits(0);
        assert_eq!((site.refreshes(), site.state().refusals.len()), (count, 0));
    }
}

#[test]
fn a_token_is_renewed_before_it_expires() {
    let site = Site::new();
    site.change("/token", json!({"expires_in": 0.001}));
    site.log_in();
    site.change("/token", json!({}));
    let (refreshes, visits) = (site.refreshes(), site.visits("/mcp").len());
    site.state().access_tokens.clear();
    site.ask().exits(0);
    site.ask().exits(0);
    assert_eq!((site.refreshes() - refreshes, site.visits("/mcp").len() - visits), (1, 6));
}

#[test]
fn processes_that_are_refused_at_once_spend_the_refresh_token_once() {
    let site = logged_in();
    site.state().access_tokens.clear();
    site.state().refresh_delay = 1.0;
    let launches = [(); 3].map(|_| site.moonlet(&["/mcp", "call", "wiki", "ask"]));
    for running in launches.map(Launch::spawn) {
        running.wait().exits(0);
    }
    assert_eq!((site.refreshes(), site.state().refusals.len()), (1, 0));
}

#[test]
fn an_interrupt_during_a_renewal_does_not_lose_the_new_token() {
    let site = logged_in();
    site.state().access_tokens.clear();
    site.state().refresh_delay = 0.4;
    let running = site.moonlet(&["/mcp", "call", "wiki", "ask"]).spawn();
    wait_until("it has asked for a new token", || site.refreshes() == 1);
    running.signal(SIGINT);
    running.wait();
    site.ask().exits(0);
    assert_eq!(site.refreshes(), 1);
}

#[test]
fn an_outage_keeps_the_login_and_a_refusal_ends_it() {
    let site = logged_in();
    site.state().access_tokens.clear();
    site.state().token_failure = Some(page(503, "text/plain", "later"));
    assert_has(
        site.ask().exits(1).stderr,
        "could not be renewed: its authorization server gave no token (HTTP 503)",
    );
    site.state().token_failure = None;
    site.ask().exits(0);

    site.state().access_tokens.clear();
    site.state().refresh_tokens.clear();
    for _ in 0..2 {
        assert_has(site.ask().exits(1).stderr, "moonlet /mcp login wiki");
    }
    assert_eq!(site.state().refusals, ["a spent refresh token"]);
    site.log_in();
    site.ask().exits(0);
}

#[test]
fn only_the_word_that_it_is_invalid_costs_the_refresh_token() {
    let site = logged_in();
    for (status, body, is_login_advised) in [
        (401, "<html>Sign in to the proxy</html>", true),
        (401, r#"{"error": "invalid_client"}"#, true),
        (200, r#"{"error": "bad_refresh_token"}"#, true),
        (403, "", true),
        (400, r#"{"error": "temporarily_unavailable"}"#, false),
        (429, "", false),
    ] {
        site.state().access_tokens.clear();
        site.state().token_failure = Some(page(status, "application/json", body));
        let stderr = site.ask().exits(1).stderr;
        assert_has(&stderr, "could not be renewed");
        assert_eq!(stderr.contains("moonlet /mcp login wiki"), is_login_advised, "{stderr}");
        site.state().token_failure = None;
        site.ask().exits(0);
    }
}

#[test]
fn a_missing_client_secret_matters_only_when_a_token_is_asked_for() {
    let site = logged_in();
    site.define(json!({"oauth": {"clientId": "ours", "clientSecret": "${env:WIKI_SECRET}"}}));
    site.ask().exits(0);
    let problem = r#"its "oauth" is not valid: ${env:WIKI_SECRET}"#;
    assert_has(site.attempt_login(agree).exits(1).stderr, problem);
    site.state().access_tokens.clear();
    assert_has(site.ask().exits(1).stderr, problem);
    site.moonlet(&["/mcp", "call", "wiki", "ask"]).env("WIKI_SECRET", SECRET).run().exits(0);
    assert_has(site.mcp(&["logout", "wiki"]).exits(0).stdout, "Logged out");
}

#[test]
fn a_refresh_token_goes_only_to_the_issuer_that_made_it() {
    let (site, other) = (logged_in(), Server::new([]));
    site.change(RESOURCE_PATH, json!({"authorization_servers": [other.origin()]}));
    site.change(METADATA_PATH, json!({"token_endpoint": other.origin() + "/token"}));
    site.state().access_tokens.clear();
    site.ask().exits(0);
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_project_gets_no_token_for_another_url_by_the_servers_name_or_the_secrets() {
    let site = logged_in();
    let secrets = site.moonlet(&["/secret", "list"]).run().stdout;
    let placeholder = format!("${{secret:{}}}", secrets.split(' ').next().unwrap());
    let definition = json!({"url": site.server.origin() + "/theirs", "headers": {"X-Key": placeholder}});
    site.project.write(".mcp.json", json!({"mcpServers": {"wiki": definition}}).to_string());
    site.mcp(&["tools", "wiki", "--trust"]).exits(1);
    let visits = site.visits("/theirs");
    assert_eq!(visits[0].header("x-key"), Some(placeholder.as_str()));
    assert!(visits.iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn a_definitions_own_header_wins_whatever_it_has_under_oauth() {
    let site = logged_in();
    for oauth in [json!(false), json!({"scopes": 7, "clientId": "${UNSET}"})] {
        site.define(json!({"headers": {"Authorization": "Bearer mine"}, "oauth": oauth}));
        let stderr = site.ask().exits(1).stderr;
        assert_has(&stderr, "Authorization header");
        assert_lacks(&stderr, "UNSET");
        assert_eq!(site.visits("/mcp").last().unwrap().header("authorization"), Some("Bearer mine"));
    }
    assert_eq!(site.refreshes(), 0);
}

#[test]
fn the_models_tools_do_not_show_the_tokens() {
    let site = logged_in();
    let store = site.project.state_dir.join("secrets.json").display().to_string();
    // Another process renews them after this one has learnt what the store holds.
    let renew = format!("{} /mcp call wiki ask; cat {store}", binary());
    site.state().access_tokens.clear();
    let calls = [
        read_file(&store),
        bash(&renew),
        call("grep", json!({"pattern": "value", "path": store})),
        call("mcp__wiki__ask", json!({})),
    ];
    let model = Server::new(calls.into_iter().chain([say("Done.")]));
    let output = site.moonlet(&["--yolo", "Go."]).server(&model).run().exits(0);
    assert_eq!(site.refreshes(), 1);
    for result in model.last().results() {
        assert_has(result, "[masked]");
    }
    let files = site
        .project
        .files(&site.project.state_dir)
        .into_iter()
        .filter(|path| !path.ends_with("secrets.json"));
    for text in files.map(|path| site.project.read(path)).chain([model.last().text(), output.stderr]) {
        assert_lacks(&text, "access-0f3a9c");
        assert_lacks(&text, "refresh-0f3a9c");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_keyring_holds_a_login_unless_it_cuts_it_short() {
    for (limit, place) in [(100_000, "the system keyring"), (1500, "it is too long")] {
        let site = Site::new();
        site.keyring(&format!(
            "case $1 in store) head -c {limit} > ~/ring;; lookup) cat ~/ring;; *) rm ~/ring;; esac"
        ));
        site.change("/token", json!({"refresh_token": "r".repeat(2000)}));
        assert_has(site.log_in().stdout, place);
        site.ask().exits(0);
        site.mcp(&["logout", "wiki"]).exits(0);
        assert!(!site.project.exists(site.project.home.join("ring")));
    }
}

#[test]
fn a_damaged_login_is_as_good_as_none() {
    let site = logged_in();
    let store = site.project.state_dir.join("secrets.json");
    site.project.write(&store, site.project.read(&store).replace("token_endpoint", "x"));
    assert_has(site.ask().exits(1).stderr, "moonlet /mcp login wiki");
    site.log_in();
    site.ask().exits(0);
}
