---@meta
-- The Lua API's types, for editors and the language server. `docs/lua.md` is its manual.

---@class moonlet.Image
---@field media_type string
---@field data string base64

---What a tool, a command or a layer gives. A string and `nil, "why"` are short forms.
---@class moonlet.Result
---@field text string
---@field is_error? boolean
---@field kind? string what sort of failure: "usage", "limit", "overflow", "transient", …
---@field images? moonlet.Image[]
---@field details? table for the screen, not the model

---@class moonlet.Usage
---@field input_tokens integer cached ones included
---@field cached_tokens integer
---@field cache_write_tokens integer
---@field output_tokens integer
---@field cost_usd? number nil when a price is unknown

---How an input or a run ended.
---@class moonlet.Outcome: moonlet.Result
---@field status "done"|"failed"|"limit"|"refused"|"interrupted"
---@field error? string why, unless it is done
---@field session_id? string
---@field turns? integer
---@field usage? moonlet.Usage
---@field denied? { tool: string, args: table, reason: string }[]
---@field changes? { path: string, added: integer|userdata, removed: integer|userdata }[] of a run, once it is done
---@field checks? { command: string, exit_code: integer|userdata }[] likewise
---@field attempts? table[] of a run that was the best of several
---@field unsent? moonlet.Message[] steering that never reached the model
---@field agent? moonlet.Agent from a command: the front end goes on with this agent
---@field exit? boolean from a command: the front end ends

---@class moonlet.Reply: moonlet.Result
---@field type? "reply"
---@field reasoning? string
---@field calls? { id?: string, name: string, args?: table, error?: string }[]
---@field stop? "end"|"length"|"refusal"
---@field usage? moonlet.Usage
---@field retry_after? number
---@field server_error? moonlet.ServerError until `recovery/retries.lua` has made a `kind` of it
---@field has_stray_reasoning? boolean it was streamed as text

---@class moonlet.ServerError
---@field status? integer an error inside a stream may have none
---@field headers? table<string, string>
---@field code string the server's own, or ""
---@field body string its first 16 KiB

---@class moonlet.Model
---@field name string
---@field error? string why it can't be used
---@field provider? string
---@field api? "chat"|"responses"|"messages"
---@field base_url? string
---@field api_key? string
---@field window? integer
---@field max_output? integer
---@field [string] any

---@class moonlet.Message
---@field text? string
---@field images? moonlet.Image[]
---@field source? string who wrote it, if not the user
---@field attachments? string[] for `input`: text that is added as it is
---@field schema? table for `input`: a JSON Schema that the answer must fit

---What a call touches. Paths are real and absolute.
---@class moonlet.Access
---@field readonly boolean
---@field reads string[]
---@field writes string[]
---@field commands string[]
---@field hosts string[]

---@class moonlet.Call
---@field id string
---@field name string
---@field args table
---@field agent moonlet.Agent
---@field access moonlet.Access
---@field output_limit integer more bytes than this go to a file
---@field nested? boolean a script made it, not the model
---@field hidden? string[] globs that its verdict said to leave out
---@field error? string why it can't run
---@field [string] any

---@class moonlet.Verdict
---@field decision "allow"|"ask"|"deny"
---@field reason? string
---@field hint? string how to allow it when there is nobody to ask
---@field rule? string what the answer "always" would save
---@field rules? string[] in place of `rule`, if that is several
---@field by? string who decided, for the audit
---@field matched? string the rule that decided, for the audit
---@field hidden? string[] absolute globs that grep and list_dir leave out
---@field [string] any

---@class moonlet.Tool
---@field name string
---@field description? string
---@field params? table<string, string> "TYPE: description", or "TYPE?: description" if optional
---@field schema? table a JSON Schema, in place of `params`
---@field readonly? boolean
---@field deferred? boolean the prompt has only its name
---@field access? fun(args: table): table? any of the fields of `moonlet.Access`
---@field run fun(args: table, call: moonlet.Call): any, string?

