"""Opens the receiver's port, and keeps a server process on it for as long as the daemon runs."""

import errno
import ipaddress
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from agentmart.errors import AgentmartError
from agentmart.home import Home

log = logging.getLogger("agentmart")

TOKEN = "AGENTMART_OTLP_TOKEN"


@contextmanager
def receiving(home: Home, host: str, port: int) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            listeners = [stack.enter_context(listener).fileno() for listener in _listen(host, port)]
        except OSError as error:
            raise AgentmartError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
        lifeline, our_end = os.pipe()
        stack.callback(os.close, lifeline)
        is_ending = threading.Event()

        def keep_serving() -> None:
            command = [sys.executable, "-P", "-m", "agentmart.receiver.server", str(home.root), *map(str, listeners)]
            while not is_ending.is_set():
                with subprocess.Popen(
                    command, stdin=lifeline, stdout=subprocess.PIPE, pass_fds=listeners, text=True
                ) as server:
                    for line in server.stdout or ():
                        log.warning("the receiver %s", line.strip())
                if not is_ending.wait(1):
                    log.error("the receiver ended with code %s, and is started again", server.returncode)

        keeper = threading.Thread(target=keep_serving)
        keeper.start()
        log.info("receiving on %s port %s", host, port)
        try:
            yield
        finally:
            is_ending.set()
            os.close(our_end)
            keeper.join()


def _listen(host: str, port: int) -> list[socket.socket]:
    """On each of the host's addresses that this machine has."""
    found = {(family, place) for family, *_, place in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)}
    is_local = all(ipaddress.ip_address(place[0]).is_loopback for _, place in found)
    if not is_local and not os.environ.get(TOKEN, "").strip():
        raise AgentmartError(f"Other machines can reach {host}, so set {TOKEN} to a secret that clients must send.")
    listeners = []
    for family, place in sorted(found):
        try:
            listeners.append(_bind(family, place))
        except OSError as error:
            if not (listeners and error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)):
                raise
    return listeners


def _bind(family: int, place: tuple[object, ...]) -> socket.socket:
    for _ in range(20):  # The receiver of a daemon that was killed takes a moment to let go.
        try:
            return socket.create_server(place, family=family, backlog=1024)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        time.sleep(0.1)
    return socket.create_server(place, family=family, backlog=1024)
