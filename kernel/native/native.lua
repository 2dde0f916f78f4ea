---@meta native
-- What the Rust files in this folder give the runtime. Only the type check reads this, and
-- `tests/house/native_stub.rs` holds its names to the Rust.
--
-- A failure is `nil, message`. A call that may block gives a promise, for `tasks.await`; its description says what
-- the promise then gives. Paths are absolute.

---@class native
---@field version string moonlet's
---@field os string such as "linux" or "macos"
---@field owns_process boolean false when embedded; `runtime/init.lua` sets it
---@field core_tools string the core tools' declarations, as JSON
---@field interrupted_text string the result of a call that was cut short
---@field null userdata JSON's null
---@field array_metatable table marks a table as a JSON list, even when it is empty
local native = {}

-- promises.rs

---A call that is under way on a worker thread.
---@class native.Promise
local Promise = {}

---The number by which `native.wait` reports on it.
---@return integer
function Promise:id() end

---Says that nobody waits for it any more, which stops the call if it can be stopped.
function Promise:abandon() end

---Blocks until a promise reports, a signal comes or the time is up.
---@param seconds? number without it, no limit
---@return "done"|"progress"|"signal"|nil kind
---@return integer|string subject the promise's id, or the signal's name
---@return any ... the promise's results, its progress text, or the signal's exit code
function native.wait(seconds) end

---Seconds since the start, on a clock that never goes back.
---@return number
function native.clock() end

---Seconds since 1970.
---@return number
function native.now() end

---Sets the time from which the guard stops a task that never waits.
---@param time? number on `native.clock`
function native.set_alarm(time) end

---Makes the calling coroutine yield when it keeps the thread past an interrupt or the alarm.
---@param preempted table gets `at`, the place where that happened
function native.guard(preempted) end

---The `file:line` of each running Lua function, from the innermost out.
---@return string[]
function native.stack() end

---The `file:line` at which a function begins.
---@param fn function
---@return string
function native.definition_of(fn) end

-- bundle.rs

---Every file below a folder of the bundle, relative to it and sorted.
---@param folder string
---@return string[]
function native.bundled_names(folder) end

---A bundled file's text.
---@param name string
---@return string?
function native.bundled_text(name) end

---A bundled script, ready to run.
---@param name string
---@param globals? table
---@return function?
function native.bundled_chunk(name, globals) end

-- core_tools.rs

---@class native.ToolCall
---@field args table
---@field workspace string
---@field outputs string the folder for outputs that are too long
---@field output_limit integer
---@field hidden? string[] absolute globs to leave out
---@field encoding? string that of files which are not UTF-8
---@field stamps table<string, string> by path: what the agent has seen of the files that the call names

---Runs a file tool. The promise gives its result, the new stamps by path, and the path of a picture to attach.
---@param name string
---@param call native.ToolCall
---@return native.Promise
function native.run_tool(name, call) end

---Plans a writer's change without making it. The promise gives its `details`, or fails as the tool would.
---@param name string
---@param call native.ToolCall
---@return native.Promise
function native.preview_tool(name, call) end

---Whether the file tools can work in the encoding that has this label.
---@param label string
---@return true?, string?
function native.check_encoding(label) end

---The `process` event that starts a shell for a command.
---@param args { command: string }
---@param workspace string
---@return moonlet.ProcessOptions
function native.bash_process(args, workspace) end

---Follows a shell to its end. The promise reports its output as progress, and gives the tool's result.
---@param child native.Child
---@param output native.Source
---@param call native.ToolCall
---@return native.Promise
---@return fun(): string? printed_so_far for once the promise is abandoned; it blocks for up to a second
function native.collect_bash(child, output, call) end

---Saves a long text in a file, and gives its head and tail with that file's path.
---@param folder string
---@param text string
---@param limit integer
---@return string
function native.spill(folder, text, limit) end

-- files.rs

---The user's home folder.
---@return string?
function native.home() end

---The process's working directory.
---@return string?, string?
function native.current_dir() end

---The process's environment variables.
---@return table<string, string>
function native.environment() end

---An absolute path with no `~`, `.`, `..` or link in it. The file need not exist.
---@param base string
---@param path string
---@return string
function native.resolve(base, path) end

---Reads a regular file, or a part of it.
---@param path string
---@param offset? integer
---@param limit? integer
---@return string?, string?
function native.read(path, offset, limit) end

---Replaces a file atomically, or appends to it. Missing folders are made.
---@param path string
---@param bytes string
---@param options { append?: boolean, sync?: boolean, private?: boolean, mode?: integer }
---@return true?, string?
function native.write(path, bytes, options) end

