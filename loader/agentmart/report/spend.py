"""Where the money went, and what changed it."""

from collections import defaultdict
from typing import Any

from agentmart.report.scope import Scope
from agentmart.report.views import Row, Views, short
from agentmart.storage.sql import identifier
from agentmart.text import plural

MOST_SERIES = 7  # Of a chart, besides one for the rest.
_NO_MODEL, _NO_VALUE = "no model named", "not set"
_REMEDIES = {
    "no_price": ("No price is known", "Add a row to seeds/dim_models.csv"),
    "no_model": ("No model is named", "Have the producer send a model or a cost"),
    "no_usage": ("No tokens are reported", "Have the producer send token counts or a cost"),
}


def add(scope: Scope, views: Views) -> None:
    scope.con.execute(
        f"create temp table spent as select {views.key} as agent, tenant_id, model, {views.period.sql} as is_now, "
        f"if(is_now, {views.point}, null) as point, sum(cost_usd) as cost, "
        f"bool_or(unpriced_reason is not null) as is_partial from spending where {views.both} group by all"
    )
    _add_charts(scope, views)
    for view in views.all.values():
        view["rankings"], view["unpriced"] = [], []
    for title, column in (("agent", "agent"), ("model", "model"), ("tenant", "tenant_id")):
        if column not in scope.labels:
            _add_ranking(scope, views, title, column, "spent")
    for name in (name for name in scope.dimensions if name not in scope.labels):
        rows = (
            f"(select {views.key} as agent, {identifier(name)} as label, {views.period.sql} as is_now, "
            f"sum(cost_usd) as cost, bool_or(is_unpriced) as is_partial from runs where {views.both} group by all)"
        )
        _add_ranking(scope, views, name, "label", rows)
    _add_unpriced(scope, views)
    for view in views.all.values():
        view["drivers"] = drivers(view.get("now"), view.get("before"))


def drivers(now: Row | None, before: Row | None) -> dict[str, float] | None:
    """The change in spend, as parts that add up to it. Spend is runs, times tokens a run, times dollars a token."""
    if not (now and before and now["priced_runs"] and before["priced_runs"]):
        return None
    (cost, runs, tokens), (old_cost, old_runs, old_tokens) = (
        [float(row[name] or 0) for name in ("total_cost_usd", "priced_runs", "priced_tokens")] for row in (now, before)
    )
    by_runs = (runs - old_runs) * old_cost / old_runs
    if not (tokens and old_tokens):
        return {"runs": by_runs, "run_cost": cost - old_cost - by_runs}
    by_tokens = (tokens - runs * old_tokens / old_runs) * old_cost / old_tokens
    return {"runs": by_runs, "tokens": by_tokens, "price": cost - old_cost - by_runs - by_tokens}


def _add_charts(scope: Scope, views: Views) -> None:
    charts: dict[tuple[str | None, str], dict[str, list[float]]] = defaultdict(
        lambda: defaultdict(lambda: [0.0] * len(views.starts))
    )
    for agent, model, point, cost in scope.con.execute(
        "select agent, model, point, sum(cost)::double from spent where is_now and cost is not null group by all"
    ).fetchall():
        for key in (None, agent):
            charts[key, "by_model"][model or _NO_MODEL][point] += cost
            charts[key, "by_agent"][views.name_of(agent)][point] += cost
    for key, view in views.all.items():
        for chart in ("by_model", "by_agent"):
            view[chart] = _largest(charts[key, chart], 2 if key and views.is_crowded else MOST_SERIES)


def _largest(series: dict[str, list[float]], most: int) -> list[tuple[str, list[float]]]:
    ranked = sorted(series.items(), key=lambda item: (-sum(item[1]), item[0]))
    if len(ranked) > most + 1:
        rest = [costs for _, costs in ranked[most:]]
        ranked[most:] = [(plural(len(rest), "other"), [sum(point) for point in zip(*rest, strict=True)])]
    return [(short(name), [short(cost) for cost in costs]) for name, costs in ranked]


def _add_ranking(scope: Scope, views: Views, title: str, column: str, rows: str) -> None:
    """Each row is a name, its spend, its earlier spend, and whether either is incomplete. The last may be the rest."""
    found: dict[str | None, list[list[Any]]] = defaultdict(list)
    for key, count, label, now, before, *flags in scope.con.execute(
        f"""
        with totals as (
            select if(grouping(view) = 0, view, null) as view, label,
                if(bool_or(is_now), sum(cost) filter (is_now), 0) as now,
                if(bool_and(is_now), 0, sum(cost) filter (not is_now)) as before,
                bool_or(is_now and is_partial) as is_partial, bool_or(not is_now and is_partial) as was_partial
            from (select agent as view, {column} as label, is_now, cost, is_partial from {rows})
            group by label, cube (view)
        ),
        ranked as (
            select *, least(
                row_number() over (partition by view order by now desc nulls last, before desc, label),
                if(view is null, {views.most_rows(None)}, {views.most_rows("")}) + 1
            ) as place
            from totals
        )
        select view, count(*), any_value(label), sum(now), sum(before), bool_or(is_partial), bool_or(was_partial)
        from ranked group by view, place order by place
        """
    ).fetchall():
        name = views.name_of(label) if column == "agent" else label or (_NO_MODEL if column == "model" else _NO_VALUE)
        found[key].append([short(name) if count == 1 else plural(count, "other"), now, before, *flags, count > 1])
    for key, view in views.all.items():
        is_telling = [row[0] for row in found[key]] not in ([], [_NO_VALUE]) and not (key and column == "agent")
        view["rankings"] += [{"title": title, "rows": found[key]}] * is_telling


def _add_unpriced(scope: Scope, views: Views) -> None:
    for view, row in views.rows(
        f"select {views.key} as agent, model, unpriced_reason, count(distinct run_id) filter (run_id < 0) "
        "+ count(*) filter (run_id > 0) as runs "  # Only a traced run, whose id is negative, can have several rows.
        f"from spending where {views.period.sql} and unpriced_reason is not null "
        "group by model, unpriced_reason, cube (agent) order by runs desc, model, unpriced_reason"
    ):
        view["unpriced"].append([short(row["model"] or _NO_MODEL), row["runs"], *_REMEDIES[row["unpriced_reason"]]])
