"""A breach of an alert rule, in words."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

_FORMS = {
    "error_rate": "{:.1%}",
    "p95_latency": "{:,.0f} ms",
    "window_tokens": "{:,.0f} tokens",
    "silent_minutes": "{:,g} minutes",
}
_FIGURES = ("observed", "threshold", "period_start")


@dataclass
class Breach:
    rule: str
    metric: str
    scope: dict[str, str]  # The tenant_id, agent_id and dimensions that it is limited to.
    observed: float
    threshold: float
    since: datetime

    @classmethod
    def of(cls, alert: dict[str, Any]) -> Breach:
        """From a row of `queries.current_alerts`."""
        scope = {name: value for name, value in labels(alert).items() if value and name not in ("rule", "metric")}
        return cls(alert["rule"], alert["metric"], scope, *(alert[name] for name in _FIGURES))

    @property
    def subject(self) -> str:
        dimensions = dict(self.scope)
        tenant, agent = dimensions.pop("tenant_id", "all tenants"), dimensions.pop("agent_id", "all agents")
        return f"{agent} of {tenant}" + "".join(f" with {name} {value}" for name, value in dimensions.items())

    @property
    def figures(self) -> str:
        form = _FORMS.get(self.metric, "${:,.2f}")
        if form.format(self.observed) == form.format(self.threshold) or 0 < self.threshold < 0.01:
            form = form.replace(".2f", ".6f").replace(".1%", ".3%")
        return f"{self.metric} is {form.format(self.observed)}, over the limit of {form.format(self.threshold)}"

    def __str__(self) -> str:
        return f"{self.rule}: {self.figures}, for {self.subject} since {self.since:%Y-%m-%d %H:%M} UTC"


def labels(alert: dict[str, Any]) -> dict[str, str]:
    """What tells an alert from the others: its rule, metric, tenant, agent and dimensions."""
    return {name: value or "" for name, value in alert.items() if name not in _FIGURES}
