//! Literal text, the choice of tools, schemas, events and messages.

use std::cell::RefCell;
use std::rc::Rc;

use moonlet::{Error, Event, Message, Status, Tool};

use crate::support::*;
use crate::{builder, isolated};

#[test]
fn a_literal_text_is_only_text() {
    isolated(|| {
        std::fs::write("private.txt", "high water").unwrap();
        let server = Server::with(|_| say("Noted."));
        let mut agent = builder(&server).build().unwrap();
        for text in ["!touch made", "/new", "/nonsense", "See @private.txt", "a\0b"] {
            assert_eq!(agent.run_literal(text).unwrap().text, "Noted.");
            assert_eq!(server.last().last_user(), text);
        }
        assert!(!std::fs::exists("made").unwrap());
        agent.run("See @private.txt").unwrap();
        assert_has(server.last().last_user(), "high water");
    });
}

#[test]
fn the_host_chooses_the_tools() {
    isolated(|| {
        let server = Server::with(|_| say("Done."));
        let build = |tools: Value| {
            let own = Tool::new("clock", "The time.", json!({}), |_| Ok("noon".into()));
            builder(&server).tool(own).set("tools", tools).build()
        };
        for (choice, offered) in [
            (json!(["clock", "Read"]), &["read_file", "clock"][..]),
            (json!(["none"]), &[]),
            (json!([]), &[]),
        ] {
            let mut agent = build(choice).unwrap();
            for prompt in ["Hi.", "/new", "Hi."] {
                agent.run(prompt).unwrap();
                assert_eq!(server.last().tools(), offered);
            }
        }
        assert!(
            matches!(build(json!(["clokc"])), Err(Error::Usage(message)) if message.contains("\"clock\""))
        );
    });
}

#[test]
fn a_schema_holds_for_its_own_run_alone() {
    isolated(|| {
        let schema = json!({"type": "array", "items": {"type": "integer"}});
        let server =
            Server::new([say(r#"["one"]"#), say("```json\n[18446744073709551615]\n```"), say("Prose.")]);
        let mut agent = builder(&server).build().unwrap();
        let outcome = agent.run_with_schema("/count", &schema).unwrap();
        assert_eq!((outcome.value, outcome.turns), (Some(json!([u64::MAX])), 2));
        assert_has(server.request(0).last_user(), r#""integer""#);
        let outcome = agent.run("More.").unwrap();
        assert_eq!((outcome.text.as_str(), outcome.value), ("Prose.", None));

        server.push((0..4).map(|attempt| say(format!("No {attempt}."))));
        let unfit = agent.run_with_schema("Count.", &schema);
        assert!(matches!(&unfit, Err(Error::Failed(message)) if message.contains("4 attempts")), "{unfit:?}");
        for bad in [json!([]), json!(null), json!(false), json!({"$ref": "other.json"})] {
            assert!(matches!(agent.run_with_schema("Count.", &bad), Err(Error::Usage(_))), "{bad}");
        }

        server.push([say("No.")]);
        let cut =
            builder(&server).set("max_turns", 1).build().unwrap().run_with_schema("Count.", &schema).unwrap();
        assert_eq!((cut.status, cut.value), (Status::Limit, None));
    });
}

#[test]
fn requests_replies_and_progress_are_events() {
    isolated(|| {
        let waiting = bash("echo early; until [ -e seen ]; do sleep 0.05; done");
        let server = Server::new([waiting.usage(10, 0, 2), say("Done.").usage(20, 0, 3)]);
        let seen = Rc::new(RefCell::new(Vec::new()));
        let record = Rc::clone(&seen);
        let on_event = move |event| match event {
            Event::Request { model, .. } => record.borrow_mut().push(model),
            Event::Reply { text, input_tokens, output_tokens, .. } => {
                record.borrow_mut().push(format!("{input_tokens} {output_tokens} {text}"));
            }
            Event::Progress { text, .. } => {
                record.borrow_mut().push(text);
                std::fs::write("seen", "").unwrap();
            }
            _ => {}
        };
        builder(&server).set("yolo", true).on_event(on_event).build().unwrap().run("Go.").unwrap();
        assert_eq!(*seen.borrow(), ["mock", "10 2 ", "early\n", "mock", "20 3 Done."]);
    });
}

#[test]
fn the_messages_are_the_conversation_also_after_a_resume() {
    isolated(|| {
        let server =
            Server::new([say("Looking.").bash("echo one").id("a"), bash("false").id("b"), say("Done.")]);
        let mut agent = builder(&server).set("yolo", true).build().unwrap();
        assert_eq!(agent.messages().unwrap(), []);
        let id = agent.run("Go.").unwrap().session_id;
        agent.run("!true").unwrap();
        let messages = agent.messages().unwrap();
        let brief = messages.iter().map(|message| match message {
            Message::User { text, source, .. } => source.clone().unwrap_or(text.clone()),
            Message::Assistant { text, .. } => format!("said {text}"),
            Message::Call { id, name, args, .. } => format!("{id}: {name} {}", args["command"]),
            Message::Result { id, text, is_error, .. } => {
                format!("{id}: {is_error} {}", text.contains("one"))
            }
            other => panic!("{other:?}"),
        });
        assert_eq!(
            brief.collect::<Vec<_>>().join("|"),
            r#"Go.|said Looking.|a: bash "echo one"|a: false true|b: bash "false"|b: true false|said Done.|shell"#
        );
        drop(agent);
        assert_eq!(builder(&server).set("resume", id).build().unwrap().messages().unwrap(), messages);
    });
}