---Holds a file against other changes while it is read and replaced with what `change` returns, if anything.
---@param path string
---@param change fun(old: string?): string?
---@param options { private?: boolean, mode?: integer }
---@return true?, string?
function native.update(path, change, options) end

---Gives `to` the content of a regular file, as `write` would.
---@param from string
---@param to string
---@param options { private?: boolean, mode?: integer }
---@return true?, string?
function native.copy(from, to, options) end

---The SHA-256 of a regular file, in hex.
---@param path string
---@return string?, string?
function native.hash_file(path) end

---A lock between processes, held until it is closed or collected.
---@class native.Lock
local Lock = {}

---Lets go of it.
function Lock:close() end

---Tries once to lock a file, which it creates. Gives nil and no message if another holds it.
---@param path string
---@return native.Lock?, string?
function native.try_lock(path) end

---Describes what a path leads to.
---@param path string
---@return moonlet.Stat?, string?
function native.stat(path) end

---Describes a path without following a link at its end.
---@param path string
---@return moonlet.Stat?, string?
function native.stat_link(path) end

---Makes a link at `path`.
---@param path string
---@param target string
---@param is_hard? boolean
---@return true?, string?
function native.link(path, target, is_hard) end

---The names in a folder, sorted.
---@param path string
---@param marks_folders? boolean ends their names with a slash
---@return string[]?, string?
function native.list(path, marks_folders) end

---Makes a folder, and those above it.
---@param path string
---@param private? boolean
---@return true?, string?
function native.mkdir(path, private) end

---Removes a file, a link or a folder.
---@param path string
---@param recursive? boolean
---@return true?, string?
function native.remove(path, recursive) end

---Walks a tree as git sees it. The promise gives the files, and whether there are more.
---@param root string
---@param options moonlet.WalkOptions
---@return native.Promise
function native.walk(root, options) end

-- json.rs

---Writes JSON. Raises for a value that JSON can't hold.
---@param value any
---@param pretty? boolean
---@return string
function native.json_encode(value, pretty) end

---Reads JSON.
---@param text string
---@param lenient? boolean allows comments, trailing commas and a byte order mark
---@return any, string?
function native.json_decode(text, lenient) end

---The first key that an object has twice.
---@param text string valid lenient JSON
---@return string? key
---@return integer? line
function native.json_repeated_key(text) end

---Checks a value against a JSON Schema.
---@param schema table
---@param value any
---@return true?, string?
function native.schema_check(schema, value) end

---Mends plain slips in a value, such as "20" for 20, and then checks it.
---@param schema table
---@param value any
---@return any mended
---@return string? problem
function native.schema_fit(schema, value) end

---The first part of a schema that the check can't enforce.
---@param schema table
---@return string?
function native.schema_unsupported(schema) end

---What a schema expects, on one line.
---@param schema table
---@return string
function native.schema_shape(schema) end

-- log/handle.rs

---A session: its history in memory, kept in step with its file.
---@class native.Log
local Log = {}

---Adds an entry to the history, with secrets masked, and queues its line.
---@param entry table
---@return integer? seq
---@return string? problem
function Log:append(entry) end

---Writes the queued lines.
---@param sync? boolean makes them survive a power cut
---@return true?, string?
function Log:flush(sync) end

---Lets go of the file. The history stays.
function Log:close() end

---What the loop does next.
---@return "ask"|"run"|"stop" step
---@return { id: string, name: string, args: table, error?: string }[] calls only for "run"
function Log:next() end

---Whether the system prompt has been written.
---@return boolean
function Log:has_prompt() end

---The system prompt and the tool list.
---@param is_brief? boolean gives sizes in place of content
---@return moonlet.Prompt?
function Log:prompt(is_brief) end

---All that the session has spent, if anything.
---@return moonlet.Usage?
function Log:usage() end

---One value of the session's state, or all by key.
---@param key? string
---@return any
function Log:state(key) end

---The messages in the live context, oldest first.
---@param filter { after?: integer, last?: integer, brief?: boolean }
---@return table[]
function Log:messages(filter) end

---Starts a session.
---@param path? string without it, the session stays in memory
---@param header table
---@return native.Log
function native.create_log(path, header) end

---Opens a stored session.
---@param path string
---@param header table for a file that is empty
---@return native.Log?
---@return string[] reports one for each damaged line, or why it can't be opened
function native.open_log(path, header) end

-- requests.rs

---A request's body. `tostring` copies it, `#` measures it and `<close>` frees it.
---@class native.Body

---Turns the bytes of a response into a reply.
---@class native.ReplyReader
local ReplyReader = {}

