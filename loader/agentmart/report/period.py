"""The stretch of time that a report covers, and the earlier one that it is compared with."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from agentmart import times
from agentmart.errors import AgentmartError
from agentmart.report.scope import Scope
from agentmart.storage.sql import scalar

_DAY, _WEEK = timedelta(days=1), timedelta(days=7)
_EPOCH = datetime(1970, 1, 1)
_STEP_MINUTES = (1, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 7 * 1440, 30 * 1440, 365 * 1440)
# The earlier period may begin before the first run, for as long as this period takes for such a share of its runs.
_MOST_UNCOVERED = 0.01


@dataclass(frozen=True)
class Period:
    """Whole windows, so that every mart agrees on what is inside. Times are UTC."""

    since: datetime
    until: datetime
    window: timedelta
    zone: ZoneInfo

    @property
    def sql(self) -> str:
        return f"(window_start >= timestamp '{self.since}' and window_start < timestamp '{self.until}')"

    def step(self, most_points: int) -> timedelta:
        """A round length for the points of a chart, in whole windows."""
        steps = [-(-timedelta(minutes=minutes) // self.window) * self.window for minutes in _STEP_MINUTES]
        return next((step for step in steps if (self.until - self.since) / step <= most_points), steps[-1])

    def local(self, time: datetime) -> datetime:
        return time.replace(tzinfo=UTC).astimezone(self.zone)

    def label(self, time: datetime) -> str:
        """A time that occurs twice, when clocks go back, also gets its zone's name."""
        local = self.local(time)
        is_repeated = local.utcoffset() != local.replace(fold=1 - local.fold).utcoffset()
        return f"{local:%Y-%m-%d %H:%M}" + f" {local:%Z}" * is_repeated

    def earlier_by(self, shift: timedelta) -> Period:
        """As long as this one, from the same time on the clock."""
        since = _floor((self.local(self.since) - shift).astimezone(UTC).replace(tzinfo=None), self.window)
        return replace(self, since=since, until=min(since + (self.until - self.since), self.since))


def choose(scope: Scope, since: str | None, until: str | None) -> Period:
    """By default, the week up to the last run. Never beyond the present."""
    window = timedelta(minutes=scope.settings["window_minutes"])
    first, last = _extent(scope, window)
    present = _floor(times.now(), window) + window
    start = _floor(times.parse(since, scope.zone), window) if since else None
    if until:
        end = min(
            _floor(times.parse(until, scope.zone) - timedelta.resolution, window) + window,
            max(present, last or present),
        )
    else:
        end = last if last and not (start and start >= last) else present
    if not start:
        start = max(_floor(end - _WEEK, window), first if first and first < end else _EPOCH)
    if since and since == until:
        next_day = times.parse(since, UTC) + _DAY
        raise AgentmartError(f"--until is excluded, so that period is empty. For that day, use --until {next_day:%F}.")
    if start >= end:
        raise AgentmartError("--since must be earlier than --until, and than now.")
    return Period(start, end, window, scope.zone)


def comparable(scope: Scope, period: Period) -> Period | None:
    """The same hours of the same days of the week, as far as this period has data. None if the data begins too late.

    A period of up to a day may fall back on the day before, if both are working days or neither is.
    """
    first, last = _extent(scope, period.window)
    if not first or not last or last <= period.since:
        return None
    period = replace(period, until=min(period.until, last))
    length = period.local(period.until) - period.local(period.since)  # On the clock.
    shifts = [max(1, -(-length // _WEEK)) * _WEEK]
    ends = [period.local(time) for time in (period.since, period.until - period.window)]
    if length <= _DAY and all((end.weekday() < 5) == ((end - _DAY).weekday() < 5) for end in ends):
        shifts.append(_DAY)
    for earlier in map(period.earlier_by, shifts):
        is_uncovered = f"window_start < timestamp '{period.since + (first - earlier.since)}'"
        share = f"sum(total_traces) filter ({is_uncovered}) / sum(total_traces)"
        if (scalar(scope.con, f"select {share} from windows where {period.sql}") or 0) <= _MOST_UNCOVERED:
            return earlier
    return None


def _extent(scope: Scope, window: timedelta) -> tuple[datetime | None, datetime | None]:
    """From the start of the first run's window to the end of the last's."""
    return scope.first_window, scope.last_run and _floor(scope.last_run, window) + window


def _floor(time: datetime, window: timedelta) -> datetime:
    return time - (time - _EPOCH) % window
