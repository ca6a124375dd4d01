"""File events from the inbox. They are hints: they can overflow, and some mounts send none."""

import logging
import os
import threading

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from agentmart.home import Home

log = logging.getLogger("agentmart")

# Not opens and closes, which our own reading would cause.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_MOST_PATHS = 10_000  # Beyond this, one scan is cheaper.


class Changes(events.FileSystemEventHandler):
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._paths: dict[str, None] | None = {}
        self._observer: BaseObserver | None = None
        self.arrived = threading.Event()

    def start(self) -> bool:
        """Whether events are available."""
        observer = Observer()
        try:
            observer.schedule(self, self._home.inbox, recursive=True, event_filter=_CHANGES, follow_symlink=True)
            observer.start()
        except OSError as error:
            log.warning("file events are unavailable, so the inbox is polled: %s", error)
            return False
        self._observer = observer
        return True

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        with self._lock:
            if isinstance(event, events.EventsLostEvent) or len(self._paths or ()) > _MOST_PATHS:
                self._paths = None
            elif self._paths is not None:
                self._paths.update((os.fsdecode(path), None) for path in (event.dest_path, event.src_path) if path)
            self.arrived.set()

    def take(self) -> list[str] | None:
        """The paths that changed since the last call, or None if some are unknown."""
        with self._lock:
            paths, self._paths = self._paths, {}
            self.arrived.clear()
        return None if paths is None else list(paths)
