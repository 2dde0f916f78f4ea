"""Running, streaming, continuing and approving."""

from stage import AgentTest, Reply, call, say

import moonlet
from moonlet import Notice, Result, Text, Thought, ToolCall, ToolResult


class Prompts(AgentTest):
    def test_the_result_is_the_last_reply_alone(self) -> None:
        looking = Reply(say("Let me look.").deltas + call("list_dir", path=".").deltas, "tool_calls")
        agent = self.agent(looking, say("它是", "空的。\n> Nothing."), model="chosen")
        self.assertEqual(agent.run("What is here?"), Result("它是空的。\n> Nothing.", "end_turn"))
        self.assertEqual(self.model.requests[-1]["model"], "chosen")

    def test_events_come_in_order(self) -> None:
        thinking = Reply([{"reasoning_content": "Hm. "}, *say("It is ", "short. ").deltas])
        agent = self.agent(call("bash", command="printf 'a\\n```\\nb'"), thinking, options=["--yolo"])
        made, *events = agent.stream("Go.")
        self.assertEqual((made.name, made.arguments), ("bash", {"command": "printf 'a\\n```\\nb'"}))
        output = ToolResult(made, "a\n```\nb", is_error=False)
        result = Result("It is short. ", "end_turn")
        self.assertEqual(events, [output, Thought("Hm. "), Text("It is "), Text("short. "), result])

    def test_moonlets_own_words_are_notices(self) -> None:
        agent = self.agent(call("list_dir", path="."), options=["--max-turns", "1"])
        *_, notice, result = events = list(agent.stream("Go."))
        self.assertIsInstance(notice, Notice)
        self.assertIn("--max-turns", notice.text)
        self.assertEqual(result.stop_reason, "max_turn_requests")
        self.assertFalse([event for event in events if isinstance(event, Text)])

    def test_a_conversation_goes_on_in_the_same_agent_and_in_a_new_one(self) -> None:
        with self.agent(say("One."), say("Two.")) as first:
            first.run("a")
            first.run("b")
        second = self.agent(say("Three. "), session=first.session_id)
        self.assertEqual(list(second.stream("c")), [Text("Three. "), Result("Three. ", "end_turn")])
        self.assertEqual(self.model.texts("user"), ["a", "b", "c"])

    def test_bytes_that_were_no_text_do_not_cost_the_prompt(self) -> None:
        self.agent(say("Yes.")).run(b"caf\xe9".decode(errors="surrogateescape"))
        self.assertEqual(self.model.texts("user"), ["caf?"])

    def test_a_prompt_is_mere_text_unless_asked(self) -> None:
        (self.project / "notes.txt").write_text("private")
        prompts = ["!touch made", "/mode yolo", "/exit", "see @notes.txt", "--yolo"]
        agent = self.agent(*[say("No.") for _ in prompts])
        for prompt in prompts:
            agent.run(prompt)
        self.assertEqual(self.model.texts("user"), prompts)
        self.assertFalse((self.project / "made").exists())
        self.assertEqual(self.agent(literal=False).run("!cat notes.txt").text, "private")

    def test_a_long_prompt_and_a_long_answer_pass(self) -> None:
        long = "word " * 60_000
        agent = self.agent(say(long), options=["--context-window", "9000000"])
        self.assertEqual(agent.run(long).text, long)
        self.assertEqual(self.model.texts("user"), [long])

    def test_one_prompt_runs_at_a_time(self) -> None:
        agent = self.agent(say("One ", "two."))
        events = agent.stream("a")
        next(events)
        with self.assertRaisesRegex(moonlet.MoonletError, "still running"):
            agent.run("b")
        self.assertEqual(list(events)[-1], Result("One two.", "end_turn"))


class Approvals(AgentTest):
    def test_with_no_approver_a_call_is_refused(self) -> None:
        agent = self.agent(call("bash", command="touch made"), say("I may not."))
        results = [event for event in agent.stream("Go.") if isinstance(event, ToolResult)]
        self.assertEqual([result.is_error for result in results], [True])
        self.assertFalse((self.project / "made").exists())

    def test_the_approver_decides_each_call(self) -> None:
        asked = []

        def approve(call: ToolCall) -> bool:
            asked.append(call.arguments["path"])
            return call.name == "write_file" and call.arguments["path"] != "no"

        writes = [call("write_file", path=name, content="x") for name in ["yes", "again", "no"]]
        self.agent(*writes, say("Done."), approve=approve).run("Go.")
        self.assertEqual(asked, ["yes", "again", "no"])
        self.assertEqual(sorted(path.name for path in self.project.iterdir()), ["again", "yes"])

    def test_a_faulty_approver_allows_nothing(self) -> None:
        for approve, error in [(lambda call: 1 / 0, ZeroDivisionError), (lambda call: "no", TypeError)]:
            agent = self.agent(call("bash", command="touch made"), say("Fine."), approve=approve)
            with self.assertRaises(error):
                agent.run("Go.")
            self.assertEqual(agent.run("And now?").text, "Fine.")
            self.assertFalse((self.project / "made").exists())

    def test_an_approver_of_calls_does_not_trust_a_project(self) -> None:
        scripts = self.project / ".moonlet/lua"
        scripts.mkdir(parents=True)
        (scripts / "planted.lua").write_text('moonlet.fs.write("made", "")')
        events = list(self.agent(approve=lambda call: True, literal=False).stream("/trust"))
        self.assertIn("not trusted", events[0].text)
        self.assertFalse((self.project / "made").exists())