---@class moonlet.Command
---@field name string
---@field description? string
---@field usage? string its arguments, for /help
---@field group? string its heading in /help
---@field aliases? string[]
---@field complete? fun(text: string, agent: moonlet.Agent): string[] what may follow the name
---@field run fun(text: string, agent: moonlet.Agent): any, string?

---@class moonlet.AgentType
---@field name string
---@field description? string
---@field prompt? string|fun(): string
---@field tools? string[]
---@field model? string
---@field mode? string
---@field max_turns? integer
---@field isolation? "worktree" it works in a copy of the workspace

---@class moonlet.Setting
---@field name string
---@field description? string
---@field type? "string"|"boolean"|"integer"|"number"|"list"|"table" by default, that of `default`
---@field default? any
---@field choices? string[]
---@field minimum? number
---@field check? fun(value: any): any, string?
---@field merge? fun(weaker: any, stronger: any): any by default lists add up and objects merge
---@field short? string one letter
---@field shortcuts? table<string, any> flags and keys that each stand for one value
---@field optional? string the flag takes the next word only if it fits this Lua pattern, and else means ""
---@field placeholder? string for its value, in --help
---@field env? string[] further variables
---@field sources? ("flag"|"env"|"config")[] where it may be set, in this order
---@field safe? boolean|fun(value: any): any an untrusted project may set it, or this part of it
---@field secret? boolean never shown
---@field source? string filled in: the strongest place that set it: "flag", "env", "project", "user" or a variable

---@class moonlet.Script
---@field name string its path below lua/; a feature's begins with "features/"
---@field path string
---@field origin string "bundled", "user", "project", "pack", "flag" or "embedded"
---@field source? string
---@field seconds? number
---@field error? string
---@field disabled? boolean

---@class moonlet.Layer
---@field operation string
---@field order number
---@field stage? string unless it was given a bare number
---@field position string the file and line of its function

---@class moonlet.TrustClaim
---@field name string which of the project's things this is
---@field content string trust lapses when this changes
---@field description? string for the question; without it nobody is asked

---@class moonlet.Paths
---@field workspace string
---@field project string the folder that holds .moonlet/
---@field repo? string the git repository's root
---@field started_in? string the current folder at the start, which --dir does not change
---@field home? string
---@field config string
---@field state string
---@field program? string moonlet itself, unless it is embedded
---@field sessions string this workspace's sessions
---@field outputs string where long outputs are kept
---@field _stand_in? moonlet.StandIn not public

---A worktree or a copy that moonlet has made. Its settings and its trust are the original's.
---@class moonlet.StandIn
---@field root string
---@field original_root string
---@field original { workspace: string, repo?: string, project: string }
---@field trust? moonlet.TrustSoFar that of the moonlet which made the copy

---@alias moonlet.TrustSoFar { first_seen: table<string, string>, agreed: table<string, string> }

---Also removed by `<close>`.
---@class moonlet.Handle
---@field remove fun()

---@class moonlet.AgentOptions
---@field parent? moonlet.Agent
---@field name? string
---@field prompt? string in place of the usual instructions
---@field tools? string[] names or globs, of which the last match decides and "!name" leaves out; by default, all
---@field model? string
---@field mode? string
---@field max_turns? integer
---@field resume? string a session file
---@field store? boolean false keeps it in memory only

---@class moonlet.RequestOptions
---@field text string
---@field images? moonlet.Image[]
---@field system? string makes the request stand apart from the conversation and its tools
---@field model? moonlet.Model

---@class moonlet.Prompt
---@field type "prompt"
---@field system string
---@field tools table[]
---@field bytes? integer with `brief`, in place of `system`
---@field tool_count? integer with `brief`, in place of `tools`

