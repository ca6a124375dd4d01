"""The JDBC driver that Metabase and DBeaver use, beside a busy daemon."""

import subprocess
from pathlib import Path

import pytest

from broker import JARS
from support import run, steady_feed


@pytest.mark.parametrize("version", ["1.5.6.0", "2.0.1.0"])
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


def test_an_old_driver_opens_an_export(site, tmp_path):
    site.load(run(input_tokens=7))
    assert site.cli("export", tmp_path / "marts.duckdb").exit_code == 0
    program, query = Path(__file__).with_name("Query.java"), "select version() || ' ' || input_tokens from agent_runs"
    command = ["java", "-cp", JARS / "duckdb_jdbc-1.2.2.0.jar", program, tmp_path / "marts.duckdb", query]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "v1.2.2 7\n"
