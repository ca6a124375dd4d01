"""What became of the records that a load or the daemon took in."""

from dataclasses import dataclass, field

from agentmart.sql import Connection, records, scalar

OUTCOMES = ("loaded", "kept", "filtered", "duplicates", "rejected")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def record_counts(con: Connection, where: str = "true") -> dict[str, int]:
    totals = ", ".join(f"coalesce(sum({name}), 0) as {name}" for name in OUTCOMES)
    return records(con, f"select {totals} from record_counts where {where}")[0]


@dataclass
class Cause:
    reason: str
    count: int
    file: str  # The first record that was rejected for this reason.
    line: int

    def __str__(self) -> str:
        return f"{self.count:,} rejected: {self.reason} (first at {self.file} line {self.line})"


def rejection_causes(con: Connection, where: str = "true") -> list[Cause]:
    rows = con.execute(
        "select reason, count(*), arg_min(file, record_id), arg_min(line, record_id) "
        f"from rejected_records where {where} group by reason order by 2 desc, 1"
    )
    return [Cause(*row) for row in rows.fetchall()]


def unpriced_runs(con: Connection) -> int:
    count: int = scalar(con, "select coalesce(sum(unpriced_traces), 0) from agent_performance_daily")
    return count


def describe_unpriced(count: int) -> str:
    return f"{plural(count, 'run')} unpriced. Run `agentmart prices sync`, or see the table unpriced_models"


@dataclass
class Summary:
    records: dict[str, int] = field(default_factory=lambda: dict.fromkeys(OUTCOMES, 0))
    causes: list[Cause] = field(default_factory=list)
    unpriced: int = 0  # Among all runs, not only these.
    pending: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Files that cannot be read, and models that failed.

    @classmethod
    def since(cls, con: Connection, batch_id: int) -> "Summary":
        counts = record_counts(con, f"loaded_batch > {batch_id}")
        return cls(counts, rejection_causes(con, f"batch_id > {batch_id}"), unpriced_runs(con))

    def details(self) -> list[str]:
        unpriced = [describe_unpriced(self.unpriced)] if self.unpriced else []
        return [*map(str, self.causes), *(f"pending: {line}" for line in self.pending), *unpriced]

    def __str__(self) -> str:
        return describe_counts(self.records)


def describe_counts(counts: dict[str, int]) -> str:
    outcomes = "{kept:,} kept, {filtered:,} filtered, {duplicates:,} duplicate, {rejected:,} rejected"
    return f"{plural(counts['loaded'], 'record')} loaded: {outcomes.format(**counts)}"
