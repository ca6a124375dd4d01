"""Brings edited prices into the warehouse as a batch with no records, so that only their own runs are priced again."""

from dataclasses import dataclass
from datetime import UTC, datetime

from agentmart import seeds
from agentmart.home import Home
from agentmart.prices import listing, tables
from agentmart.storage.sql import Connection, scalar, transaction
from agentmart.storage.warehouse import PRICE_CHANGES, last_batch

SEEDS = ("dim_models", "price_adjustments")
FILES = (*(f"seeds/{name}.csv" for name in SEEDS), f"seeds/{listing.NAME}")


@dataclass
class Change:
    edited: dict[str, seeds.Seed]
    catalogue: listing.Listing
    is_catalogue_new: bool

    @classmethod
    def find(cls, con: Connection, home: Home) -> Change | None:
        """A seed that the warehouse does not hold at all is left for dbt to build."""
        held = dict(con.execute("select name, fingerprint from state.models").fetchall())
        read = {name: seeds.read(home, name) for name in SEEDS}
        edited = {name: seed for name, seed in read.items() if held.get(name, seed.fingerprint) != seed.fingerprint}
        catalogue = listing.read(home)
        last = scalar(con, "select arg_max(catalogue, (batch_id, loaded_at)) from raw.price_changes")
        is_new = last != catalogue.fingerprint
        return cls(edited, catalogue, is_new) if edited or is_new else None

    def apply(self, con: Connection) -> None:
        with transaction(con):
            for name, seed in self.edited.items():
                con.execute(f"create or replace table {name} as {seed.select}")
                con.execute("update state.models set fingerprint = ? where name = ?", [seed.fingerprint, name])
            for name, rows in self.catalogue.tables().items() if self.is_catalogue_new else ():
                cells = """(select unnest(from_json(?, '[["VARCHAR"]]')) as cells)"""
                columns = ", ".join(tables.cast_cells(name, first=1))
                con.execute(f"create or replace table raw.{name} as select {columns} from {cells}", [rows])
            # With no records there is nothing to price again.
            last = last_batch(con)
            batch = last + 1 if last else 0
            now = datetime.now(UTC).replace(tzinfo=None)
            con.execute("insert into raw.price_changes values (?, ?, ?)", [batch, now, self.catalogue.fingerprint])
            con.execute("insert into state.batches values (?, ?)", [batch, now])
            con.execute("update state.streams set batch_id = ? where stream = ?", [batch, PRICE_CHANGES])
