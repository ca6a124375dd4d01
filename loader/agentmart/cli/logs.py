"""The log, on stderr: plain lines or JSON."""

import json
import logging
from datetime import UTC, datetime

from agentmart.text import plain


class _Formatter(logging.Formatter):
    def __init__(self, form: str) -> None:
        super().__init__()
        self._form = form

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        level, message = record.levelname.lower(), record.getMessage()
        if self._form == "json":
            return json.dumps({"time": time, "level": level, "message": message} | getattr(record, "fields", {}))
        return plain(f"{time} {level:<7} {message}")


def configure(form: str = "plain") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(form))
    log = logging.getLogger("agentmart")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