---@class moonlet.Agent
---@field id string
---@field path? string its session file, once anything was said
---@field options moonlet.AgentOptions
---@field input fun(self: moonlet.Agent, message: string|moonlet.Message): moonlet.Outcome
---@field run fun(self: moonlet.Agent, message?: string|moonlet.Message): moonlet.Outcome
---@field steer fun(self: moonlet.Agent, message: string|moonlet.Message)
---@field cancel fun(self: moonlet.Agent, options?: { status?: string, reason?: string }): boolean
---@field is_running fun(self: moonlet.Agent): boolean
---@field call fun(self: moonlet.Agent, name: string, args?: table): moonlet.Result
---@field request fun(self: moonlet.Agent, options: moonlet.RequestOptions): moonlet.Reply
---@field model fun(self: moonlet.Agent, name?: string): moonlet.Model
---@field tools fun(self: moonlet.Agent): moonlet.Tool[]
---@field append fun(self: moonlet.Agent, entry: table): integer
---@field entries fun(self: moonlet.Agent, filter?: { after?: integer, last?: integer, brief?: boolean }): table[]
---@field prompt fun(self: moonlet.Agent, options?: { brief?: boolean }): moonlet.Prompt?
---@field state fun(self: moonlet.Agent, key?: string): any
---@field usage fun(self: moonlet.Agent): moonlet.Usage
---@field close fun(self: moonlet.Agent)

---@class moonlet.Task
---@field wait fun(self: moonlet.Task, timeout?: number): any, any
---@field cancel fun(self: moonlet.Task)

---@class moonlet.Channel
---@field send fun(self: moonlet.Channel, value: any): true?, string?
---@field receive fun(self: moonlet.Channel, timeout?: number): any, string?
---@field close fun(self: moonlet.Channel)

---@class moonlet.Stream
---@field limit integer the most that one read may gather
---@field read fun(self: moonlet.Stream, what?: "line"|"all"|integer, timeout?: number): string?, string?
---@field lines fun(self: moonlet.Stream): fun(): string?
---@field write fun(self: moonlet.Stream, bytes: string): true?, string?
---@field flush fun(self: moonlet.Stream, timeout?: number): true?, string?
---@field shutdown fun(self: moonlet.Stream)
---@field close fun(self: moonlet.Stream)

---@class moonlet.Process: moonlet.Stream
---@field pid integer
---@field stderr? moonlet.Stream
---@field wait fun(self: moonlet.Process, timeout?: number): integer?, string?

---@class moonlet.Response: moonlet.Stream
---@field status integer
---@field headers table<string, string> with lower-case names

---@class moonlet.Listener
---@field port integer
---@field accept fun(self: moonlet.Listener): moonlet.Stream?, string?
---@field close fun(self: moonlet.Listener)

---@class moonlet.Sandbox
---@field writable? string[] real, absolute paths; nothing else can be written, not even /dev/null
---@field readable? string[] nothing else can be read; by default, everything can
---@field hidden? string[] can't be read; without `readable` they are covered, which needs `isolated`
---@field network? boolean the machine's
---@field keeps_metadata? boolean no file's mode, owner or times can be changed
---@field isolated? boolean in namespaces, with a loopback that all isolated processes share
---@field read_only? string[] can't be changed, moved or removed; needs `isolated`
---@field overlays? table<string, string> folders whose changes are stored in another; needs `isolated`
---@field [string] any

---@class moonlet.Route
---@field addresses { ip: string, is_public: boolean }[] empty if only the proxy may know the name
---@field proxy? { scheme: string, host: string, port: integer, login?: string }

---@class moonlet.ProcessOptions
---@field argv? string[]
---@field command? string in place of `argv`: a shell line, started as the bash tool would
---@field cwd? string
---@field env? table<string, string|false> false unsets
---@field clear_env? boolean
---@field stdin? boolean a pipe to write to, in place of /dev/null
---@field stderr? "merge"|"pipe"|"null"
---@field terminal? boolean hand it our terminal, as for an editor
---@field pty? [integer, integer] the columns and rows of a terminal of its own, which the stream reads and writes
---@field sandbox? moonlet.Sandbox confines it and all that it starts; not with `terminal`
---@field detached? boolean outlive a cancel of the task that started it
---@field call? moonlet.Call the call whose command this is
---@field may_move? boolean without `cwd`: if the workspace is gone, start in the nearest folder above it
---@field [string] any

