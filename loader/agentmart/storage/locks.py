"""Turns at the warehouse, which one process at a time may open.

A process queues at the gate, takes the writer lock, and leaves the gate. The daemon looks at the gate between
cycles and steps aside for whoever is there. The kernel drops a dead process's locks, so none goes stale.
"""

import fcntl
import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from agentmart.home import Home

log = logging.getLogger("agentmart")


def try_lock(home: Home, name: str) -> IO[bytes] | None:
    """The lock, held until it is closed, or None if someone has it."""
    folder = home.data / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        file = stack.enter_context((folder / name).open("ab"))
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        stack.pop_all()
        return file


def hold(home: Home, name: str, while_waiting: Callable[[], None] = lambda: None) -> IO[bytes]:
    """Waits for the lock, which is then held until it is closed."""
    while not (lock := try_lock(home, name)):
        while_waiting()
        time.sleep(0.02)
    return lock


def is_held(home: Home, name: str) -> bool:
    try:
        with (home.data / "locks" / name).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def is_wanted(home: Home) -> bool:
    """Whether another process is waiting for its turn."""
    return is_held(home, "gate")


@contextmanager
def turn(home: Home, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Waits for the warehouse and holds it. `while_waiting` is called often, and may raise to give up."""
    announce_at: float | None = time.monotonic() + 3

    def waiting() -> None:
        nonlocal announce_at
        if announce_at and time.monotonic() > announce_at:
            log.info("waiting for another load or dbt command to finish")
            announce_at = None
        while_waiting()

    with hold(home, "gate", waiting):
        writer = hold(home, "writer", waiting)
    with writer:
        yield


def is_open(path: Path, for_writing: bool = False) -> bool | None:
    """Whether anyone has a file open. Linux tells that by refusing a lease, but only to the file's owner; else None."""
    if not hasattr(fcntl, "F_SETLEASE"):
        return None
    with path.open("rb") as file:
        try:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # A broken lease would send SIGIO, which kills.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK if for_writing else fcntl.F_WRLCK)
        except BlockingIOError:
            return True
        except OSError:
            return None
    return False
