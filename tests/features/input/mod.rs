//! Slash commands, `!` and `@`.

use crate::support::repl::*;
use crate::support::*;

#[test]
fn a_path_starts_a_prompt_not_a_command() {
    let server = Server::new([say("It maps names.")]);
    Project::new().run(&server, &["/etc/hosts", "does what?"]).exits(0);
    assert_eq!(server.request(0).last_user(), "/etc/hosts does what?");
}

#[test]
fn mentions_attach_files_and_images_but_not_denied_ones() {
    let (project, server) = (Project::new(), parrot());
    project.write("a b.txt", "alpha").write("hidden.txt", "beta");
    project.write("dot.gif", b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;");
    project.user_script(
        "deny.lua",
        r#"moonlet.on("permit", function(call, proceed)
          return call.args.path == "hidden.txt" and "deny" or proceed(call)
        end)"#,
    );
    let output = project.run(&server, &["See @\"a b.txt\", @dot.gif, @hidden.txt and @nobody."]).exits(0);
    assert_has(output.stderr, "@hidden.txt is not attached");
    let request = server.request(0).text();
    assert_has(&request, "alpha");
    assert_has(&request, "data:image/gif;base64,");
    assert_lacks(&request, "beta");
}

#[test]
fn a_bang_runs_a_command_unasked_and_shares_its_output() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "!touch made; echo $((6*7))0", "420");
    assert_eq!((project.exists("made"), server.count()), (true, 0));
    exchange(&terminal, "well?", "Heard");
    assert_has(server.request(0).text(), "420");
}

#[test]
fn it_meets_its_spec() {
    assert_meets_spec("input");
}
