//! What a login is told by the server and its authorization server, which may be wrong in any way.

use super::authority::*;
use super::*;

#[test]
fn the_challenge_parser_meets_its_spec() {
    assert_meets_spec("mcp");
}

#[test]
fn metadata_that_is_wrong_is_named_and_no_browser_is_needed() {
    let site = Site::new();
    let at = |path: &str| site.server.origin() + path;
    for (route, keys, cause) in [
        (RESOURCE_PATH, json!(null), "there is no metadata at"),
        (RESOURCE_PATH, json!([]), r#"has no "resource""#),
        (RESOURCE_PATH, json!({"resource": at("/mc")}), "that of another server"),
        (RESOURCE_PATH, json!({"resource": "https://wiki.invalid/mcp"}), "that of another server"),
        (RESOURCE_PATH, json!({"authorization_servers": [null]}), r#"no "authorization_servers""#),
        (
            RESOURCE_PATH,
            json!({"authorization_servers": ["http://auth.invalid"]}),
            "needs a plain https address",
        ),
        (RESOURCE_PATH, json!({"authorization_servers": [at("/none")]}), "/none has no metadata"),
        (RESOURCE_PATH, json!({"padding": "x".repeat(300_000)}), "over the limit of 262144 bytes"),
        (METADATA_PATH, json!({"issuer": "https://auth.invalid"}), "its issuer is https://auth.invalid"),
        (METADATA_PATH, json!({"token_endpoint": "http://auth.invalid/t"}), "needs a plain https address"),
        (
            METADATA_PATH,
            json!({"authorization_endpoint": "file:///authorize?a"}),
            "needs a plain https address",
        ),
        (METADATA_PATH, json!({"code_challenge_methods_supported": ["plain"]}), "PKCE with S256"),
        (METADATA_PATH, json!({"code_challenge_methods_supported": null}), "PKCE with S256"),
        (METADATA_PATH, json!({"registration_endpoint": null}), r#"give its "clientId""#),
        ("/register", json!({"client_id": 7, "error": "closed"}), "did not register moonlet (closed)"),
    ] {
        site.state().changes = [(route, keys)].into();
        assert_has(site.attempt_login(|address| panic!("{cause}: {address}")).exits(1).stderr, cause);
    }
}

#[test]
fn metadata_that_bends_the_rules_works_once_the_user_does_as_advised() {
    let advice = regex::Regex::new(r#"set "authServerMetadataUrl" under "oauth" to (\S+)"#).unwrap();
    for keys in [
        json!({"issuer": "https://auth.invalid", "authorization_response_iss_parameter_supported": false}),
        json!({"code_challenge_methods_supported": null, "authorization_response_iss_parameter_supported": false}),
    ] {
        let site = Site::new();
        site.change(METADATA_PATH, keys);
        let stderr = site.attempt_login(agree).exits(1).stderr;
        site.define(json!({"oauth": {"authServerMetadataUrl": advice.captures(&stderr).unwrap()[1]}}));
        site.attempt_login(|address| drop(visit(&consent(address).replace("iss=", "x=")))).exits(0);
    }
}

#[test]
fn a_token_that_cannot_go_into_a_header_is_refused() {
    let site = Site::new();
    for (keys, cause) in [
        (json!({"access_token": "a\r\nX-Evil: 1"}), r#"no usable "access_token""#),
        (json!("<html>"), r#"no usable "access_token""#),
        (json!({"token_type": "DPoP"}), "DPoP"),
        (json!({"error": "bad_code"}), "gave no token (bad_code)"),
    ] {
        site.change("/token", keys);
        assert_has(site.attempt_login(agree).exits(1).stderr, cause);
    }
    assert!(!site.project.exists(site.project.state_dir.join("secrets.json")));
}

#[test]
fn no_value_of_a_wrong_type_raises_an_error() {
    let of_metadata = "issuer authorization_endpoint token_endpoint registration_endpoint revocation_endpoint \
        scopes_supported code_challenge_methods_supported token_endpoint_auth_methods_supported \
        authorization_response_iss_parameter_supported client_id_metadata_document_supported";
    let site = Site::new();
    for (route, keys) in [
        (RESOURCE_PATH, "resource authorization_servers scopes_supported"),
        (METADATA_PATH, of_metadata),
        ("/register", "client_id client_secret token_endpoint_auth_method error"),
        ("/token", "access_token refresh_token token_type expires_in scope error"),
    ] {
        for key in keys.split(' ') {
            for value in [json!(null), json!(-7), json!([null, {}])] {
                site.state().changes = [(route, json!({key: value}))].into();
                let output = site.attempt_login(agree);
                let is_clear =
                    output.code == 0 || output.code == 1 && output.stderr.contains(r#"MCP server "wiki": "#);
                assert!(is_clear && !output.stderr.contains(".lua"), "{key} = {value}: {output}");
            }
        }
    }
}

#[test]
fn a_redirect_to_metadata_is_followed_but_not_for_ever() {
    let site = Site::with(&[
        ("/moved", |_, _| page(301, "text/plain", "").header("Location", METADATA_PATH)),
        ("/circle", |_, _| page(302, "text/plain", "").header("Location", "circle")),
    ]);
    site.define(json!({"oauth": {"authServerMetadataUrl": site.server.origin() + "/moved"}}));
    site.log_in();
    site.define(json!({"oauth": {"authServerMetadataUrl": site.server.origin() + "/circle"}}));
    assert_has(site.attempt_login(agree).exits(1).stderr, "over the limit of 3 redirects");
}

/// Makes the site pass for `https://wiki.invalid` on the internet. `fickle.invalid` is public when it is looked up,
/// and 127.0.0.1 when it is called. Nothing leaves this machine.
const INTERNET: &str = r#"
local route = moonlet.route
moonlet.route = function(url)
  return url:find("%.invalid") and { addresses = { { ip = "", is_public = true } } } or route(url)
end
moonlet.on("http", function(event, proceed)
  event.url = event.url:gsub("^https://wiki%.invalid", "SITE"):gsub("fickle%.invalid", "127.0.0.1")
  event.headers["x-origin"] = "https://wiki.invalid"
  return proceed(event)
end)"#;

#[test]
fn a_server_on_the_internet_cannot_steer_a_login_to_a_private_address() {
    let (site, private) = (Site::new(), Server::new([]));
    site.project.user_script("internet.lua", &INTERNET.replace("SITE", &site.server.origin()));
    site.define(json!({"url": "https://wiki.invalid/mcp"}));
    let at = |start: &str| format!("{start}:{}", private.port());
    for (route, keys, cause) in [
        (
            RESOURCE_PATH,
            json!({"authorization_servers": [at("http://127.0.0.1")]}),
            "needs a plain https address",
        ),
        (RESOURCE_PATH, json!({"authorization_servers": [at("https://localhost")]}), "is a private address"),
        (
            RESOURCE_PATH,
            json!({"authorization_servers": [at("https://fickle.invalid")]}),
            "not a public address",
        ),
        (METADATA_PATH, json!({"registration_endpoint": at("https://127.0.0.1")}), "is a private address"),
    ] {
        site.state().changes = [(route, keys)].into();
        assert_has(site.mcp(&["login", "wiki"]).exits(1).stderr, cause);
    }
    assert_eq!(private.connections(), 0);
}
