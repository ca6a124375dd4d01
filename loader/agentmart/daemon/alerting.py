"""Checks the alert rules beside the cycles, so that a slow delivery delays none of them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from agentmart.alerts.notifier import Notifier
from agentmart.daemon.loop import Daemon
from agentmart.errors import explain
from agentmart.home import Home

log = logging.getLogger("agentmart")

CHECK_SECONDS = 5
# A rate can dip under its limit for a moment while its window fills.
SETTLE_SECONDS = 15


@contextmanager
def alerting(home: Home, daemon: Daemon) -> Iterator[None]:
    is_ending = threading.Event()

    def keep_checking() -> None:
        notifier = Notifier(home, SETTLE_SECONDS)
        while not is_ending.wait(CHECK_SECONDS):
            try:
                notifier.check(daemon.health, daemon.complete_until)
            except Exception as error:
                log.error("cannot check the alert rules: %s", explain(error))

    thread = threading.Thread(target=keep_checking)
    thread.start()
    try:
        yield
    finally:
        is_ending.set()
        thread.join()
