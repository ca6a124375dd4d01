"""When the daemon updates the marts that are not core: in a lull if that is cheap, and always after LAG_SECONDS."""

import logging
import time

from agentmart import warehouse
from agentmart.daemon.cycles import Cycles
from agentmart.sql import scalar
from agentmart.summary import Summary

log = logging.getLogger("agentmart")

LAG_SECONDS = 30


class Others:
    def __init__(self, cycles: Cycles) -> None:
        self._cycles, self._pipeline = cycles, cycles.pipeline
        self._reported = warehouse.last_batch(self._pipeline.connection())
        self._behind_since: float | None = None
        self._running_since: float | None = None
        self._last_change = self._rested_at = 0.0

    def fall_behind(self) -> None:
        self._last_change = time.monotonic()
        self._behind_since = self._behind_since or self._last_change

    def tend(self, at_once: bool) -> bool:
        """Starts an update that is due, or does it `at_once`. Returns whether one has just ended."""
        cycles, plan = self._cycles, self._pipeline.plan
        if self._running_since is None and not self._is_due(at_once):
            return False
        # The user's models go through dbt, which needs the warehouse to itself.
        if at_once or (plan and plan.user_models):
            self._behind_since, self._running_since = None, self._running_since or time.monotonic()
            cycles.update_all()
        elif self._running_since is None:
            self._behind_since, self._running_since = None, time.monotonic()
            cycles.start_others()
            return False
        elif cycles.others.is_busy():
            return False
        else:
            cycles.publish()
        self._rested_at = self._running_since + 10 * (time.monotonic() - self._running_since)
        self._running_since = None
        self._log_summary()
        return True

    def _is_due(self, at_once: bool) -> bool:
        if self._behind_since is None:
            return False
        now = time.monotonic()
        in_lull = now - self._last_change > 1 and now > self._rested_at
        return at_once or in_lull or now - self._behind_since > LAG_SECONDS

    def _log_summary(self) -> None:
        if not self._pipeline.plan:
            return
        con = self._pipeline.connection()
        summary = Summary.since(con, self._reported)
        self._reported = scalar(con, "select batch_id from state.models where name = 'record_counts'")
        if summary.records["loaded"]:
            log.info("%s", summary, extra={"fields": summary.records})
        for warning in (*summary.causes, *summary.unread):
            log.warning("%s", warning)