---@class moonlet.HttpOptions
---@field url string
---@field method? string
---@field headers? table<string, string>
---@field body? string
---@field timeout? number until the response begins
---@field public_only? boolean refuse loopback, private and link-local addresses
---@field call? moonlet.Call the call that this is for; its host and URL are then judged
---@field detached? boolean
---@field [string] any

---@class moonlet.Stat
---@field kind "file"|"folder"|"link"|"other"
---@field target? string of a link
---@field size integer
---@field mode integer
---@field inode integer
---@field links integer how many names it has
---@field modified number
---@field changed number when its content, name or mode last changed

---@class moonlet.WalkOptions
---@field glob? string
---@field depth? integer
---@field ignored? boolean also what git ignores
---@field hidden? string[] absolute globs to leave out
---@field only_hidden? boolean list the files and folders that `hidden` matches, and nothing else
---@field limit? integer

---@class moonlet.Regex
---@field find fun(self: moonlet.Regex, text: string, start?: integer): integer?, integer?, ...
---@field match fun(self: moonlet.Regex, text: string, start?: integer): string?, ...
---@field all fun(self: moonlet.Regex, text: string): string[]

---@class moonlet.Lock
---@field close fun(self: moonlet.Lock)

---@class moonlet.SnapshotOptions
---@field cache string
---@field file string
---@field hidden? string[]
---@field file_limit integer
---@field total_limit integer
---@field tidy? boolean

---How a path was before it changed.
---@class moonlet.FormerFile
---@field path string
---@field kind "none"|"file"|"folder"|"link"|"other"
---@field size? integer
---@field mode? integer
---@field inode? integer
---@field target? string
---@field copy? string
---@field blob? string
---@field objects? string
---@field was_ignored? boolean

---@class moonlet.Snapshot
---@field changes fun(self: moonlet.Snapshot): fun(): moonlet.FormerFile?
---@field keep fun(self: moonlet.Snapshot): true?, string?
---@field is_partial? boolean

---@class moonlet.fs
---@field snapshot fun(root: string, options: moonlet.SnapshotOptions): moonlet.Snapshot?, string?
---@field resolve fun(path: string): string
---@field read fun(path: string, options?: { offset?: integer, limit?: integer }): string?, string?
---@field open fun(path: string): moonlet.Stream?, string?
---@field write fun(path: string, text: string, options?: { append?: boolean, sync?: boolean, private?: boolean, mode?: integer }): true?, string?
---@field update fun(path: string, change: (fun(old: string?): string?, string?), options?: { private?: boolean, mode?: integer }): true?, string?
---@field copy fun(from: string, to: string, options?: { private?: boolean, mode?: integer }): true?, string?
---@field hash fun(path: string): string?, string?
---@field lock fun(path: string, options?: { timeout?: number }): moonlet.Lock?, string?
---@field link fun(path: string, target: string, options?: { hard?: boolean }): true?, string?
---@field stat fun(path: string, options?: { follow?: boolean }): moonlet.Stat?, string?
---@field list fun(path: string, options?: { mark_folders?: boolean }): string[]?, string?
---@field walk fun(path: string, options?: moonlet.WalkOptions): string[]?, boolean|string
---@field mkdir fun(path: string, options?: { private?: boolean }): true?, string?
---@field remove fun(path: string, options?: { recursive?: boolean }): true?, string?

---@class moonlet.json
---@field null userdata
---@field encode fun(value: any, options?: { pretty?: boolean }): string
---@field decode fun(text: string, options?: { lenient?: boolean }): any, string?
---@field array fun(list?: table): table
---@field check fun(schema: table, value: any): true?, string?
---@field unsupported fun(schema: table): string? what in it `check` could not judge
---@field shape fun(schema: table): string

