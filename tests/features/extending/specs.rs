//! `/spec`.

use crate::support::*;

#[test]
fn each_kind_of_failure_names_its_line_and_the_rest_still_run() {
    let project = Project::new();
    project.write(
        "my.lua",
        r#"test("unequal", function(t) t.equal({ 1, 2 }, { 1, 3 }) end)
        test("missing", function(t) t.has("abc", "x") end)
        test("crashes", function(t) t.nothing() end)
        test("too many replies", function(t) t.run("hi", { "one", "two" }) end)
        test("too few replies", function(t) t.has(t.run("hi").error, "no more replies") end)"#,
    );
    let output = project.command(&["/spec", "my.lua"]).exits(1);
    for part in [
        "my.lua:1: expected [1,3], got [1,2]",
        r#"my.lua:2: expected "x" in "abc""#,
        "my.lua:3: attempt to call",
        "never asked for 1 of its replies",
        "ok   too few replies",
        "1 passed, 4 failed",
    ] {
        assert_has(&output.stdout, part);
    }
    assert!(project.sessions().is_empty());
    assert!(project.files(project.root.join("tmp")).is_empty());
}

#[test]
fn a_file_with_no_test_does_not_pass() {
    let project = Project::new();
    project.write("empty.lua", "").write("broken.lua", "\ntest(");
    assert_has(project.command(&["/spec", "empty.lua"]).exits(1).stdout, "it has no test");
    assert_has(project.command(&["/spec", "broken.lua"]).exits(1).stdout, "broken.lua:2:");
    assert_has(project.command(&["/spec", "gone.lua"]).exits(2).stderr, "gone.lua");
}
