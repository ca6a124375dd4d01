"""The stretch of time that a report covers."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

DEFAULT_LENGTH = timedelta(days=7)
_EPOCH = datetime(1970, 1, 1)
_STEP_MINUTES = (1, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 7 * 1440, 30 * 1440, 365 * 1440)


@dataclass(frozen=True)
class Period:
    """Whole windows, so that every mart agrees on what is inside. Times are UTC."""

    since: datetime
    until: datetime
    window: timedelta
    zone: ZoneInfo

    @property
    def previous_since(self) -> datetime:
        return self.since - (self.until - self.since)

    def step(self, most_points: int) -> timedelta:
        """A round length for the points of a chart, in whole windows."""
        steps = [-(-timedelta(minutes=minutes) // self.window) * self.window for minutes in _STEP_MINUTES]
        return next((step for step in steps if (self.until - self.since) / step <= most_points), steps[-1])

    def label(self, time: datetime) -> str:
        return f"{time.replace(tzinfo=UTC).astimezone(self.zone):%Y-%m-%d %H:%M}"


def floor(time: datetime, window: timedelta) -> datetime:
    return time - (time - _EPOCH) % window


def ceiling(time: datetime, window: timedelta) -> datetime:
    return time + (_EPOCH - time) % window
