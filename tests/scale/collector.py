"""Runs the Collector that `make test-scale` builds from otelcol/."""

import re
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml

from support import free_port, wait_for


@contextmanager
def collecting(config, folder):
    """Yields the ports that stand in for the standard ones on which `config` listens."""
    ports = {int(port): free_port() for port in re.findall(r'endpoint: "?localhost:(431[78])', config)}
    config = re.sub(r'(endpoint: "?)localhost:(431[78])', lambda m: f"{m[1]}127.0.0.1:{ports[int(m[2])]}", config)
    settings = yaml.safe_load(config)
    settings["service"]["telemetry"] = {"metrics": {"level": "none"}}  # It would take a fixed port.
    (folder / "collector.yml").write_text(yaml.dump(settings))
    command = [Path(sys.prefix) / "collector", "--config", folder / "collector.yml"]

    def is_listening(port):
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command, umask=0o022) as process:
        try:
            wait_for(lambda: all(map(is_listening, ports.values())))
            yield ports
        finally:
            process.terminate()
