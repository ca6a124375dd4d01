"""How the daemon drives a pipeline: what a cycle does itself, and what it leaves to other threads."""

from agentmart.daemon.worker import Worker
from agentmart.pipeline import Pipeline
from agentmart.publish.merging import Merger
from agentmart.sql import Connection
from agentmart.transform.plan import Plan, update_others

# Cycles are heavy from one of this many records, until one of fewer than this many.
HEAVY_RECORDS, LIGHT_RECORDS = 10_000, 4_000

# Heavy cycles write each row once: a commit over the threshold skips the log, and row groups are not merged. Light
# ones checkpoint seldom, so that the warehouse's row groups start large, and then do one merge in each table.
_HEAVY = "set checkpoint_threshold = '16MB'; set max_vacuum_tasks = 0"
_LIGHT = "set checkpoint_threshold = '64MB'; set max_vacuum_tasks = 1"


class Cycles:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.publishing, self.others = Worker(pipeline.connection), Worker(pipeline.connection)
        self._merger = Merger(pipeline.publisher.generations)
        self._is_heavy = False
        pipeline.before_close += [self.publishing.finish, self.others.finish, self._merger.finish]

    def run(self, records: int) -> None:
        """Updates the core marts after `records` new ones, and publishes."""
        self._is_heavy = records >= (LIGHT_RECORDS if self._is_heavy else HEAVY_RECORDS)
        self.pipeline.connection().execute(_HEAVY if self._is_heavy else _LIGHT)
        self.pipeline.transform(core_only=True)
        self._merger.count(records)
        self.publish()

    def publish(self) -> None:
        """After a heavy cycle, it runs beside the next one. After a light one that would only wait for a spare."""
        if not (plan := self.pipeline.plan):
            return
        if self._is_heavy or self.publishing.is_busy():
            self.publishing.start(lambda con: self._publish_to_last_spare(con, plan))
        else:
            self._merger.start_if_due()
            self.pipeline.publisher.publish(self.pipeline.connection(), plan.tables, is_light=True)

    def start_others(self) -> None:
        """Has the marts that are not core catch up. The first publish after that includes them."""
        if plan := self.pipeline.plan:
            self.others.start(lambda con: update_others(con, plan))

    def update_all(self) -> None:
        """Returns once every model is up to date and published."""
        self.others.wait()
        self.publishing.wait()
        self.pipeline.update()

    def _publish_to_last_spare(self, con: Connection, plan: Plan) -> None:
        # Each file in use must be given every row, so two are quicker than three.
        self.pipeline.publisher.generations.await_grace()
        self.pipeline.publisher.publish(con, plan.tables)
