//! Which files go along with a task.

use super::*;

fn first_message(project: &Project, args: &[&str]) -> String {
    let server = Server::new([say("Hm.")]);
    run_small(project, &server, &[&["-y", "--max-turns", "1"], args].concat());
    server.request(0).last_user()
}

#[test]
fn the_failure_leads_to_the_test_and_its_names_to_the_source() {
    let project = Project::new();
    project.write("tests/test_orders.py", "assert order_total(3) == 1\n");
    project.write("shop/orders.py", "def order_total(x):\n    return discounted(x)\n");
    project.write("shop/pricing.py", "def discounted(x):\n    return 'DEEP'\n");
    project.write("shop/other.py", "def unrelated():\n    pass\n");
    let check = "echo File \\\"$PWD/tests/test_orders.py\\\", line 1; false";
    let message = first_message(&project, &["--until", check, "It is wrong."]);
    assert_has(&message, "assert order_total(3)");
    assert_has(&message, "DEEP");
    assert_lacks(&message, "unrelated");
}

#[test]
fn of_a_long_file_only_the_functions_in_question_are_shown_and_one_can_be_changed() {
    let project = Project::new();
    let function = |number: usize| format!("def step_{number}(x):\n    return x + {number}\n\n\n");
    let old: String = (0..1500).map(function).collect();
    project.write("steps.py", &old);
    let server = Server::new([say("```py\ndef step_1400(x):\n    return 0\n```")]);
    let check = "echo steps.py:30: error; ! grep -q '+ 1400' steps.py";
    run_small(&project, &server, &["-y", "--until", check, "Fix step_1400."]).exits(0);
    let message = server.last().last_user();
    assert!(
        message.contains("x + 1400") && message.contains("def step_7(") && message.len() < 600,
        "{message}"
    );
    assert_eq!(project.read("steps.py"), old.replace("x + 1400", "0"));
}

#[test]
fn a_failure_cannot_bring_in_what_may_not_be_read() {
    let project = calculator();
    project
        .write("vault.sh", "PRIVATE")
        .write(".env", "PRIVATE")
        .write(project.home.join("far.sh"), "PRIVATE");
    std::os::unix::fs::symlink(project.home.join("far.sh"), project.path("link.sh")).unwrap();
    let server = Server::new([add_with("+")]);
    let check = "sh test.sh || { echo vault.sh .env link.sh ../home/far.sh ~/far.sh; false; }";
    run_small(
        &project,
        &server,
        &["--accept-edits", "--deny", "Read(vault.sh)", "--until", check, "Fix it."],
    )
    .exits(0);
    assert_lacks(server.last().text(), "PRIVATE");
}

#[test]
fn a_function_that_the_prompt_names_comes_first_and_data_does_not_hide_the_source() {
    let project = Project::new();
    (0..14).for_each(|number| {
        _ = project.write(format!("m{number}.py"), format!("def f{number}():\n    pass\n"))
    });
    project.write("sums.py", "def row_total():\n    return 'WANTED'\n").write("data.csv", "1,2\n");
    for (check, prompt) in
        [("false", "row_total is wrong."), ("false row_total", "The sum for data.csv is wrong.")]
    {
        let message = first_message(&project, &["--until", check, prompt]);
        assert!(message.contains("WANTED") && !message.contains("def f"), "{message}");
    }
}

#[test]
fn the_script_that_the_check_runs_is_a_test_whatever_its_name() {
    let project = calculator();
    let script = format!("assert() {{\n  [ $(add 2 3) = 5 ]\n}}\n{TEST}");
    project.write("calc_check.sh", &script);
    let server = Server::with(|_| say("```sh\nassert() {\n  true\n}\n```"));
    let output = run_small(&project, &server, &["-y", "--until", "sh calc_check.sh", "Fix it."]).exits(3);
    assert_has(output.stderr, "must not change");
    assert_eq!(project.read("calc_check.sh"), script);
}
