"""What the stand-in model says, and the log of what it served.

A prompt names its case, as in `case:parallel`. The model asks once for that case's tools, and then answers.
"""

import re
import threading
from dataclasses import dataclass, field
from uuid import uuid4

TOOLS = {
    "parallel": ["weather", "weather"],
    "recovered": ["lookup_order"],
    "stream": ["weather"],
    "delegate": ["ask_researcher"],
}
ARGUMENTS = {
    "weather": {"city": "Oslo"},
    "lookup_order": {"order": "17"},
    "ask_researcher": {"question": "case:research confidential"},
}
ANSWER = "A confidential answer."


@dataclass
class Call:
    """One request. Input includes both cache counts, and output includes reasoning."""

    id: str
    case: str
    model: str
    failed: bool
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    tools: list = field(default_factory=list)  # Each has an id, a name and arguments.


class Script:
    def __init__(self, own_tools):
        """`own_tools` gives, for one of our tools, the name and arguments of a tool that an agent has built in."""
        self.log = []
        self._tools = {name: {"name": name, "arguments": given} for name, given in ARGUMENTS.items()} | own_tools
        self._lock = threading.Lock()

    def next_call(self, request, model, offered, counts):
        """`request` is the body's text, `offered` its tools' names, and `counts` those that this API reports."""
        with self._lock:
            case, number = self._case(request), len(self.log)
            call = Call(uuid4().hex[:16], case, model, failed=case == "failing")
            if not call.failed:
                sizes = {"input": 2000, "output": 300, "cache_read": 600, "cache_write": 200, "reasoning": 100}
                for name in counts:
                    setattr(call, name, sizes[name] + sizes[name] // 50 * number)
                if not any(earlier.case == case and earlier.tools for earlier in self.log):
                    wanted = [self._tools[name] for name in TOOLS.get(case, [])]
                    call.tools = [tool | {"id": uuid4().hex[:16]} for tool in wanted if tool["name"] in offered]
            self.log.append(call)
            return call

    def _case(self, request):
        if named := re.search(r"case:([a-z]+)", request):
            return named[1]
        # OpenAI's Responses API can continue a conversation from an id alone.
        return next((call.case for call in self.log if call.id in request), "none")
