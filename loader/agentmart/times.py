"""Times as users type them. Inside, every time is UTC and has no zone."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from agentmart.errors import AgentmartError

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def age(text: str) -> timedelta | None:
    """Of `now`, or of a text such as 24h or 30d."""
    if match := re.fullmatch(r"(\d{1,4}) ?([hdw])|now", text.strip().lower()):
        return timedelta(**{_UNITS[match[2] or "h"]: int(match[1] or 0)})
    return None


def parse(text: str, zone: tzinfo) -> datetime:
    """An ISO date or time, in `zone` unless it has an offset, or an `age`."""
    try:
        time = datetime.fromisoformat(text) if (past := age(text)) is None else datetime.now(UTC) - past
    except ValueError:
        raise AgentmartError(
            f"Cannot read the time {text!r}. Write 2026-10-09, '2026-10-09 11:00', 24h, 7d or now."
        ) from None
    if not 1990 <= time.year <= 2100:
        raise AgentmartError(f"{text} is outside the years that records can have, 2000 to 2099.")
    return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)
