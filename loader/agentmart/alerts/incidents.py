"""data/private/incidents.json: the breaches that have been announced, and who has yet to hear of them."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agentmart.alerts.delivery import Message
from agentmart.home import Home
from agentmart.storage import locks
from agentmart.storage.disk import write_whole

# The file keeps this much to spare, so that on a full disk, when a message matters most, it can be written in place.
_SPARE_BYTES = 8192


@dataclass
class Incident:
    """A breach from its start to its end, however many windows it lasts."""

    key: str
    scope: dict[str, str]
    seen_at: float  # When it was last in breach.
    messages: list[Message]  # Of its start, and then of its end.
    sent: dict[str, int] = field(default_factory=dict)  # How many of those each target has had.

    @property
    def is_open(self) -> bool:
        return len(self.messages) == 1


@dataclass
class Incidents:
    all: list[Incident] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # Why the last delivery to a target failed.
    failed_checks: int = 0  # How many checks in a row found loading to be failing.

    @classmethod
    def read(cls, home: Home) -> Incidents | None:
        try:
            state = json.loads(_path(home).read_bytes())
        except OSError, ValueError:
            return None
        incidents = [Incident(**i | {"messages": [Message(*m) for m in i["messages"]]}) for i in state["all"]]
        return cls(**state | {"all": incidents})

    def write(self, home: Home) -> bool:
        """Returns whether it could."""
        data = json.dumps(asdict(self)).encode()
        with suppress(OSError):
            write_whole(_path(home), data + b" " * _SPARE_BYTES)
            return True
        with suppress(OSError), _path(home).open("r+b", buffering=0) as file:
            size = _path(home).stat().st_size
            return len(data) <= size and file.write(data.ljust(size)) == size
        return False


def _path(home: Home) -> Path:
    return home.private / "incidents.json"


def forget(home: Home, labels: dict[str, str]) -> None:
    """Drops the incidents of an erased customer, and the others' examples, which may be that customer's."""
    with locks.hold(home, "alerts"):
        if state := Incidents.read(home):
            state.all = [i for i in state.all if not labels.items() <= {(n.lower(), v) for n, v in i.scope.items()}]
            for incident in state.all:
                incident.messages[0] = incident.messages[0]._replace(body=incident.messages[0].body.splitlines()[0])
            state.write(home)