---@class moonlet.text
---@field clip fun(text: string, bytes: integer): string
---@field diff fun(old: string, new: string): string
---@field filter fun(): fun(chunk?: string, wants_rest?: boolean): string, string? cleans and masks streamed output
---@field glob fun(pattern: string, path: string): boolean
---@field masked fun(text: string): string
---@field suggest fun(word: string, names: string[]): string
---@field base64 fun(bytes: string): string
---@field from_base64 fun(text: string): string?, string?
---@field from_percent fun(text: string): string decodes `%20` and the like, as in a URL
---@field decode fun(bytes: string, label?: string): string?, string? to UTF-8; a byte order mark, or else the label, decides
---@field image fun(bytes: string): moonlet.Image?, string? fails for what a model would reject

---@class moonlet.ReadlineOptions
---@field prompt? string
---@field text? string what there is to begin with
---@field cursor? integer how many bytes of it are before the cursor
---@field history? string[] oldest first
---@field vi? boolean
---@field keys? table<string, any> the names of further keys that end the editing
---@field hint? fun(text: string): string? rows to show below the text

---@class moonlet.term
---@field interactive boolean whether there is a user to ask
---@field stdin? boolean whether it is a terminal
---@field stdout? boolean
---@field stderr? boolean
---@field capable? boolean whether the screen understands escape sequences
---@field write fun(bytes: string)
---@field clean fun(text: string): string
---@field size fun(): integer, integer
---@field width fun(text: string): integer
---@field clip fun(text: string, columns: integer): string
---@field raw fun(wanted: boolean|"transparent")
---@field key fun(timeout?: number): string?, string?
---@field readline fun(options: moonlet.ReadlineOptions): string?, integer|string
---@field redraw fun() has a `readline` ask for its hint again
---@field interrupt fun()
---@field suspend fun()

---@class moonlet
---@field version string
---@field os string
---@field arguments string[] the command line, as it was given
---@field paths moonlet.Paths
---@field settings table<string, any>
---@field store table<string, any> kept across reloads
---@field tool fun(definition: moonlet.Tool): moonlet.Handle
---@field command fun(definition: moonlet.Command): moonlet.Handle
---@field agent_type fun(definition: moonlet.AgentType): moonlet.Handle
---@field setting fun(definition: moonlet.Setting): any
---@field on fun(operation: string, layer: (fun(event: any, proceed: function): ...), options?: { order?: string|number }): moonlet.Handle
---@field call fun(operation: string, event?: table, base?: function): ...
---@field list fun(kind: "tool"|"command"|"agent_type"|"setting"|"script"|"layer"): any[]
---@field find fun(kind: "tool"|"command"|"agent_type"|"setting"|"script", name: string): any
---@field load_scripts fun(options: { folder: string, name: string, origin: string }): true?, string?
---@field reload fun(options?: { dir?: string, trust?: boolean }): true?, string?
---@field trust fun(claim: moonlet.TrustClaim): boolean
---@field agent fun(options?: moonlet.AgentOptions): moonlet.Agent?, string?
---@field spawn fun(fn: function, options?: { detached?: boolean }): moonlet.Task
---@field sleep fun(seconds: number)
---@field channel fun(): moonlet.Channel
---@field defer fun(fn: function): table
---@field process fun(options: moonlet.ProcessOptions): moonlet.Process?, string?
---@field http fun(options: moonlet.HttpOptions): moonlet.Response?, string?
---@field listen fun(options?: { port?: integer, isolated?: boolean, detached?: boolean }): moonlet.Listener?, string?
---@field connect fun(options: { host: string, port: integer, isolated?: boolean }): moonlet.Stream?, string?
---@field route fun(url: string): moonlet.Route?, string?
---@field stdio fun(): moonlet.Stream
---@field term moonlet.term
---@field fs moonlet.fs
---@field env fun(): table<string, string>
---@field json moonlet.json
---@field regex fun(pattern: string): moonlet.Regex?, string?
---@field hash fun(bytes: string): string
---@field random fun(bytes: integer): string
---@field now fun(): number
---@field mask fun(secret: string|{ pattern: string, prefixes: string[] })
---@field text moonlet.text
moonlet = nil
