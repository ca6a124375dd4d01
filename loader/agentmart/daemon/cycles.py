"""How the daemon drives a pipeline: what a cycle does itself, and what it leaves to the worker."""

from agentmart.daemon.worker import Worker
from agentmart.pipeline import Pipeline
from agentmart.publish.merging import Merger
from agentmart.transform.plan import update_others

# A cycle checkpoints seldom, so that the warehouse's row groups start large, and then does one merge in each table.
_SETTINGS = "set checkpoint_threshold = '64MB'; set max_vacuum_tasks = 1"


class Cycles:
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.worker = Worker()
        self._merger = Merger(pipeline.publisher.generations)
        pipeline.before_close.append(self.worker.finish)

    def run(self, records: int) -> None:
        """Updates the core marts after `records` new ones, and publishes."""
        self.pipeline.connection().execute(_SETTINGS)
        self.pipeline.transform(core_only=True)
        self._merger.count(records)
        # Just before a publish, a spare is most likely to be free.
        if not self.worker.is_busy() and (merge := self._merger.next_job()):
            self.worker.start(merge)
        self.publish()

    def publish(self) -> None:
        if plan := self.pipeline.plan:
            self.pipeline.publisher.publish(self.pipeline.connection(), plan.tables, is_light=True)

    def start_others(self) -> None:
        """Has the marts that are not core catch up. The first publish after that includes them."""
        if not (plan := self.pipeline.plan):
            return
        cursor = self.pipeline.connection().cursor()

        def update() -> None:
            with cursor:
                update_others(cursor.execute("set enable_progress_bar = false"), plan)

        self.worker.start(update)

    def update_all(self) -> None:
        """Returns once every model is up to date and published."""
        self.worker.wait()
        self.pipeline.update()
