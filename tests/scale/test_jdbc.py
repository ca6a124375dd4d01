"""The JDBC driver that Metabase and DBeaver use, beside a busy daemon."""

import subprocess
from pathlib import Path

import pytest

from broker import JARS
from support import steady_feed


@pytest.mark.parametrize("version", ["1.5.6.0", "2.0.0.1"])
def test_pooled_connections_list_the_marts_and_follow_each_publish(site, version):
    site.watch()
    program = Path(__file__).with_name("BiClient.java")
    with steady_feed(site):
        command = ["java", "-cp", JARS / f"duckdb_jdbc-{version}.jar", program, site.home.bi, "30"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    rows = [line.split("\t") for line in result.stdout.splitlines() if "\t" in line]
    assert [row[1] for row in rows if row[0] == "client"] == ["followed"] * 4
    tables, columns = ({row[1]: row[2] for row in rows if row[0] == kind} for kind in ("table", "column"))
    assert (sorted(tables), list(columns)) == (site.column("show tables"), site.column("describe agent_runs"))
    assert tables["agent_runs"].startswith("One row for each kept run")
    assert "null" not in columns.values()
    assert " error " not in site.log.read_text()
