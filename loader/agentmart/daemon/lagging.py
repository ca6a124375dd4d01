"""When the daemon updates the marts that are not core: in a lull if that is cheap, and always after LAG_SECONDS."""

import logging
import time

from agentmart import queries
from agentmart.daemon.cycles import Cycles
from agentmart.monitoring.summary import Summary
from agentmart.storage import warehouse

log = logging.getLogger("agentmart")

LAG_SECONDS = 30


class LaggingMarts:
    """They are behind from a cycle until an update starts, and updating from then until it is published."""

    def __init__(self, cycles: Cycles) -> None:
        self._cycles, self._pipeline = cycles, cycles.pipeline
        self._logged_batch = warehouse.last_batch(self._pipeline.connection())
        self._behind_since: float | None = None
        self._updating_since: float | None = None
        self._last_cycle = 0.0
        self._next_lull = 0.0  # Updates in a lull take at most a tenth of the time.
        # All that had arrived by these times is in the core marts, in the update under way, and in every mart.
        self.loaded_until = self._updating_until = self._updated_until = 0.0

    @property
    def complete_until(self) -> float:
        if not self._pipeline.plan:
            return 0
        return self._updated_until if self._behind_since or self._updating_since else self.loaded_until

    def fall_behind(self) -> None:
        self._last_cycle = time.monotonic()
        self._behind_since = self._behind_since or self._last_cycle

    def catch_up(self, at_once: bool, is_lull: bool) -> bool:
        """Starts an update that is due, or publishes one that has ended. Returns whether it published."""
        if not (
            self._updating_since or (self._behind_since and (at_once or self._is_due(self._behind_since, is_lull)))
        ):
            return False
        cycles, plan, started = self._cycles, self._pipeline.plan, self._updating_since or time.monotonic()
        # The user's models go through dbt, which needs the warehouse to itself.
        if at_once or (plan and plan.user_models):
            self._behind_since, self._updating_until = None, self.loaded_until
            cycles.update_all()
        elif cycles.worker.is_busy():
            return False
        elif self._updating_since:
            cycles.publish()
        else:
            self._behind_since, self._updating_since, self._updating_until = None, started, self.loaded_until
            cycles.start_others()
            return False
        self._updating_since, self._next_lull = None, started + 10 * (time.monotonic() - started)
        self._updated_until = self._updating_until
        self._log_summary()
        return True

    def _is_due(self, behind_since: float, is_lull: bool) -> bool:
        now = time.monotonic()
        return (is_lull and now > max(self._last_cycle + 1, self._next_lull)) or now > behind_since + LAG_SECONDS

    def _log_summary(self) -> None:
        if not self._pipeline.plan:
            return
        con = self._pipeline.connection()
        summary = Summary.since(con, self._logged_batch)
        self._logged_batch = queries.last_counted_batch(con)
        if summary.records["loaded"]:
            log.info("%s", summary, extra={"fields": summary.records})
        for warning in (*summary.causes, *summary.unread):
            log.warning("%s", warning)
