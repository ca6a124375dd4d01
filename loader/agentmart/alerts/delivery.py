"""Sends messages through Apprise. Its URLs hold secrets, so neither they nor Apprise's log are ever shown."""

import hashlib
import logging
import os
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

URLS = "AGENTMART_NOTIFY_URLS"
_TIMEOUT_SECONDS = 20
# Apprise escapes markup, but not in every title, and leaves mentions such as @everyone. A zero-width space breaks both.
_LIVE = re.compile(r"((?<![\w.])@|\](?=\())")


class Message(NamedTuple):
    title: str
    body: str
    kind: str  # One of Apprise's: failure, success or info.


@dataclass(frozen=True)
class Target:
    id: str  # A digest of its URL.
    name: str
    service: Any  # None if Apprise cannot read the URL.

    @property
    def problem(self) -> str | None:
        return f"{self.name} is not a URL that Apprise can read" if self.service is None else None

    def send(self, message: Message, incident: str) -> str | None:
        """Returns why it failed, if it did."""
        import apprise

        if self.problem:
            return self.problem
        if self.service.secure_protocol == "pagerduty":  # Otherwise the end of an incident would page again.
            self.service.action, self.service.dedup = "map", incident
        title, body = (_LIVE.sub("\\1\u200b", text) for text in message[:2])
        sender = apprise.Apprise(self.service, asset=apprise.AppriseAsset(async_mode=False))
        result = sender.notify(body, title, message.kind, apprise.NotifyFormat.TEXT, timeout=_TIMEOUT_SECONDS)
        if result:
            return None
        status = re.search(r"error=([1-5]\d\d)\b", " ".join(entry.message for entry in result.logs()))
        return f"{self.name} " + (f"answered {status[1]}" if status else "could not be reached")


def targets() -> list[Target]:
    if not (urls := os.environ.get(URLS, "").strip()):
        return []
    import apprise  # It takes a while, and most homes do without it.
    from apprise.utils.parse import parse_urls

    for name in ("apprise", "urllib3"):
        logging.getLogger(name).addHandler(logging.NullHandler())
        logging.getLogger(name).propagate = False
    found = []
    for number, url in enumerate(dict.fromkeys(parse_urls(urls)), 1):  # type: ignore[no-untyped-call]
        service = apprise.Apprise.instantiate(url)
        name = f"URL {number} of {URLS}" + ("" if service is None else f" ({service.service_name})")
        found.append(Target(hashlib.sha256(url.encode()).hexdigest()[:16], name, service))
    return found
