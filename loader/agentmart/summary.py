"""What became of the records that a load or the daemon took in."""

from dataclasses import dataclass, field

from agentmart.sql import Connection, records, scalar

OUTCOMES = ("loaded", "kept", "filtered", "duplicates", "rejected")
_REMEDIES = {
    "no_price": "Run `agentmart prices sync`, or add a price to seeds/dim_models.csv, for {}",
    "no_model": "Some name no model: their producer must send one, or a cost",
    "no_usage": "The producer must send token counts or a cost for {}",
}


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


def unpriced_advice(con: Connection) -> list[str]:
    """One line if any run is unpriced, with the remedy for each reason."""
    if not (count := unpriced_runs(con)):
        return []
    models = dict(
        con.execute("select unpriced_reason, list(model order by model) from unpriced_models group by 1").fetchall()
    )
    advice = [
        remedy.format(_some([model or "runs that name no model" for model in models[reason]]))
        for reason, remedy in _REMEDIES.items()
        if reason in models
    ]
    return [". ".join([f"{plural(count, 'run')} unpriced", *advice, "See the table unpriced_models"])]


def unread_advice(con: Connection, where: str = "true") -> list[str]:
    """One line for each instrumentation whose spans hold usage or a model that was not read."""
    rows = con.execute(
        "select scope, list(name order by spans desc, name), max(spans) "
        f"from (select scope, name, sum(records) as spans from unread_fields where {where} group by all) "
        "group by scope order by 3 desc, 1 limit 10"
    )
    return [
        f"{plural(spans, 'span')} of {scope or 'an unnamed scope'} had usage or a model under names that are not read: "
        f"{_some(names)}. See the table unread_fields"
        for scope, names, spans in rows.fetchall()
    ]


def _some(names: list[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


@dataclass
class Summary:
    records: dict[str, int] = field(default_factory=lambda: dict.fromkeys(OUTCOMES, 0))
    causes: list[Cause] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    unpriced: int = 0  # Among all runs, not only these.
    advice: list[str] = field(default_factory=list)  # On those.
    pending: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Files that cannot be read, and models that failed.

    @classmethod
    def since(cls, con: Connection, batch_id: int) -> "Summary":
        counts = record_counts(con, f"loaded_batch > {batch_id}")
        is_new = f"batch_id > {batch_id}"
        causes, unread = rejection_causes(con, is_new), unread_advice(con, is_new)
        return cls(counts, causes, unread, unpriced_runs(con), unpriced_advice(con))

    def details(self) -> list[str]:
        return [*map(str, self.causes), *(f"pending: {line}" for line in self.pending), *self.unread, *self.advice]

    def __str__(self) -> str:
        return describe_counts(self.records)


def describe_counts(counts: dict[str, int]) -> str:
    outcomes = "{kept:,} kept, {filtered:,} filtered, {duplicates:,} duplicate, {rejected:,} rejected"
    return f"{plural(counts['loaded'], 'record')} loaded: {outcomes.format(**counts)}"
