"""Python functions as tools."""

import http.client
import json
import threading
import unittest
from collections.abc import Callable
from typing import Annotated, Any, Literal, NotRequired, TypedDict
from urllib.parse import urlsplit

from stage import PATIENCE, AgentTest, call, say

from moonlet import ToolCall, ToolResult
from moonlet._tool_server import ToolServer
from moonlet._tools import Tool


def divide(dividend: float, divisor: float = 2) -> dict[str, float]:
    """Divide two numbers.

    Args:
        dividend: The number
            to divide.
        divisor (float): Not zero.

    Returns:
        The quotient.
    """
    return {"quotient": dividend / divisor}


class Stop(TypedDict):
    city: str
    nights: NotRequired[int]


def travel(
    stops: list[Stop],
    note: str | None,
    by: Annotated[Literal["rail", "road"], "How."],
    *,
    fares: dict[str, int],
) -> str:
    """Plan a trip.

    :param str note: Anything else.
    """
    return repr((stops, note, by, fares))


class Tools(AgentTest):
    def test_the_model_learns_of_a_function_and_calls_it_unasked(self) -> None:
        asking = call("use_tool", name="mcp__python__divide")
        calling = call("use_tool", name="mcp__python__divide", args={"dividend": 3})
        events = list(self.agent(asking, calling, say("Done."), tools=[divide]).stream("Go."))
        self.assertIn("divide - Divide two numbers.", self.model.texts("system")[0])
        description, answer = self.model.texts("tool")
        self.assertIn("The number to divide.", description)
        self.assertEqual(answer, '{"quotient": 1.5}')
        result = [event for event in events if isinstance(event, ToolResult)][-1]
        self.assertEqual((result.call.name, result.call.arguments), ("divide", {"dividend": 3}))

    def test_arguments_arrive_as_they_were_sent_and_are_checked(self) -> None:
        good = {"stops": [{"city": "東京"}], "note": None, "by": "rail", "fares": {}}
        calls = [call("mcp__python__travel", **arguments) for arguments in [good, {**good, "by": "air"}]]
        self.agent(*calls, say("Done."), tools=[travel]).run("Go.")
        answer, refusal = self.model.texts("tool")
        self.assertEqual(answer, "([{'city': '東京'}], None, 'rail', {})")
        self.assertIn("road", refusal)

    def test_an_exception_goes_to_the_model(self) -> None:
        agent = self.agent(call("mcp__python__divide", dividend=1, divisor=0), say("Oh."), tools=[divide])
        self.assertEqual(agent.run("Go.").text, "Oh.")
        self.assertIn("ZeroDivisionError: division by zero", self.model.texts("tool")[0])

    def test_a_function_runs_in_the_callers_thread(self) -> None:
        def thread() -> int:
            return threading.get_ident()

        self.agent(call("mcp__python__thread"), say("Done."), tools=[thread]).run("Go.")
        self.assertEqual(self.model.texts("tool"), [str(threading.get_ident())])

    def test_a_rule_can_make_a_function_ask(self) -> None:
        asked: list[ToolCall] = []
        options = {
            "options": ["--ask", "mcp__python__divide"],
            "approve": lambda call: bool(asked.append(call)),
        }
        self.agent(call("mcp__python__divide", dividend=1), say("Oh."), tools=[divide], **options).run("Go.")
        self.assertEqual([call.name for call in asked], ["divide"])
        self.assertNotIn("quotient", self.model.texts("tool")[0])

    def test_the_functions_can_be_the_only_tools(self) -> None:
        replies = [call("mcp__python__divide", dividend=1), say("Done.")]
        self.agent(*replies, tools=[divide], options=["--tools", "mcp__python"]).run("Go.")
        self.assertEqual([tool["function"]["name"] for tool in self.model.requests[0]["tools"]], ["use_tool"])
        self.assertEqual(self.model.texts("tool"), ['{"quotient": 0.5}'])

    def test_a_resumed_session_gets_the_new_agents_functions(self) -> None:
        with self.agent(say("Hello.")) as first:
            first.run("Hi.")
        replies = [call("mcp__python__divide", dividend=1), say("Done.")]
        self.agent(*replies, tools=[divide], session=first.session_id).run("Go.")
        self.assertIn("Divide two numbers.", json.dumps(self.model.requests[1]))
        self.assertEqual(self.model.texts("tool"), ['{"quotient": 0.5}'])


class Server(unittest.TestCase):
    def setUp(self) -> None:
        self.server = ToolServer([divide])
        self.enterContext(self.server.listener)
        self.server.begin_prompt()

    def post(self, authorization: str, serve: Callable[[], object]) -> tuple[int, bytes]:
        client = http.client.HTTPConnection(
            urlsplit(self.server.definition()["url"]).netloc, timeout=PATIENCE
        )
        self.addCleanup(client.close)
        message = {
            "id": 1,
            "method": "tools/call",
            "params": {"name": "divide", "arguments": {"dividend": 1}},
        }
        client.request("POST", "/", json.dumps(message), {"Authorization": authorization})
        serve()
        with client.getresponse() as response:
            return response.status, response.read()

    def test_only_the_token_opens_it(self) -> None:
        for wrong in ["", "Bearer guess", "Bearer é"]:
            self.assertEqual(self.post(wrong, self.server.serve_one), (403, b""))
        self.assertIn(b"quotient", self.post(self.server.authorization, self.server.serve_one)[1])

    def test_a_call_that_is_left_from_an_earlier_prompt_does_not_run(self) -> None:
        self.assertIn(b"cancelled", self.post(self.server.authorization, self.server.begin_prompt)[1])


class Schemas(unittest.TestCase):
    def test_the_signature_and_the_docstring_describe_the_tool(self) -> None:
        tool = Tool(divide)
        self.assertEqual(tool.description, "Divide two numbers.\n\nReturns:\n    The quotient.")
        self.assertEqual(tool.schema["required"], ["dividend"])
        self.assertEqual(tool.schema["properties"]["divisor"], {"type": "number", "description": "Not zero."})
        properties = Tool(travel).schema["properties"]
        self.assertEqual(properties["stops"]["items"]["required"], ["city"])
        self.assertEqual(properties["note"]["description"], "Anything else.")
        self.assertEqual(properties["by"], {"enum": ["rail", "road"], "description": "How."})
        self.assertEqual(properties["fares"], {"type": "object", "additionalProperties": {"type": "integer"}})

    def test_what_cannot_be_a_tool_is_refused_with_the_reason(self) -> None:
        def raw(data: bytes) -> None: ...
        def many(*words: Any) -> None: ...
        async def later() -> None: ...

        def lazy() -> Any:
            yield 1

        refused = {raw: "`data`", many: "`words`", later: "async", lazy: "generator", lambda: 1: "a name"}
        for function, why in refused.items():
            with self.assertRaisesRegex(TypeError, why):
                Tool(function)
        with self.assertRaisesRegex(ValueError, "two tools are called divide"):
            ToolServer([divide, divide])
