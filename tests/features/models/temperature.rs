use crate::support::*;

fn sent(server: &Server) -> Vec<Value> {
    server.requests().iter().map(|request| request.body["temperature"].clone()).collect()
}

#[test]
fn a_temperature_goes_only_where_it_was_set_and_is_taken() {
    for (args, expected) in [
        (&[][..], Value::Null),
        (&["--temperature", "0.4"], json!(0.4)),
        (&["--temperature", "0.4", "-m", "claude-sonnet-5-6", "--api", "messages"], Value::Null),
        (&["--temperature", "0.4", "-m", "openai/gpt-7"], Value::Null),
    ] {
        let server = agreeable();
        Project::new().moonlet(&[]).server(&server).args(args).args(&["Go."]).run().exits(0);
        assert_eq!(sent(&server), [expected]);
    }
}

#[test]
fn a_refused_temperature_is_dropped_for_good() {
    let server =
        Server::new([error(400, "Unsupported parameter: 'temperature'"), read_file("a"), say("Fine.")]);
    let output = Project::new().run(&server, &["--temperature", "0.4", "Go."]).exits(0);
    assert_has(output.stderr, "does not take that temperature");
    assert_eq!(sent(&server), [json!(0.4), Value::Null, Value::Null]);
}
