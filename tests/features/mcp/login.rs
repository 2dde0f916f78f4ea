//! Logging in and out, with a terminal and without.

use super::authority::*;
use super::*;
use crate::support::repl::{CTRL_C, exchange, ready, wait_for_prompt, written};

const ADVICE: &str = "it needs a login: run `moonlet /mcp login wiki`";

fn repl(site: &Site, model: &Server) -> Terminal {
    ready(site.moonlet(&["--yolo"]).server(model).terminal(40, 100))
}

/// Waits for the address of the login with this number, counting from 0.
fn address_on(terminal: &Terminal, index: usize) -> String {
    terminal.wait_until("it asks for a paste", |terminal| {
        terminal.text().matches("If the browser is on another machine").count() > index
    });
    addresses(&written(terminal)).remove(index)
}

fn answer(terminal: &Terminal, question: &str, keys: &str) {
    terminal.wait_for(question);
    terminal.wait_until("it takes an answer", |terminal| terminal.screen().contains("[y] yes"));
    terminal.send(keys);
}

fn ask_wiki() -> Reply {
    call("mcp__wiki__ask", json!({}))
}

#[test]
fn a_login_from_a_shell_serves_later_runs() {
    let site = Site::new();
    assert_has(site.ask().exits(1).stderr, ADVICE);
    assert_has(site.mcp(&[]).stdout, "wiki (config.json): not started, needs a login\n");
    assert_has(site.log_in().stdout, r#"Logged in to "wiki"."#);
    assert_has(site.mcp(&[]).stdout, "not started, 1 tools, logged in\n");
    assert_eq!(site.ask().exits(0).stdout, "hello, Bearer [masked]\n");
    assert_eq!((site.scopes(), site.refreshes(), site.state().refusals.len()), (vec!["read".into()], 0, 0));
}

#[test]
fn a_logout_takes_the_tokens_and_the_cached_lists_of_every_workspace() {
    let site = Site::new();
    site.log_in();
    site.project.write("other/a.txt", "");
    site.mcp(&["tools", "wiki", "--dir", "other"]).exits(0);
    let lists = || site.project.files(site.project.state_dir.join("mcp")).len();
    assert_eq!(lists(), 2);
    assert_has(site.mcp(&["logout", "wiki"]).exits(0).stdout, "Logged out");
    assert_eq!((lists(), site.state().refresh_tokens.len()), (0, 0));
    assert_lacks(site.project.read(site.project.state_dir.join("secrets.json")), "access");
    assert_has(site.mcp(&[]).stdout, "wiki (config.json): not started\n");
    assert_has(site.ask().exits(1).stderr, ADVICE);
    assert_has(site.mcp(&["logout", "wiki"]).exits(0).stdout, "not logged in");
}

#[test]
fn a_running_moonlet_follows_a_login_and_a_logout_in_another() {
    let (site, model) = (Site::new(), Server::new([]));
    let terminal = repl(&site, &model);
    terminal.line("/mcp tools wiki");
    answer(&terminal, "Log in now?", "n\r");
    wait_for_prompt(&terminal, ">");
    site.log_in();
    exchange(&terminal, "/mcp call wiki ask", "hello, Bearer");
    site.mcp(&["logout", "wiki"]).exits(0);
    let before = site.visits("/mcp").len();
    terminal.line("/mcp call wiki ask");
    wait_until("it has called", || site.visits("/mcp").len() > before);
    assert_eq!(site.visits("/mcp")[before].header("authorization"), None);
}

#[test]
fn with_no_terminal_the_run_and_the_other_servers_go_on() {
    let site = Site::new();
    let servers =
        json!({"wiki": {"url": site.server.origin() + "/mcp"}, "fake": fake(&site.project, "plain")});
    site.project.user_config(json!({"mcpServers": servers}));
    let (output, results) = attempt(&site.project, &["--yolo"], [ask_wiki(), call_echo()]);
    output.exits(0);
    assert_has(&results[0], ADVICE);
    assert_eq!((results[1].as_str(), site.visits(RESOURCE_PATH).len()), (ECHOED, 0));
}

#[test]
fn over_ssh_the_address_is_pasted_and_no_browser_opens() {
    let site = Site::new();
    let launch =
        site.moonlet(&["/mcp", "login", "wiki"]).env("DISPLAY", ":77").env("SSH_CONNECTION", "a 1 b 22");
    let terminal = launch.terminal(24, 80);
    let back = consent(&address_on(&terminal, 0));
    terminal.send(format!("\x1b[200~{}\x1b[201~\r", back.replace("state=", "state=x")));
    terminal.wait_for("That is not the answer to this login.");
    terminal.send(format!("\x1b[200~ {back} \x1b[201~\r"));
    assert_eq!((terminal.wait(), terminal.is_raw(), site.project.exists("opened")), (0, false, false));
    site.ask().exits(0);
}

#[test]
fn the_browser_gets_the_address_as_one_word_and_outlives_moonlet() {
    let site = Site::new();
    site.project.stand_in(
        "browser",
        r#"printf '%s\n' "$@" > words; echo $$ > pid; until [ -e go ] || [ ! -e pid ]; do sleep 0.02; done"#,
    );
    let running = site.moonlet(&["/mcp", "login", "wiki"]).env("BROWSER", "browser --new %s:other").spawn();
    let pid = site.project.wait_for_pid("pid");
    let words = lines_of(&site.project, "words");
    agree(&words[1]);
    assert_eq!(words, ["--new", &addresses(&running.wait().exits(0).stderr)[0]]);
    assert!(is_alive(pid) || !installed("setsid"));
    site.project.write("go", "");
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_desktop_the_browser_opens_and_its_redirect_ends_the_question() {
    let site = Site::new();
    let terminal = site.moonlet(&["/mcp", "login", "wiki"]).env("DISPLAY", ":77").terminal(24, 80);
    let address = address_on(&terminal, 0);
    wait_until("the browser has opened", || lines_of(&site.project, "opened") == [address.as_str()]);
    agree(&address);
    assert_eq!((terminal.wait(), terminal.is_raw()), (0, false));
}

#[test]
fn an_answer_with_a_wrong_state_is_turned_away_and_the_wait_goes_on() {
    let site = Site::new();
    let output = site.attempt_login(|address| {
        let back = consent(address);
        let (stateless, _) = back.split_once("&state").unwrap();
        let port: u16 = back.split([':', '/']).nth(4).unwrap().parse().unwrap();
        let _idle: Vec<_> =
            (0..20).map(|_| std::net::TcpStream::connect(("127.0.0.1", port)).unwrap()).collect();
        for wrong in [stateless, &format!("{back}0"), &format!("{stateless}&error=access_denied&state=")] {
            assert_has(visit(wrong), "400 Bad Request");
        }
        assert!(site.visits("/token").is_empty());
        assert_has(visit(&back), "200 OK");
    });
    output.exits(0);
}

#[test]
fn an_answer_that_is_no_consent_ends_the_login_with_no_token() {
    for (from, to, cause) in [
        (
            "code=",
            "error=access_denied&error_description=Not+%1b[2Jtoday&x=",
            "refused (access_denied: Not [2Jtoday)",
        ),
        ("code=", "x=", "the answer has no code"),
        ("/auth&", "/auth/&error=lies&", "/auth/, and not from"),
        ("iss=", "x=", "from an unnamed issuer"),
    ] {
        let site = Site::new();
        let output = site.attempt_login(|address| drop(visit(&consent(address).replace(from, to)))).exits(1);
        assert_has(&output.stderr, cause);
        assert_lacks(&output.stderr, "lies");
        assert!(site.visits("/token").is_empty());
    }
}

#[test]
fn the_wait_for_the_browser_ends() {
    let site = Site::new();
    site.project.user_script(
        "hasty.lua",
        r#"local make = moonlet.channel
        function moonlet.channel()
          local channel = make()
          local receive = channel.receive
          function channel:receive(seconds) return receive(self, seconds == 300 and 0.1 or seconds) end
          return channel
        end"#,
    );
    assert_has(site.mcp(&["login", "wiki"]).exits(1).stderr, "no answer came from the browser within 300 s");
}

#[test]
fn the_wait_for_the_browser_can_be_interrupted() {
    let site = Site::new();
    let running = site.moonlet(&["/mcp", "login", "wiki"]).spawn();
    running.wait_for("/authorize?");
    running.signal(SIGINT);
    running.wait().exits(130);

    let model = Server::new([]);
    let terminal = repl(&site, &model);
    terminal.line("/mcp login wiki");
    let back = consent(&address_on(&terminal, 0));
    terminal.send(CTRL_C);
    wait_for_prompt(&terminal, ">");
    assert!(std::net::TcpStream::connect(back.split('/').nth(2).unwrap()).is_err());
    exchange(&terminal, "/mcp", "not started, needs a login");
}

#[test]
fn the_repl_offers_a_login_and_a_wider_one_and_the_users_time_is_not_the_servers() {
    let (site, model) = (Site::new(), Server::new([ask_wiki(), say("Done now.")]));
    site.state().call_scope = "write";
    site.define(json!({"timeout": 2, "startup_timeout": 2}));
    let terminal = repl(&site, &model);
    terminal.line("Go.");
    for (index, need) in
        ["needs a login. Log in now?", "needs a wider login (write). Log in now?"].iter().enumerate()
    {
        answer(&terminal, need, "y\r");
        let address = address_on(&terminal, index);
        std::thread::sleep(std::time::Duration::from_millis(2100));
        agree(&address);
    }
    terminal.wait_for("Done now.");
    assert_eq!(model.last().last_result(), "hello, Bearer [masked]");
    assert_eq!(site.scopes(), ["read", "read write"]);
}

#[test]
fn calls_that_are_refused_at_once_share_one_question() {
    let (site, model) = (Site::new(), Server::new([]));
    site.project.user_script(
        "both.lua",
        r#"moonlet.command { name = "both", run = function(_, agent)
          local function ask() return agent:call("mcp__wiki__ask", {}).text end
          local one, other = moonlet.spawn(ask), moonlet.spawn(ask)
          return one:wait() .. " and " .. other:wait()
        end }"#,
    );
    let terminal = repl(&site, &model);
    terminal.line("/both");
    answer(&terminal, "Log in now?", "y\r");
    agree(&address_on(&terminal, 0));
    terminal.wait_for("[masked] and hello");
    assert_eq!(site.scopes(), ["read"]);
}

#[test]
fn a_no_is_not_asked_again() {
    let (site, model) = (Site::new(), Server::new([ask_wiki(), ask_wiki(), say("Done now.")]));
    let terminal = repl(&site, &model);
    terminal.line("Go.");
    answer(&terminal, "Log in now?", "n\r");
    terminal.wait_for("Done now.");
    assert_has(model.last().last_result(), ADVICE);
}

#[test]
fn a_wider_scope_is_remembered_for_the_next_login_and_is_not_asked_for_in_a_circle() {
    let site = Site::new();
    site.log_in();
    site.state().call_scope = "write";
    assert_has(site.ask().exits(1).stderr, "needs a wider login (write): run `moonlet /mcp login wiki`");
    assert_has(site.mcp(&[]).stdout, "needs a wider login (write)");
    site.state().withholds_scope = true;
    site.log_in();
    let terminal = site.moonlet(&["/mcp", "call", "wiki", "ask"]).terminal(24, 80);
    assert_eq!(terminal.wait(), 1);
    site.state().withholds_scope = false;
    site.log_in();
    site.ask().exits(0);
    assert_eq!(site.scopes(), ["read", "read write", "read write"]);
}

#[test]
fn a_wider_login_keeps_the_scopes_that_were_given_by_default() {
    let site = Site::new();
    site.change(RESOURCE_PATH, json!({"scopes_supported": null}));
    site.log_in();
    site.state().call_scope = "write";
    site.ask().exits(1);
    site.log_in();
    assert_eq!(site.scopes(), ["", "read write"]);
}

#[test]
fn a_scope_that_was_denied_is_not_asked_for_by_the_next_login() {
    let site = Site::new();
    site.log_in();
    site.state().call_scope = "admin";
    site.ask().exits(1);
    site.attempt_login(|address| drop(visit(&consent(address).replace("code=", "error=invalid_scope&x="))))
        .exits(1);
    site.log_in();
    assert_eq!(site.scopes(), ["read", "read admin", "read"]);
}

#[test]
fn a_server_that_guards_only_its_calls_can_be_logged_in_to_after_it_has_started_again() {
    let site = Site::with(&[("/mcp", |state, request| {
        let result = json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "tools": [{"name": "ask"}]});
        match request.body["method"].as_str() {
            Some("tools/call") => state.mcp(request),
            _ => json_page(json!({"id": request.body["id"], "result": result})),
        }
    })]);
    assert_has(site.ask().exits(1).stderr, ADVICE);
    site.mcp(&["restart", "wiki"]).exits(0);
    assert_lacks(site.mcp(&[]).stdout, "needs a login");
    site.log_in();
    site.ask().exits(0);
}

