"""How the daemon drives a pipeline: what a cycle does itself, and what it leaves to other threads."""

from collections.abc import Callable

from agentmart.daemon.worker import Worker
from agentmart.pipeline import Pipeline
from agentmart.publish.merging import Merger
from agentmart.storage import warehouse
from agentmart.storage.sql import Connection
from agentmart.transform import runner
from agentmart.transform.plan import Plan, update_others

# Cycles are heavy from one of this many records, until one of fewer than this many.
HEAVY_RECORDS, LIGHT_RECORDS = 10_000, 4_000
# Outside its memory limit, DuckDB holds about 1 KB for each column of each row group that it has written, until the
# file is closed. So that is done after this many rows, as a batch counts them: about a million spans with prompts.
REOPEN_ROWS = 5_000_000

# Large cycles leave row groups that need no merging, and a commit over the threshold skips the log. Small ones
# checkpoint seldom, so that the warehouse's row groups start large, and then do one merge in each table.
_LARGE = "set checkpoint_threshold = '24MB'; set max_vacuum_tasks = 0"
_SMALL = "set checkpoint_threshold = '64MB'; set max_vacuum_tasks = 1"


class Cycles:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.worker, self.publishing = Worker(), Worker()
        self._merger = Merger(pipeline.publisher.generations)
        self._is_heavy = False
        self._rows_since_merge = 0
        pipeline.publisher.generations.wants_all_spares = True
        pipeline.before_close += [self.publishing.finish, self.worker.finish]

    def warm_up(self) -> None:
        """Does now what would hold up a later cycle."""
        if self.pipeline.plan and self.pipeline.plan.user_models:
            runner.dbt()

    def run(self, records: int) -> None:
        """Updates the core marts after `records` new ones, and publishes."""
        self._is_heavy = records >= (LIGHT_RECORDS if self._is_heavy else HEAVY_RECORDS)
        rows = self.pipeline.intake.last_rows  # An export is one record, but of many spans.
        self._rows_since_merge += rows
        if self._rows_since_merge >= REOPEN_ROWS and not self.worker.is_busy():
            self.pipeline.close()
            warehouse.merge_tiny_row_groups(self.pipeline.home)
            self._rows_since_merge = 0
        self.pipeline.connection().execute(_LARGE if rows >= LIGHT_RECORDS else _SMALL)
        self.pipeline.transform(core_only=True)
        self._merger.count(records)
        self.publish()

    def publish(self) -> None:
        """After a heavy cycle, it runs beside the next one. After a light one that would only wait for a spare."""
        if not (plan := self.pipeline.plan):
            return
        if self._is_heavy:
            self._start(self.publishing, lambda con: self._publish_to_last_spare(con, plan))
            return
        self.publishing.wait()
        # Just before a publish, a spare is most likely to be free.
        if not self.worker.is_busy() and (merge := self._merger.next_job()):
            self.worker.start(merge)
        self.pipeline.publisher.publish(self.pipeline.connection(), plan.tables, is_light=True)

    def start_others(self) -> None:
        """Has the marts that are not core catch up. The first publish after that includes them."""
        if plan := self.pipeline.plan:
            self._start(self.worker, lambda con: update_others(con, plan))

    def free_space(self) -> None:
        """Gives up old spares and cached blocks, unless another thread may be using them."""
        if not self.publishing.is_busy():
            self.pipeline.publisher.generations.trim()
            if not self.worker.is_busy():
                warehouse.shrink_cache(self.pipeline.connection())

    def update_all(self) -> None:
        """Returns once every model is up to date and published."""
        self.worker.wait()
        self.publishing.wait()
        self.pipeline.update()

    def _start(self, worker: Worker, job: Callable[[Connection], None]) -> None:
        """Runs a job on a cursor of its own, once the worker is free."""
        worker.wait()
        cursor = self.pipeline.connection().cursor()

        def run() -> None:
            with cursor:
                job(cursor.execute("set enable_progress_bar = false"))

        worker.start(run)

    def _publish_to_last_spare(self, con: Connection, plan: Plan) -> None:
        # Each file in use must be given every row, so two are quicker than three.
        self.pipeline.publisher.generations.await_grace()
        self.pipeline.publisher.publish(con, plan.tables, lead=0.2)  # Every core is busy.
