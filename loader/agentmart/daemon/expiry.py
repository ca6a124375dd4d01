"""`watch --prune-content-after`: `prune --content` on a timer."""

import logging
import time

from agentmart import times
from agentmart.daemon.cycles import Cycles
from agentmart.errors import AgentmartError
from agentmart.maintenance import retention

log = logging.getLogger("agentmart")


class Expiry:
    def __init__(self, age: str | None) -> None:
        self._age, self._due, length = age, 0.0, times.age(age or "now")
        if length is None:
            raise AgentmartError(f"--prune-content-after takes an age such as 30d or 12h, not {age}.")
        # So content outlives its age by a thirtieth, and by at most a day.
        self._seconds = min(max(length.total_seconds() / 30, 10), 86_400)

    def run_if_due(self, cycles: Cycles) -> None:
        pipeline = cycles.pipeline
        if not self._age or time.monotonic() < self._due or pipeline.build_problem or not pipeline.plan:
            return
        self._due = time.monotonic() + min(self._seconds, 600)  # If it fails.
        cycles.update_all()
        removed = retention.strip(pipeline, self._age)
        self._due = time.monotonic() + self._seconds
        if removed.records:
            log.info(
                "removed the content of %s records; %s files still hold some", removed.records, len(removed.holders)
            )
