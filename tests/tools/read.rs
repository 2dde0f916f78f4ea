use super::*;

#[track_caller]
fn read(content: impl AsRef<[u8]>) -> String {
    Project::new().write("f", content).tool("read_file", json!({ "path": "f" }))
}

#[test]
fn text_is_numbered_and_shown_the_same_in_any_form() {
    let long = "語🙂".repeat(200);
    let text = format!("{long}\r\n").repeat(120);
    for content in
        [text.replace("\r\n", "\n").into(), format!("\u{feff}{text}").into(), utf16(&text, u16::to_le_bytes)]
    {
        let page =
            Project::new().write("f", content).tool("read_file", json!({ "path": "f", "offset": 119 }));
        assert_eq!(page, format!("119\t{long}\n120\t{long}"));
    }
    assert_eq!(read("\u{feff}port=80\n"), "1\tport=80");
    assert_eq!(read(b"\xFF\xFEo\0k\0"), "1\tok");
    assert_has(read(b"caf\xe9"), "1\tcaf\u{fffd}\n[Not UTF-8");
    assert_has(read(""), "is empty");
}

#[test]
fn binary_gives_its_type_and_size_but_wide_characters_are_text() {
    assert_has(read(b"\x1f\x8b\x08payload"), "gzip data, 10 bytes");
    assert_lacks(read(b"payload\0"), "payload");
    let wide = read("語".repeat(5000));
    assert_has(&wide, "1\t語語語");
    assert_lacks(&wide, "\u{fffd}");
}

#[test]
fn following_the_pages_gives_every_line_once() {
    let project = Project::new();
    let lines: Vec<String> =
        (1..=3000).map(|number| format!("{number}\tthe line that is number {number}")).collect();
    project
        .write("f", lines.iter().map(|line| line.split_once('\t').unwrap().1).collect::<Vec<_>>().join("\n"));
    let server =
        Server::with(|request| match request.results().last().map(|page| page.split_once("offset=")) {
            None => call("read_file", json!({ "path": "f" })),
            Some(Some((_, next))) => {
                call("read_file", json!({ "path": "f", "offset": next.trim_end_matches(".]") }))
            }
            Some(None) => say("Done."),
        });
    project.run(&server, &["Go."]).exits(0);
    let pages: Vec<String> = server.requests()[1..].iter().map(Request::last_result).collect();
    assert_eq!(
        pages.iter().flat_map(|page| page.lines()).filter(|line| !line.starts_with('[')).collect::<Vec<_>>(),
        lines
    );
    assert_has(project.tool("read_file", json!({ "path": "f", "offset": 3001 })), "has 3000 lines");
}

#[test]
fn the_start_of_a_file_far_larger_than_memory_is_read() {
    let project = Project::new();
    project.write("log", "entry\n".repeat(5000));
    // All but the start is a hole, and takes no room on disk.
    std::fs::File::options().write(true).open(project.path("log")).unwrap().set_len(1 << 40).unwrap();
    assert_has(
        project.tool("read_file", json!({ "path": "log", "limit": 10 })),
        "10\tentry\n[Lines 1-10 shown",
    );
}

#[test]
fn a_long_line_is_cut_and_counted_once() {
    let project = Project::new();
    project.write("f", format!("{}\nnext\n", "x".repeat(3 << 20)));
    let pages = project
        .tools([("read_file", json!({ "path": "f" })), ("read_file", json!({ "path": "f", "limit": 1 }))]);
    assert_has(&pages[0], "x… [line cut]\n2\tnext\n");
    assert!(pages[0].len() < 2200 && (20_000..=30_000).contains(&pages[1].len()));
}

fn png(width: u32) -> Vec<u8> {
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR",
        &width.to_be_bytes()[..],
        b"\0\0\0\x01\x08\0\0\0\0crc!\0\0\0\0IENDcrc!",
    ]
    .concat()
}

#[test]
fn only_a_sound_picture_is_sent_as_one() {
    let jpeg = b"\xff\xd8\xff\xe0\0\x04ab\xff\xc0\0\x0b\x08\0\x01\0\x01\x01\x01\x11\0\xff\xd9";
    for (content, images, said) in [
        (png(1), 1, "image/png"),
        (jpeg.into(), 1, "image/jpeg"),
        (b"GIF89a\x01\0\x01\0\0\0\0\0;".into(), 1, "image/gif"),
        (b"RIFF\x12\0\0\0WEBPVP8L\x05\0\0\0\x2f\0\0\0\0\0".into(), 1, "image/webp"),
        (b"nope\n".into(), 0, "1\tnope"),
        (png(1)[..30].into(), 0, "cut short"),
        (jpeg[..20].into(), 0, "cut short"),
        (png(9000), 0, "8000 pixels"),
        ([png(1), vec![0; 4 << 20]].concat(), 0, "over the limit"),
    ] {
        let server = Server::new([call("read_file", json!({ "path": "pic.png" })), say("Done.")]);
        Project::new().write("pic.png", content).run(&server, &["Go."]).exits(0);
        assert_has(server.last().last_result(), said);
        assert_eq!(
            server.last().messages().iter().map(|message| message.images).sum::<usize>(),
            images,
            "{said}"
        );
    }
}

#[test]
fn a_picture_with_any_header_is_judged() {
    let script = r#"local STARTS = {
      { "image/png", "\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR" }, { "image/jpeg", "\xff\xd8\xff" },
      { "image/gif", "GIF89a" }, { "image/webp", "RIFF\0\0\0\0WEBPVP8" },
    }
    local PIECES = { "\0", "\1", "\xff", "\xc0", "\xd9", "L", " ", ";", "IEND" }
    moonlet.command { name = "judge", run = function()
      math.randomseed(1)
      for _ = 1, 4000 do
        local media_type, bytes = table.unpack(STARTS[math.random(#STARTS)])
        for _ = 1, math.random(0, 23) do bytes = bytes .. PIECES[math.random(#PIECES)] end
        local picture, why = moonlet.text.image(bytes)
        assert(why or picture.media_type == media_type)
      end
      return "judged"
    end }"#;
    assert_eq!(
        Project::new().user_script("judge.lua", script).command(&["/judge"]).exits(0).stdout,
        "judged\n"
    );
}

#[test]
fn a_miss_names_what_is_there() {
    let project = Project::new();
    project.write("Shots/at 9\u{202f}AM.txt", "").shell("mkfifo pipe; ln -s loop loop").run().exits(0);
    let paths = ["shots/at 9 AM.txt", "nothing/like.it", "Shots", "pipe", "/dev/zero", "loop"];
    let results = project.tools(paths.map(|path| ("read_file", json!({ "path": path }))));
    let reasons = [
        "\"Shots/at 9\u{202f}AM.txt\" (it has the character U+202F)",
        "does not exist",
        "list_dir",
        "a named pipe",
        "a device",
        "symbolic links",
    ];
    results.iter().zip(reasons).for_each(|(result, reason)| assert_has(result, reason));
    assert_lacks(&results[1], "Did you mean");
}