---Takes the next bytes, and gives what is new to show.
---@param bytes string
---@return { type: "text"|"reasoning", text: string }[]?
---@return moonlet.Reply failure
function ReplyReader:feed(bytes) end

---How far the reply has come.
---@return integer progress grows with each piece of the reply
---@return boolean is_done
---@return boolean has_stopped the finish reason has come
function ReplyReader:progress() end

---The whole reply. Call it once, at the end of the input.
---@return moonlet.Reply?
---@return moonlet.Reply failure
function ReplyReader:finish() end

---Builds a model request: the `http` event, and what reads its response.
---@param log native.Log
---@param session_id string
---@param model moonlet.Model
---@param system? string stands in for the log's prompt and messages
---@param extra? table[] messages that follow
---@return { request: table, decoder: native.ReplyReader }?
---@return string problem
function native.build_request(log, session_id, model, system, extra) end

---Reads a response whose status was not 2xx.
---@param status integer
---@param location? string the header of that name
---@param body string
---@return moonlet.Reply failure
function native.http_failure(status, location, body) end

-- snapshot.rs

---A tree as it was at the last look. One call at a time.
---@class native.Snapshot
local Snapshot = {}

---Looks again. The promise gives whether all of the tree is followed.
---@return native.Promise
function Snapshot:scan() end

---Copies what has changed, and saves the snapshot. The promise gives the same as that of `scan`.
---@return native.Promise
function Snapshot:keep() end

---The next of the changes that the looks have found.
---@return moonlet.FormerFile?
function Snapshot:next_change() end

---Takes a snapshot, or goes on from a saved one. The promise gives it.
---@param root string
---@param options moonlet.SnapshotOptions with all of them set
---@return native.Promise
function native.snapshot(root, options) end

-- sockets.rs

---A socket that listens on loopback.
---@class native.Listener
local Listener = {}

---Its port, until it is closed.
---@return integer?
function Listener:port() end

---The promise gives the next connection, as `{ source, sink }`.
---@return native.Promise
function Listener:accept() end

---Closes it, and wakes an `accept`.
function Listener:close() end

---Listens on 127.0.0.1.
---@param port integer 0 for any that is free
---@param is_isolated? boolean on the sandbox's loopback
---@return native.Listener?, string?
function native.listen(port, is_isolated) end

---Opens a TCP connection. The promise gives `{ source, sink }`.
---@param host string
---@param port integer
---@param is_isolated? boolean from the sandbox's loopback
---@return native.Promise
function native.connect(host, port, is_isolated) end

---Looks up a URL's host, and its proxy. The promise gives a `moonlet.Route`.
---@param url string
---@return native.Promise
function native.route(url) end

-- streams.rs

---Something to read from.
---@class native.Source
local Source = {}

---The promise gives the next chunk, or nothing at the end.
---@return native.Promise
function Source:read() end

---Closes it, and wakes a read from a socket.
function Source:close() end

---Something to write to.
---@class native.Sink
local Sink = {}

---The promise gives true once all is written.
---@param bytes string
---@return native.Promise
function Sink:write(bytes) end

---Closes it once the writes under way are done.
function Sink:close() end

---A child process.
---@class native.Child
local Child = {}

---Its process id.
---@return integer
function Child:id() end

---Starts to end it and all that it started.
function Child:stop() end

---The promise gives its exit code, or nil and the signal that ended it.
---@return native.Promise
function Child:wait() end

---Starts a process.
---@param event moonlet.ProcessOptions with `argv`, `cwd` and `env`
---@return { child: native.Child, stdin?: native.Sink, stdout?: native.Source, stderr?: native.Source }?, string?
function native.spawn(event) end

---Ends every process that was started, and all that those started. It blocks until that is done.
function native.end_children() end

---Sends an HTTP request. The promise gives `{ status, headers, body }`, or nil, why, and whether that is permanent.
---@param event { method: string, url: string, headers: table, body?: string|native.Body, public_only?: boolean, model?: table }
---@return native.Promise
function native.send(event) end

---Standard input.
---@return native.Source
function native.stdin() end

---Standard output, as it was at the start.
---@return native.Sink
function native.stdout() end

---Opens a file or a named pipe. The promise gives a source.
---@param path string
---@return native.Promise
function native.open(path) end

-- terminal.rs

---Which standard streams are terminals, and whether the screen understands escape sequences.
---@return { stdin: boolean, stdout: boolean, stderr: boolean, capable: boolean }
function native.terminals() end

---The screen's size.
---@return integer columns
---@return integer rows
function native.screen_size() end

---Writes to the screen, which is standard error.
---@param bytes string
function native.screen_write(bytes) end

---Makes visible whatever could control a terminal.
---@param text string
---@return string
function native.screen_clean(text) end

