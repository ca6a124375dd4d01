"""The command line: a thin layer over the package's functions.

Commands import what they use inside their bodies, so that `--help` and the quick ones start quickly.
"""

from agentmart.cli import examples, extras, load, maintenance, query, removal, report, status, trace  # noqa: F401
from agentmart.cli.app import main

__all__ = ["main"]
