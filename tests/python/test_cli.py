"""The command line as a new user meets it."""

import csv
import io
import json
import os
import subprocess

import click
import pytest
from click.testing import CliRunner

from agentmart import __version__
from agentmart.cli import main
from support import BIN, REPO, run

NAMES = ["\x1b[31mred\x9b0m", "</script><b>x", "=1+1", "@sum(1)"]


def test_names_stay_text_in_every_format(site):
    site.load(*(run(agent=name, latency_ms=1) for name in NAMES), '{"agent": "\x1b[2J"}')
    sql = "select agent_id, -latency_ms as n from agent_runs order by 1"
    for arguments in (("query", sql), ("query", sql, "--format", "csv"), ("rejects",)):
        printed = site.process(*arguments).stdout
        assert "\\x1b[" in printed
        assert not {"\x1b", "\x9b"} & set(printed)
    rows = list(csv.reader(io.StringIO(site.cli("query", sql, "--format", "csv").stdout)))
    assert rows[2:] == [["</script><b>x", "-1"], ["'=1+1", "-1"], ["'@sum(1)", "-1"]]
    assert [row["agent_id"] for row in json.loads(site.cli("query", sql, "--format", "json").stdout)] == NAMES
    nested = site.cli("query", "select histogram(date '2026-01-01') as h, ['nan'::double] as l", "--format", "json")
    assert json.loads(nested.stdout) == [{"h": {"2026-01-01": 1}, "l": [None]}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("query", "from agent_run"), 'Did you mean "agent_runs"'),
        (("query", "create table t (a int)"), "read-only"),
        (("status", "--home", "seeds"), "Run `agentmart init`"),
        (("prune", "--before", "01/02/2026"), "YYYY-MM-DD"),
        (("forget", "--tenant", "acme", "--where", "Tenant_ID=globex"), "only once"),
    ],
)
def test_an_error_names_the_fix_and_shows_no_traceback(site, arguments, message):
    result = site.process(*arguments)
    assert result.returncode != 0
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_piped_load_prints_only_its_summary(site):
    site.drop(run(cost_usd=1))
    assert site.process("load").stderr == "1 record loaded: 1 kept, 0 filtered, 0 duplicate, 0 rejected\n"


def test_version_and_completion():
    assert __version__ in CliRunner().invoke(main, ["--version"]).stdout
    env = os.environ | {"_AGENTMART_COMPLETE": "bash_complete", "COMP_WORDS": "agentmart wa", "COMP_CWORD": "1"}
    assert subprocess.run([BIN / "agentmart"], env=env, capture_output=True, text=True).stdout == "plain,watch\n"


def reference(command, name, parent=None):
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    pages = [f"## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"]
    for child_name, child in sorted(getattr(command, "commands", {}).items()):
        pages += reference(child, child_name, context)
    return pages


def test_the_command_reference_is_current():
    """With UPDATE_DOCS=1, this writes it."""
    path = REPO / "docs/commands.md"
    text = "\n".join([path.read_text().partition("\n## ")[0], *reference(main, "agentmart")])
    if os.environ.get("UPDATE_DOCS"):
        path.write_text(text)
    assert path.read_text() == text
