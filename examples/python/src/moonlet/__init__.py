"""Drive the moonlet coding agent from Python.

```python
with moonlet.Agent(cwd="my-project") as agent:
    print(agent.run("What does this project do?").text)
```
"""

from ._agent import Agent
from ._errors import MoonletError, ProcessError, RunError, SessionError
from ._events import Event, Notice, Result, StopReason, Text, Thought, ToolCall, ToolResult

__all__ = [
    "Agent",
    "Event",
    "MoonletError",
    "Notice",
    "ProcessError",
    "Result",
    "RunError",
    "SessionError",
    "StopReason",
    "Text",
    "Thought",
    "ToolCall",
    "ToolResult",
]