---How many columns a text takes.
---@param text string
---@return integer
function native.screen_width(text) end

---The longest start of a text that fits.
---@param text string
---@param columns integer
---@return string
function native.screen_clip(text, columns) end

---Takes the keyboard, or puts the terminal back as it was.
---@param is_raw boolean
---@param is_transparent? boolean all bytes then pass both ways, even Ctrl-C
function native.set_raw(is_raw, is_transparent) end

---Stops the process as Ctrl-Z does, and returns when it is continued.
function native.suspend() end

---What has been typed, without waiting. Nil when the terminal is gone.
---@return string?
function native.take_input() end

---The promise is kept when there may be input to take.
---@return native.Promise
function native.wait_for_input() end

---Starts the line editor. The promise reports each text that needs a hint, and gives `{ text, cursor }`.
---@param options { prompt: string, before_cursor: string, after_cursor: string, history: string[], vi?: boolean }
---@return native.Promise
function native.edit(options) end

---Gives the editor a key. Without one, it ends once it has worked through those that it has.
---@param key? string
---@return boolean is_taken
function native.edit_feed(key) end

---Has the editor ask for its hint again.
function native.edit_redraw() end

---Answers the editor's last report with the hint.
---@param text string
function native.edit_answer(text) end

---Ends the editing, if there is any.
function native.edit_stop() end

-- text.rs and pattern.rs

---A compiled regular expression. A group that took no part in a match is false.
---@class native.Pattern
local Pattern = {}

---The first match's place and groups, as `string.find` gives them.
---@param text string
---@param start? integer
---@return integer? first
---@return integer? last
---@return string|false ...
function Pattern:find(text, start) end

---The first match's groups, or the whole of it if there are none.
---@param text string
---@param start? integer
---@return string|false|nil ...
function Pattern:match(text, start) end

---Every match.
---@param text string
---@return string[]
function Pattern:all(text) end

---Compiles a regular expression.
---@param pattern string
---@return native.Pattern?, string?
function native.regex(pattern) end

---SHA-256, in hex.
---@param bytes string
---@return string
function native.hash(bytes) end

---Unguessable bytes, in hex.
---@param count integer at most 1024
---@return string
function native.random(count) end

---Encodes as Base64.
---@param bytes string
---@return string
function native.base64(bytes) end

---Decodes Base64.
---@param text string
---@return string?, string?
function native.from_base64(text) end

---The bytes that a text with `%20` and the like stands for.
---@param text string
---@return string
function native.from_percent(text) end

---The longest start of a text that fits and ends between characters.
---@param text string
---@param bytes integer
---@return string
function native.clip(text, bytes) end

---Converts to UTF-8. A byte order mark decides the encoding, or else the label.
---@param bytes string
---@param label? string
---@return string?, string?
function native.decode(bytes, label) end

---The hunks of a unified diff.
---@param old string
---@param new string
---@return string
function native.diff(old, new) end

---How many letters must be added, dropped, changed or swapped to turn one word into the other.
---@param from string
---@param to string
---@return integer
function native.edit_distance(from, to) end

---Whether the whole of a path fits a glob.
---@param pattern string
---@param path string
---@return boolean
function native.glob(pattern, path) end

---A function that cleans and masks a command's output chunk by chunk. Given no chunk, it returns the rest.
---With `wants_rest`, it also returns what it is holding back, as far as that can be shown.
---@return fun(chunk?: string, wants_rest?: boolean): string, string?
function native.output_filter() end

---A picture's media type, judged by its first bytes.
---@param bytes string
---@return string?
function native.image_type(bytes) end

---Whether a cap on memory leaves room for this many bytes more.
---@param bytes integer
---@return true?, string?
function native.has_room(bytes) end

---Has a value masked from now on.
---@param secret string
function native.add_secret(secret) end

---Has a regular expression's matches masked, in any text that holds one of the prefixes.
---@param prefixes string[]
---@param pattern string
function native.add_secret_pattern(prefixes, pattern) end

---A text with its secrets masked.
---@param text string
---@return string
function native.masked(text) end

-- ../command_line.rs, so only in the `moonlet` command

---Sets the process's working directory.
---@param folder string
function native.change_dir(folder) end

-- ../embed/mod.rs, so only in an embedded agent

---Hands an event to the host. Absent unless the host listens.
---@param event table
function native.host_event(event) end

---Asks the host whether a call may run. Absent unless the host decides.
---@param name string
---@param args table
---@return boolean
function native.host_approve(name, args) end

---Runs one of the host's tools. The promise gives its text.
---@param number integer its place among them
---@param args table
---@return native.Promise
function native.host_tool(number, args) end

return native
