//! /export.

use crate::support::*;

const MARKUP: &str = "</pre></title><script>alert('&amp;')</script> ```` 100%s";

fn session() -> (Project, String) {
    let project = Project::new();
    project.write("page", MARKUP);
    let server = Server::new([call("read_file", json!({"path": "page"})), say(MARKUP), say("The summary.")]);
    let id = start_session(&project, &server, &["-y", MARKUP]);
    project.run(&server, &["-c", "/compact"]).exits(0);
    (project, id)
}

#[test]
fn markdown_has_everything_also_what_was_summarised() {
    let (project, id) = session();
    assert_has(project.command(&["/export"]).exits(0).stdout, &format!("session-{id}.md"));
    let markdown = project.read(format!("session-{id}.md"));
    for part in
        ["## User", "### Call: read_file", "### Result: read_file\n\n`````\n", "## Assistant", "The summary."]
    {
        assert_has(&markdown, part);
    }
    assert_eq!(project.command(&["/export", &id[..5], "-"]).exits(0).stdout, markdown);
}

#[test]
fn in_html_all_text_stays_text() {
    let (project, _) = session();
    project.command(&["-c", "/export", "my notes.html"]).exits(0);
    let html = project.read("my notes.html");
    assert_lacks(&html, "<script");
    assert_eq!(html.matches("</title>").count(), 1);
    assert_eq!(html.matches("</pre>").count(), html.matches("<pre>").count());
    assert!(html.matches("&lt;script&gt;alert(&#39;&amp;amp;&#39;)").count() >= 3);
}

#[test]
fn only_an_earlier_export_is_overwritten() {
    let (project, _) = session();
    project.write("README.md", "mine");
    project.command(&["/export", "README.md"]).exits(1);
    assert_eq!(project.read("README.md"), "mine");
    project.command(&["/export", "out.md"]).exits(0);
    project.command(&["/export", "out.md"]).exits(0);
    Project::new().command(&["/export"]).exits(2);
}
