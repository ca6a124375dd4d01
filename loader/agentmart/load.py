"""The one-shot load, for the command line, cron and orchestrators."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from agentmart.alerts.notifier import Notifier
from agentmart.errors import AgentmartError, explain
from agentmart.home import STREAMS, Home
from agentmart.ingest import inbox
from agentmart.ingest.inbox import Found
from agentmart.ingest.tidy import KEEP, AfterLoad
from agentmart.monitoring.health import Health
from agentmart.monitoring.summary import Summary
from agentmart.pipeline import Pipeline, open_pipeline
from agentmart.storage import locks, warehouse
from agentmart.transform import scaffold

# A backfill updates the core marts after about this many records, which bounds the memory of each update.
ROWS_PER_UPDATE = 4_000_000

Progress = Callable[[str, int, int], None]


def initialize(home: Home) -> list[str]:
    """Makes a home, with empty marts for BI tools to connect to. Returns the files it wrote."""
    written = scaffold.create(home)
    with open_pipeline(home) as pipeline:
        pipeline.update()
        if pipeline.build_problem:
            raise AgentmartError(pipeline.build_problem)
    return written


def load(
    home: Home,
    stream: str | None = None,
    paths: Sequence[str | Path] = (),
    after_load: AfterLoad = KEEP,
    on_progress: Progress = lambda stage, done, total: None,
) -> Summary:
    """Loads what is new in the inbox, or else `paths` as `stream`, and updates every mart."""
    named = _find(home, stream, paths)
    with _alerts_sent(home.require()), locks.turn(home), _failure_recorded(home), closing(Pipeline(home)) as pipeline:
        intake = pipeline.intake
        repriced = pipeline.reprice()
        first_batch = warehouse.last_batch(pipeline.connection())
        if paths:
            intake.offer_named(named)
        else:
            intake.scan()
        total, loaded = intake.backlog[1], 0

        def show(stage: str = "Reading files") -> None:
            on_progress(stage, total - intake.backlog[1], total)

        while intake.has_work:
            show()
            loaded += intake.load(ROWS_PER_UPDATE, on_batch=show, is_final=True)
            if intake.has_work:
                show("Updating marts")
                pipeline.transform(core_only=True)
        show("Updating marts")
        pipeline.update()
        after_load.apply(home, intake.ledger)

        health = pipeline.health()
        health.write(home)
        if not pipeline.plan:
            raise AgentmartError("\n".join([*health.model_problems, f"{loaded:,} records are safely stored."]))
        summary = Summary.since(pipeline.connection(), first_batch)
        summary.repriced, summary.pending, summary.problems = repriced, health.pending, health.problems
        return summary


@contextmanager
def _alerts_sent(home: Home) -> Iterator[None]:
    """Once the turn is over, so that a slow delivery holds up no other writer."""
    started = time.time()
    try:
        yield
    except Exception as error:
        with suppress(OSError):
            Notifier(home).check(Health(error=explain(error)), complete_until=0)
        raise
    Notifier(home).check(Health.read(home), complete_until=started)


@contextmanager
def _failure_recorded(home: Home) -> Iterator[None]:
    """So that `status --check` fails until a later load succeeds."""
    try:
        yield
    except Exception as error:
        replace(Health.read(home), error=explain(error)).write(home)
        raise


def _find(home: Home, stream: str | None, paths: Sequence[str | Path]) -> list[Found]:
    if bool(stream) != bool(paths) or (stream and stream not in STREAMS):
        raise AgentmartError(f"To load files by name, give both --stream ({', '.join(STREAMS)}) and their paths.")
    for path in paths:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            raise AgentmartError(f"{path} is not a file or a folder.")
    return [found for path in paths for found in inbox.walk(stream or "", home.locate(path))]
