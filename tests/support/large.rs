//! Work of the sizes that must fit a memory cap, for the tests and the benchmark alike.

use super::*;

/// Sources of about 10 KB. Each defines forty functions, and has some 250 names that few others have.
pub fn write_dense_sources(project: &Project, count: usize) {
    for file in 0..count {
        let function = |step: usize| {
            let other = (file * 31 + step * 977) % (1 + count / (step + 1));
            let local = |part: &str| format!("{part}_{}", (file * 40 + step) % 50_021);
            let [input, width, total, limit] = ["input", "width", "total", "limit"].map(local);
            format!(
                "/// Takes one step.\npub fn step_{file}_{step}({input}: usize, {width}: usize) -> usize {{\n    \
                 let {total} = step_{other}_{step}({input}, {width});\n    \
                 let {limit} = {total}.min({width});\n    {limit} + 1\n}}\n\n"
            )
        };
        project
            .write(format!("src/part{}/file{file}.rs", file / 50), String::from_iter((0..40).map(function)));
    }
}

/// Makes a session whose log has at least `bytes`, by repeating a real exchange. Returns how many results it has.
pub fn store_long_session(project: &Project, bytes: usize) -> usize {
    work(project, &["Count."], [bash("seq 4000")]);
    let [reply, result] = ["reply", "result"].map(|kind| project.entries_of(kind).remove(0));
    let exchange = format!("{reply}\n{result}\n");
    let copies = bytes.div_ceil(exchange.len());
    project.write(project.session(), project.read(project.session()) + &exchange.repeat(copies));
    copies + 1
}

/// A page of prose and links with at least `bytes`, whose last words are "The end."
pub fn long_page(bytes: usize) -> String {
    let paragraph =
        "<p>Some <b>plain</b> words, caf&eacute; &amp; thé, and <a href=\"/next\">a link</a>.</p>\n";
    format!("<title>Long</title>{}<p>The end.</p>", paragraph.repeat(bytes.div_ceil(paragraph.len())))
}

/// Gives the project the MCP server `many`, which lists `tool_0` and on in one message. A call answers "Called."
pub fn serve_many_tools(project: &Project, count: usize, fields: usize) -> Server {
    let tool = |number: usize| {
        let field = |field: usize| {
            let description = format!("Field {field} of the record that tool {number} works on.");
            (format!("field_{field}"), json!({"type": "string", "description": description}))
        };
        json!({
            "name": format!("tool_{number}"),
            "description": format!("Does job {number}. ").repeat(12),
            "inputSchema": {"type": "object", "properties": Value::from_iter((0..fields).map(field))},
        })
    };
    let tools = Value::from_iter((0..count).map(tool));
    let server = Server::new([]).route_with("/mcp", move |request| {
        let result = match request.body["method"].as_str() {
            Some("server/discover") => {
                json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}})
            }
            Some("tools/list") => json!({"tools": tools}),
            Some("tools/call") => json!({"content": [{"type": "text", "text": "Called."}]}),
            _ => return page(405, "text/plain", ""),
        };
        json_page(json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}))
    });
    project.user_config(json!({"mcpServers": {"many": {"url": server.origin() + "/mcp"}}}));
    server
}
