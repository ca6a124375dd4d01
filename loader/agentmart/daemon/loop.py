"""The daemon's cycle, and its recovery from errors."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from agentmart.daemon.cycles import Cycles
from agentmart.daemon.events import Changes
from agentmart.daemon.expiry import Expiry
from agentmart.daemon.lagging import LaggingMarts
from agentmart.errors import AgentmartError, explain
from agentmart.home import Home
from agentmart.ingest.intake import Intake
from agentmart.ingest.tidy import KEEP, AfterLoad, remove_received
from agentmart.monitoring.health import Health
from agentmart.pipeline import Pipeline, open_pipeline
from agentmart.storage import locks, warehouse
from agentmart.transform import scaffold

log = logging.getLogger("agentmart")

IDLE_WAKE_SECONDS = 0.2  # How soon an idle daemon notices a signal, or a process at the gate.
CHECK_SECONDS = 2  # How often it looks for an edited project, and reports its health.
RESCAN_SECONDS = 10  # How often at most it scans an inbox that sends events, in case one was lost.
MAX_BACKOFF_SECONDS = 30
# A cycle costs much the same up to either of these, so less data waits for more.
ENOUGH_RECORDS, ENOUGH_BYTES = 50, 1 << 20


@dataclass(frozen=True)
class Options:
    poll: bool = False
    interval: float | None = None
    after_load: AfterLoad = KEEP
    content_age: str | None = None  # Such as 30d.
    max_delay: float = 5


class _Stopped(Exception):
    pass


class Daemon:
    def __init__(self, home: Home, options: Options) -> None:
        self._home = home.require()
        self._options = options
        self._changes = Changes(home)
        self._expiry = Expiry(options.content_age)
        self._has_events = False
        self.health = Health(failed_tests=Health.read(home).failed_tests)
        self._next_scan = self._next_load = 0.0
        self._has_scanned = False  # Since the inbox was last tidied.
        self._backoff = 0.0
        self._stopping = False
        self._looked_at = 0.0
        self.complete_until = 0.0  # The marts hold all that had arrived by this time.
        self.cycles = 0
        self.errors = 0
        self.last_cycle_seconds = 0.0

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Makes this the home's one daemon. `run` belongs inside."""
        # `status` holds this lock for an instant when it looks at it.
        for _ in range(10):
            if lock := locks.try_lock(self._home, "daemon"):
                break
            time.sleep(0.02)
        else:
            raise AgentmartError(f"Another `agentmart watch` is already running in {self._home.root}.")
        with lock:
            yield

    def stop(self) -> None:
        """Has `run` finish its cycle and return. Takes no lock, so a signal handler may call it."""
        self._stopping = True

    def run(self) -> None:
        scaffold.create_inbox(self._home)
        self.health.write(self._home)
        # Watch first and scan after, so that no file falls between the two.
        self._has_events = not (self._options.poll or self._options.interval) and self._changes.start()
        log.info("watching %s", self._home.inbox)
        try:
            while not self._stopping:
                try:
                    with open_pipeline(self._home, self._while_waiting) as pipeline:
                        self._serve(pipeline)
                except _Stopped:
                    break
                except warehouse.NewerFormatError:
                    raise
                except Exception as error:
                    self._back_off(error)
        finally:
            self._changes.stop()
        log.info("stopped")

    def _serve(self, pipeline: Pipeline) -> None:
        """Runs cycles until told to stop, or until another process wants the warehouse."""
        intake = pipeline.intake
        if not self._options.interval:
            self._next_scan = 0
        cycles = Cycles(pipeline)
        lagging = LaggingMarts(cycles)
        is_first, next_check = True, 0.0
        while True:
            self._look(pipeline)
            started = time.monotonic()
            is_checking, is_last = started >= next_check, self._stopping or locks.is_wanted(self._home)
            if intake.has_work:
                self.health.behind_since = self.health.behind_since or time.time()
            if is_repriced := is_checking and pipeline.has_price_edits():
                for line in pipeline.reprice():
                    log.info("%s", line)
            is_waiting = not (is_first or is_last) and self._may_wait(intake)
            records = intake.load() if intake.has_work and not is_waiting else 0
            if records:
                self._next_load = started + self._options.max_delay
                remove_received(self._home, intake.ledger)
            if records or is_first or is_repriced or (is_checking and pipeline.needs_build()):
                if is_first:  # What failed before must succeed before we report a recovery.
                    pipeline.update(core_only=True)
                    cycles.warm_up()
                else:
                    cycles.run(records)
                lagging.fall_behind()
                self.cycles += 1
                self.last_cycle_seconds = time.monotonic() - started
            if not intake.has_work:
                self.health.behind_since = None
                lagging.loaded_until = self._looked_at

            is_drained = bool(self._options.interval or is_first) and not intake.has_work
            is_checking |= lagging.catch_up(at_once=(is_last and self._stopping) or is_drained, is_lull=not is_waiting)
            self.complete_until = max(self.complete_until, lagging.complete_until)
            if is_checking:
                cycles.free_space()
            if not intake.has_work:
                self._tidy(cycles)
            if is_checking:
                self._report(pipeline.health())
                next_check = time.monotonic() + CHECK_SECONDS
            if is_last:
                return
            is_first = False
            if is_waiting or not intake.has_work:
                until = min(self._next_scan, self._next_load) if is_waiting else self._next_scan
                self._changes.arrived.wait(min(IDLE_WAKE_SECONDS, max(0, until - time.monotonic())))

    def _may_wait(self, intake: Intake) -> bool:
        """Whether there are records to load, but few, and the last cycle was recent."""
        if self._options.interval or time.monotonic() >= self._next_load:
            return False
        records, size = intake.gather()
        return 0 < records < ENOUGH_RECORDS and size < ENOUGH_BYTES

    def _tidy(self, cycles: Cycles) -> None:
        """Needs all that was read to be loaded."""
        if self._has_scanned:
            self._options.after_load.apply(self._home, cycles.pipeline.intake.ledger)
            self._has_scanned = False
        self._expiry.run_if_due(cycles)

    def _look(self, pipeline: Pipeline) -> None:
        now, paths = time.time(), self._changes.take()
        started = time.monotonic()
        if self._has_events or started >= self._next_scan:
            self._looked_at = now
        if paths is not None and started < self._next_scan:
            for path in paths:
                pipeline.intake.notice(path)
            return
        pipeline.intake.scan()
        self._has_scanned = True
        # Scans of a large inbox are spaced out so that they stay a small share of the time.
        spent = time.monotonic() - started
        pause = max(RESCAN_SECONDS, 300 * spent) if self._has_events else max(1, 10 * spent)
        self._next_scan = started + (self._options.interval or pause)

    def _report(self, health: Health) -> None:
        for problem in health.problems:
            if problem not in self.health.problems:
                log.error("%s", problem)
        if self.health.error:
            log.info("recovered")
        self.health, self._backoff = replace(health, behind_since=self.health.behind_since), 0
        self.health.write(self._home)

    def _while_waiting(self) -> None:
        if self._stopping:
            raise _Stopped
        if time.time() - self.health.updated_at > CHECK_SECONDS:
            if self._changes.arrived.is_set():
                self.health.behind_since = self.health.behind_since or time.time()
            self.health.write(self._home)

    def _back_off(self, error: Exception) -> None:
        self.errors += 1
        self._backoff = min(2 * self._backoff or 0.5, MAX_BACKOFF_SECONDS)
        self._next_scan = 0
        self.health.error = explain(error)
        self.health.write(self._home)
        log.error("the cycle failed, and is tried again in %g s: %s", self._backoff, self.health.error)
        until = time.monotonic() + self._backoff
        while not self._stopping and time.monotonic() < until:
            time.sleep(IDLE_WAKE_SECONDS)
