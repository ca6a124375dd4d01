"""What became of the records that were taken in, and what to do about it, in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from agentmart import queries
from agentmart.storage.sql import Connection
from agentmart.text import plural

_REMEDIES = {
    "no_price": "The catalogue has no price, or the seller is not known: add a row to seeds/dim_models.csv for {}",
    "no_model": "Some name no model: their producer must send one, or a cost",
    "no_usage": "The producer must send token counts or a cost for {}",
}


@dataclass
class Summary:
    records: dict[str, int] = field(default_factory=lambda: dict.fromkeys(queries.OUTCOMES, 0))
    causes: list[str] = field(default_factory=list)  # Of rejections.
    unread: list[str] = field(default_factory=list)
    unpriced: int = 0  # Among all runs, not only these.
    unpriced_advice: list[str] = field(default_factory=list)
    repriced: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # Files that cannot be read, and models and tests that failed.

    @classmethod
    def since(cls, con: Connection, batch_id: int) -> Summary:
        causes = [
            f"{count:,} rejected: {reason} (first at {file} line {line})"
            for reason, count, file, line in queries.rejection_causes(con, batch_id)
        ]
        unread = [_describe_unread(*row) for row in queries.unread_fields(con, batch_id)]
        unpriced = queries.unpriced_runs(con)
        advice = [_describe_unpriced(unpriced, queries.unpriced_models(con))] if unpriced else []
        return cls(queries.record_counts(con, batch_id), causes, unread, unpriced, advice)

    def details(self) -> list[str]:
        pending = (f"pending: {line}" for line in self.pending)
        return [*self.repriced, *self.causes, *pending, *self.unread, *self.unpriced_advice]

    def __str__(self) -> str:
        return describe_counts(self.records)


def describe_counts(counts: dict[str, int]) -> str:
    outcomes = "{kept:,} kept, {filtered:,} filtered, {duplicates:,} duplicate, {rejected:,} rejected"
    return f"{plural(counts['loaded'], 'record')} loaded: {outcomes.format(**counts)}"


def describe_repricing(before: dict[str | None, Decimal | None], after: dict[str | None, Decimal | None]) -> list[str]:
    """A line for each of the models whose total cost changed most, and one for all of them."""

    def dollars(amount: Decimal | None) -> str:
        return "unpriced" if amount is None else f"${amount:,.2f}" if amount >= 1 else f"${amount:.6f}"

    def line(name: str, old: Decimal | None, new: Decimal | None) -> str:
        change = (new or Decimal(0)) - (old or 0)
        return f"repriced {name}: {dollars(old)} to {dollars(new)} ({'-' if change < 0 else '+'}{dollars(abs(change))})"

    def total(costs: dict[str | None, Decimal | None], *models: str | None) -> Decimal:
        return sum((costs.get(model) or Decimal(0) for model in models), Decimal(0))

    changed = [model for model in after if before.get(model) != after[model]]
    changed.sort(key=lambda model: abs(total(after, model) - total(before, model)), reverse=True)
    lines = [line(model or "runs with no model", before.get(model), after[model]) for model in changed[:10]]
    in_all = line(f"{len(changed):,} models in all", total(before, *changed), total(after, *changed))
    return lines + [in_all] * (len(changed) > 1)


def _describe_unpriced(count: int, models: dict[str, list[str | None]]) -> str:
    advice = [
        remedy.format(_some([model or "runs that name no model" for model in models[reason]]))
        for reason, remedy in _REMEDIES.items()
        if reason in models
    ]
    return ". ".join([f"{plural(count, 'run')} unpriced", *advice, "See the table unpriced_models"])


def _describe_unread(source: str, scope: str | None, are_statuses: bool, names: list[str], count: int) -> str:
    if are_statuses:
        return (
            f"{plural(count, 'run')} failed only for an unknown status: {_some(names)}. "
            "List any that is a success in the var success_statuses"
        )
    holder = f"spans of {scope or 'an unnamed scope'}" if source == "otlp" else f"records in {source}"
    kinds = "usage or a model" if source == "otlp" else "usage, a cost or an error"
    return f"{holder} had {kinds} under names that are not read: {_some(names)}. Map them in the var fields"


def _some(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
