"""The Kafka client's settings. They hold passwords, so no value from the file may reach a message or a log."""

from dataclasses import dataclass, field
from pathlib import Path

from agentmart.errors import AgentmartError

# Counting each message once depends on the first two, and `debug` would log handshakes.
_RESERVED = ("enable.auto.commit", "enable.partition.eof", "debug", "bootstrap.servers", "group.id")


@dataclass(frozen=True)
class Settings:
    values: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def read(cls, path: Path) -> Settings:
        """A file of `name=value` lines, with librdkafka's names."""
        values = {}
        for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
            name, equals, value = (part.strip() for part in line.partition("="))
            if name.startswith("#") or not line.strip():
                continue
            if not equals:
                raise AgentmartError(f"{path} line {number} is not of the form name=value.")
            if name in _RESERVED:
                raise AgentmartError(f"{path} line {number}: remove {name}, which cannot be set here.")
            values[name] = value
        return cls(values)

    def hide(self, message: object) -> str:
        """The client quotes values in its errors."""
        text = str(message)
        for value in sorted(filter(None, self.values.values()), key=len, reverse=True):
            text = text.replace(value, "***")
        return text
