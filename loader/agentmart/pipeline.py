"""One writer's hold on a home: takes in files, updates the models and publishes."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from decimal import Decimal

import duckdb

from agentmart import queries, seeds
from agentmart.errors import AgentmartError
from agentmart.home import Home
from agentmart.ingest.intake import Intake
from agentmart.monitoring.health import Health
from agentmart.monitoring.summary import describe_repricing
from agentmart.prices import changes
from agentmart.publish.publisher import Publisher
from agentmart.storage import locks, warehouse
from agentmart.storage.sql import Connection
from agentmart.transform import culprits, outcome, runner, scaffold
from agentmart.transform import plan as plans
from agentmart.transform.keys import KeyIndex
from agentmart.transform.project import Project

# How long a project that failed to build is left alone, unless it changes.
RETRY_SECONDS = 30


class Pipeline:
    """The caller holds the turn until `close`. After an error, close it and open another."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._con: Connection | None = None
        self._keys: KeyIndex | None = None
        # For threads that use the warehouse, which is also closed whenever dbt has to run.
        self.before_close: list[Callable[[], None]] = []
        self._project, self._prices = Project(home), Project(home, changes.FILES)
        self._taken_prices = ""  # Their fingerprint.
        self._failed: tuple[str, float] = ("", 0.0)
        self._dbt_problem: str | None = None
        self._price_problem: str | None = None
        self.publisher = Publisher(home)
        try:
            scaffold.refresh(home)
            scaffold.create_inbox(home)
            self.intake = Intake(home, self.connection)
            self.plan = plans.read(self.connection())
        except BaseException:
            self.close()
            raise

    @property
    def build_problem(self) -> str | None:
        return self._price_problem or self._dbt_problem

    def connection(self) -> Connection:
        if not self._con:
            self._con = warehouse.connect(self.home)
            self._con.execute(warehouse.JOINS_AS_WRITTEN)
        return self._con

    def close(self) -> None:
        for finish in self.before_close:
            finish()
        self.publisher.generations.settle()
        con, self._con, self._keys = self._con, None, None
        if con:
            with suppress(duckdb.Error):  # What was committed is in the write-ahead log.
                con.close()

    def needs_build(self) -> bool:
        fingerprint = self._project.fingerprint()
        if self.plan and self.plan.fingerprint == fingerprint:
            self._dbt_problem = None
            return False
        return fingerprint != self._failed[0] or time.monotonic() > self._failed[1]

    def has_price_edits(self) -> bool:
        return self._prices.fingerprint() != self._taken_prices

    def reprice(self) -> list[str]:
        """Takes up edited prices. Returns lines that say what changed, for which it also updates the marts."""
        if not self.has_price_edits():
            return []
        self._taken_prices, self._price_problem, self._failed = self._prices.fingerprint(), None, ("", 0.0)
        try:
            change = changes.Change.find(self.connection(), self.home)
        except AgentmartError as error:
            change, self._price_problem = None, str(error)
        if not change:
            return []
        self.close()  # No other thread may be at work on the marts.
        before = self._costs()
        change.apply(self.connection())
        return describe_repricing(before, self._costs()) if before else []

    def build(self) -> None:
        """Runs dbt if the project has changed. If that fails, the last good plan is kept for as long as it is whole."""
        if not self._taken_prices:
            self.reprice()
        if not self.needs_build():
            return
        fingerprint = self._project.fingerprint()
        try:
            # Checked first: a build that stopped half way would void the last good plan.
            for name in seeds.SHAPES:
                seeds.read(self.home, name)
            self._run_dbt()
            self._dbt_problem = None
        except AgentmartError as error:
            self._dbt_problem = str(error)
            self._failed = (fingerprint, time.monotonic() + RETRY_SECONDS)
        self.plan = plans.read(self.connection())

    def transform(self, core_only: bool) -> None:
        """Brings the marts up to the last batch."""
        self._setting_aside(lambda: self._transform(core_only))

    def update(self, core_only: bool = False) -> None:
        """Transforms and publishes, and finishes any removal of records."""
        is_removing = warehouse.is_removing(self.connection())
        core_only = core_only and not is_removing
        self._setting_aside(lambda: self._publish(core_only))
        if not self.plan:
            return
        if not core_only and not self.build_problem:
            self._build_users(self.plan)
        if is_removing:
            self.close()
            self.publisher.generations.drop_spares()
            with closing(warehouse.connect(self.home)) as con:
                warehouse.compact(con, self.home)

    def health(self) -> Health:
        ledger = self.intake.ledger
        troubled = [(name, ledger.files[stream, name]) for stream, name in sorted(ledger.troubled)]
        failed = self.connection().execute(
            "select name, if(build is null, 'withdrawn', 'withheld'), problem "
            "from state.user_models where problem is not null"
        )
        published = self.plan.user_models if self.plan else []
        models = ["the model {} is {}: {}".format(*row) for row in failed.fetchall() if row[0] in published]
        if self.build_problem:
            effect = "The marts follow the last good seeds and models" if self.plan else "The marts wait"
            models.insert(0, f"{self.build_problem}\n{effect} until this is fixed.")
        files, size = self.intake.backlog
        return Health(
            backlog_files=files,
            backlog_bytes=size,
            file_problems=[f"cannot read {name}: {file.problem}" for name, file in troubled if file.problem],
            model_problems=models,
            failed_tests=outcome.failed_tests(self.connection()),
            pending=[
                f"{name} ends in {file.unread:,} bytes that are not yet a whole JSON value"
                for name, file in troubled
                if file.unread
            ],
        )

    def _costs(self) -> dict[str | None, Decimal | None]:
        """By model. Empty if dbt has to run, which builds afresh and may change costs for other reasons."""
        if not self.plan or self.plan.fingerprint != self._project.fingerprint():
            return {}
        self.transform(core_only=False)
        return queries.costs_by_model(self.connection())

    def _run_dbt(self) -> None:
        self.close()
        try:
            runner.build_ours(self.home)
        except runner.ModelError as error:
            if plans.read(self.connection()) and not error.is_about_a_value:
                raise
            self.close()  # A record may be the cause, and it takes a plan to find one.
            runner.build_ours(self.home, reads_records=False)

    def _transform(self, core_only: bool) -> None:
        self.build()
        if self.plan:
            con = self.connection()
            folder = warehouse.private_folder(self.home) / "keys"
            self._keys = self._keys or KeyIndex(con, folder, self.plan.lookup_keys)
            plans.update_core(con, self.plan, self._keys)
            # The others may lag, but must not be published empty.
            if not core_only or not plans.done_batch(con, self.plan, is_core=False):
                plans.update_others(con, self.plan)

    def _publish(self, core_only: bool) -> None:
        self._transform(core_only)
        if self.plan:
            self.publisher.publish(self.connection(), self.plan.tables)

    def _setting_aside(self, work: Callable[[], None]) -> None:
        """Repeats the work for as long as a record can be blamed for its failure."""
        while True:
            try:
                return work()
            except culprits.ERRORS:
                self.close()
                if not (self.plan and self._set_aside(self.connection(), self.plan)):
                    raise
                self.plan = plans.read(self.connection())

    def _set_aside(self, con: Connection, plan: plans.Plan) -> bool:
        if (done := plans.done_batch(con, plan, is_core=True)) < warehouse.last_batch(con):
            return culprits.set_aside(con, plan, done, are_staged=False)
        return culprits.set_aside(con, plan, self.publisher.done_batch(con, plan.tables), are_staged=True)

    def _build_users(self, plan: plans.Plan) -> None:
        if not plan.user_models:
            return
        progress = dict(self.connection().execute("select name, batch_id from state.user_models").fetchall())
        done = min(progress.get(name, -1) for name in plan.user_models)
        latest = warehouse.last_batches(self.connection())
        if done < max(latest.values()):
            self.close()
            runner.build_users(self.home, plan.user_models, afresh=max(done, 0) < latest[warehouse.PRICE_CHANGES])
            self.plan = plans.read(self.connection())


@contextmanager
def open_pipeline(home: Home, while_waiting: Callable[[], None] = lambda: None) -> Iterator[Pipeline]:
    """Waits for the turn, and opens a pipeline for as long as it lasts."""
    with locks.turn(home, while_waiting), closing(Pipeline(home)) as pipeline:
        yield pipeline