#[test]
fn a_refusal_that_names_no_metadata_may_be_for_a_wrong_key() {
    let hint = r#"if it takes a key instead, check its "headers""#;
    assert_lacks(Site::new().ask().exits(1).stderr, hint);
    let site = Site::with(&[("/mcp", |_, _| page(401, "text/plain", "bad key"))]);
    assert_has(site.ask().exits(1).stderr, hint);
}

#[test]
fn the_challenge_may_be_in_any_of_several_headers() {
    let site = Site::with(&[("/mcp", |state, request| {
        state.mcp(request).header("WWW-Authenticate", "Basic realm=x")
    })]);
    site.log_in();
}

#[test]
fn over_ssh_with_no_terminal_it_says_how_to_get_one() {
    let site = Site::new();
    let running = site.moonlet(&["/mcp", "login", "wiki"]).env("SSH_CONNECTION", "a 1 b 22").spawn();
    running.wait_for("`ssh -t`");
    agree(&addresses(&running.stderr())[0]);
    running.wait().exits(0);
}

#[test]
fn a_registered_client_has_its_own_id_secret_port_and_scopes() {
    let site = Site::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    site.moonlet(&["/secret", "set", "wiki", SECRET]).run().exits(0);
    let oauth = json!({"clientId": "ours", "clientSecret": "${secret:wiki}", "callbackPort": port, "scopes": "write read"});
    site.define(json!({"oauth": oauth}));
    assert_has(site.attempt_login(agree).exits(1).stderr, r#"change "callbackPort""#);
    drop(taken);
    site.log_in();
    assert_eq!(
        fields(&site.visits("/authorize")[0].path)["redirect_uri"],
        format!("http://localhost:{port}/callback")
    );
    site.state().access_tokens.clear();
    site.ask().exits(0);
    assert_eq!((site.scopes(), site.visits("/register").len()), (vec!["write read".into()], 0));

    site.change(METADATA_PATH, json!({"issuer": site.server.origin() + "/auth/"}));
    assert_has(site.attempt_login(agree).exits(1).stderr, r#"but your "clientId" was for"#);
}

#[test]
fn client_credentials_need_no_user() {
    let site = Site::new();
    site.change("/token", json!({"refresh_token": null}));
    site.define(
        json!({"oauth": {"clientId": "ours", "clientSecret": SECRET, "grantType": "client_credentials"}}),
    );
    site.ask().exits(0);
    site.state().access_tokens.clear();
    site.ask().exits(0);
    assert_eq!((site.visits("/token").len(), site.visits("/authorize").len()), (2, 0));

    site.state().access_tokens.clear();
    site.change("/token", json!({"refresh_token": null, "access_token": "never-accepted"}));
    assert_has(site.ask().exits(1).stderr, "HTTP 401");
    assert_eq!(site.visits("/token").len(), 4);
}

#[test]
fn what_cannot_have_a_login_says_why() {
    let site = Site::new();
    for (keys, cause) in [
        (json!({"headers": {"authorization": "Bearer mine"}}), "an Authorization header of its own"),
        (json!({"url": "http://wiki.invalid/mcp"}), "that is https"),
        (json!({"oauth": {"callbackPort": "eighty"}}), "callbackPort"),
        (json!({"oauth": {"grantType": "client_credentials"}}), r#"needs a "clientId" and a "clientSecret""#),
        (json!({"url": site.server.origin() + "/none"}), "neither asks for a login nor offers one"),
        (json!({"disabled": true}), "it is disabled"),
    ] {
        site.define(keys);
        assert_has(site.mcp(&["login", "wiki"]).exits(1).stderr, cause);
    }
    site.define(json!({"oauth": {"client_id": "ours", "scopes": "read"}}));
    assert_has(site.mcp(&[]).stdout, "keys that moonlet does not use: oauth.client_id\n");
    assert_has(mcp(&plain_project(), &["login", "fake"]).exits(1).stderr, "it is a program");
}
