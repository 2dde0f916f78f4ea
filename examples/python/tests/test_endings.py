"""Cancelling, failing and closing."""

import os
import signal
import subprocess
import sys
import threading

from stage import BINARY, PATIENCE, AgentTest, Reply, call, say, stall, wait_until

import moonlet

SLEEP = call("bash", command="touch started; sleep 600")


def nothing() -> None:
    """Only here so that there is a socket to leave behind."""


class Cancelling(AgentTest):
    def test_cancel_ends_a_reply_and_the_agent_goes_on(self) -> None:
        agent = self.agent(stall("Once upon "), say("Fine."))
        agent.cancel()
        for event in agent.stream("Tell a story."):
            agent.cancel()
            last = event
        self.assertEqual(last.stop_reason, "cancelled")
        self.assertEqual(agent.run("Well?").text, "Fine.")

    def test_leaving_the_loop_cancels(self) -> None:
        agent = self.agent(stall("Once upon "), say("Fine. "))
        for _ in agent.stream("Tell a story."):
            break
        self.assertEqual(next(agent.stream("Well?")), moonlet.Text("Fine. "))

    def test_another_thread_can_cancel_or_close_during_a_command(self) -> None:
        def stop_later(stop: str) -> None:
            wait_until((self.project / "started").exists)
            (self.project / "started").unlink()
            getattr(agent, stop)()

        agent = self.agent(SLEEP, SLEEP, options=["--yolo"])
        threading.Thread(target=stop_later, args=["cancel"]).start()
        self.assertEqual(agent.run("Sleep.").stop_reason, "cancelled")
        (closer := threading.Thread(target=stop_later, args=["close"])).start()
        with self.assertRaisesRegex(moonlet.MoonletError, "closed"):
            agent.run("Again.")
        closer.join()
        self.assertEqual(self.processes(), [])

    def test_a_tool_can_cancel(self) -> None:
        def enough() -> None:
            agent.cancel()

        agent = self.agent(call("mcp__python__enough"), stall(""), tools=[enough])
        self.assertEqual(agent.run("Go.").stop_reason, "cancelled")

    def test_ctrl_c_in_a_tool_reaches_the_caller_and_the_agent_goes_on(self) -> None:
        def slow() -> None:
            raise KeyboardInterrupt

        agent = self.agent(call("mcp__python__slow"), stall(""), tools=[slow], literal=False)
        with self.assertRaises(KeyboardInterrupt):
            agent.run("Go.")
        self.assertEqual(agent.run("!echo on").text, "on\n")


class Failing(AgentTest):
    def test_a_missing_binary(self) -> None:
        with self.assertRaisesRegex(moonlet.ProcessError, "can't start .*nowhere: .* install moonlet"):
            moonlet.Agent(binary=self.home / "nowhere", tools=[nothing])

    def test_a_binary_that_ends_at_once(self) -> None:
        (fake := self.home / "fake").write_text("#!/bin/sh\necho out of cheese >&2; exit 7")
        fake.chmod(0o755)
        with self.assertRaisesRegex(moonlet.ProcessError, "code 7. out of cheese"):
            moonlet.Agent(binary=fake)

    def test_a_session_that_cannot_be_opened(self) -> None:
        for options, why in [
            ({"options": ["--max-turn=3"]}, "--max-turns"),
            ({"session": "lost"}, 'no stored session "lost"'),
            ({"cwd": self.home / "nowhere"}, "nowhere"),
        ]:
            with self.assertRaisesRegex(moonlet.SessionError, why):
                moonlet.Agent(**{"cwd": self.project, "binary": BINARY, **options})
            self.assertEqual(self.processes(), [])

    def test_a_prompt_that_fails_leaves_the_agent_usable(self) -> None:
        agent = self.agent(Reply(status=400), say("Back."))
        for prompt, why in [("Hi.", "on strike"), (" ", "something in it"), ("x" * (17 << 20), "limit")]:
            with self.assertRaisesRegex(moonlet.RunError, why):
                agent.run(prompt)
        self.assertEqual(agent.run("Hi.").text, "Back.")

    def test_either_process_dies_in_a_prompt(self) -> None:
        for victim in [0, 1]:
            agent = self.agent(stall("Once upon "))
            events = agent.stream("Tell a story.")
            next(events)
            os.kill(self.processes()[victim], signal.SIGKILL)
            with self.assertRaisesRegex(moonlet.ProcessError, "ended with code"):
                list(events)
            with self.assertRaisesRegex(moonlet.MoonletError, agent.session_id):
                agent.run("Hello?")
            wait_until(lambda: not self.processes())

    def test_the_sessions_process_dies_between_prompts(self) -> None:
        agent = self.agent()
        os.kill(self.processes()[1], signal.SIGKILL)
        wait_until(lambda: len(self.processes()) == 1)
        with self.assertRaises(moonlet.ProcessError):
            agent.run("Hello?")


class Closing(AgentTest):
    def test_nothing_is_left(self) -> None:
        def held() -> tuple[list[str], set[threading.Thread]]:
            return os.listdir("/proc/self/fd"), set(threading.enumerate())

        before = held()
        with self.agent(call("mcp__python__nothing"), SLEEP, tools=[nothing], options=["--yolo"]) as agent:
            for event in (events := agent.stream("Go.")):
                if isinstance(event, moonlet.ToolCall) and event.name == "bash":
                    break
            wait_until((self.project / "started").exists)
        self.assertEqual(self.processes(), [])
        events.close()
        wait_until(lambda: held() == before)

    def test_a_signal_to_python_leaves_nothing(self) -> None:
        program = f"import moonlet; moonlet.Agent(binary={BINARY!r}, options=['--yolo']).run('Sleep.')"
        for number in [signal.SIGINT, signal.SIGKILL]:
            self.model.replies.append(SLEEP)
            with subprocess.Popen(
                [
                    sys.executable,
                    "-c",
                    f"import signal; signal.signal(2, signal.default_int_handler); {program}",
                ],
                cwd=self.project,
                stderr=subprocess.DEVNULL,
            ) as python:
                wait_until((self.project / "started").exists)
                (self.project / "started").unlink()
                python.send_signal(number)
                self.assertEqual(python.wait(PATIENCE), -number)
            wait_until(lambda: not self.processes())
