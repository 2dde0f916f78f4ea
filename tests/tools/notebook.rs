use super::*;

#[test]
fn a_notebook_is_its_cells_and_their_text_output() {
    let cell = |number: usize| {
        json!({ "cell_type": "code", "source": [format!("plot({number})\n"), "show()"], "outputs": [
            { "output_type": "stream", "text": [format!("printed {number}\n")] },
            { "output_type": "display_data", "data": { "image/png": "QUJD".repeat(9000), "text/plain": "<Figure>" } },
            { "output_type": "error", "traceback": ["\u{1b}[31mValueError\u{1b}[0m", "line two"] },
        ] })
    };
    let project = Project::new();
    project.write("a.ipynb", format!("{:#}", json!({ "cells": Vec::from_iter((1..=25).map(cell)) })));
    project.write("broken.ipynb", "<<<<<<< HEAD\n{");
    let results = project.tools([
        ("read_file", json!({ "path": "a.ipynb" })),
        ("write_file", json!({ "path": "a.ipynb", "content": "{}" })),
        ("edit_file", replacing("a.ipynb", "plot(7)", "plot(70)")),
        ("read_file", json!({ "path": "broken.ipynb" })),
    ]);
    for part in ["[Cell 25: code]", "plot(25)", "printed 25", "\tValueError\n", "line two"] {
        assert_has(&results[0], part);
    }
    assert_eq!(results[0].matches("[A picture (image/png) is not shown.]").count(), 25);
    assert_lacks(&results[0], "QUJD");
    assert_has(&results[1], "edit_file");
    assert_has(project.read("a.ipynb"), "plot(70)");
    assert_eq!(results[3], "1\t<<<<<<< HEAD\n2\t{");
}
