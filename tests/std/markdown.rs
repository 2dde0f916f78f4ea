//! Markdown in a terminal.

use crate::support::*;

#[test]
fn any_split_of_markdown_renders_alike() {
    let project = Project::new();
    project.user_script("fuzz.lua", include_str!("markdown_fuzz.lua"));
    for no_color in ["", "1"] {
        let terminal = project.moonlet(&["-q", "/fuzz"]).env("NO_COLOR", no_color).terminal(24, 80);
        assert_eq!(terminal.wait(), 0, "{}", terminal.text());
        assert_has(terminal.text(), "150 documents");
    }
}
