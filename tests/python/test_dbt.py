"""A home as a dbt project: plain builds, the user's own models, and builds that go wrong."""

import json
import re
import shutil
import subprocess
import time
from decimal import Decimal

import duckdb
import pytest

from agentmart.home import Home
from agentmart.pipeline import open_pipeline
from agentmart.transform import scaffold
from spans import chat, export, span
from support import BIN, NO_TESTS, PRICE_HEADER, REPO, Site, dbt_succeeded, run

PRICED = run(model="claude-sonnet", input_tokens=1000)
PUBLISHED = "{{ config(materialized='table', meta={'publish': true}) }}\n"


def test_a_fresh_checkout_builds_and_follows_its_conventions(tmp_path):
    for name in ("models", "macros", "seeds", "profiles", "tests/dbt"):
        shutil.copytree(REPO / name, tmp_path / name)
    for name in ("dbt_project.yml", "profiles.yml"):
        shutil.copy(REPO / name, tmp_path, follow_symlinks=False)
    checkout = Site(Home.at(tmp_path))
    assert dbt_succeeded(checkout.dbt_process("build"))
    assert checkout.value("select count(*) from agent_runs") == 0

    manifest = json.loads((tmp_path / "target/manifest.json").read_text())
    names = [
        part["name"]
        for kind in ("macros", "docs")
        for part in manifest[kind].values()
        if part["package_name"] == "agentmart"
    ]
    assert [name for name in sorted(names) if not re.match(r"(\w+__|test_)?am_|materialization_", name)] == [
        "finish_build",
        "spark__list_relations_without_caching",
    ]
    nodes = manifest["nodes"]
    keyed = {n.get("attached_node") for n in nodes.values() if "unique" in n.get("test_metadata", {}).get("name", "")}
    for id_, model in ((id_, node) for id_, node in nodes.items() if node["resource_type"] == "model"):
        meta = model["config"]["meta"]
        assert model["description"], id_
        assert model["fqn"][1] == "staging" or not model["sources"], id_
        assert id_ in keyed or meta.get("strategy") in (None, "view", "whole"), id_
        if model["fqn"][1] == "marts":
            assert meta["publish"], id_
            assert model["contract"]["enforced"], id_
            assert all(column["description"] for column in model["columns"].values()), id_


@pytest.mark.slow
def test_the_loader_reads_no_dotenv_of_the_folder_that_it_runs_in(tmp_path):
    (tmp_path / ".env").write_text("DBT_TARGET=another_projects\n")
    subprocess.run([BIN / "agentmart", "init", "--home", "home"], cwd=tmp_path, check=True)
    assert Site(Home.at(tmp_path / "home")).value("select count(*) from agent_runs") == 0


@pytest.mark.slow
def test_a_build_from_elsewhere_upgrades_reprices_and_publishes_the_users_model(site, tmp_path):
    site.load(PRICED)
    site.seed("dim_models", PRICE_HEADER, "claude-sonnet,x,2,2")
    site.seed("teams", "agent_id,team", "a,blue")
    (site.root / "models/by_team.sql").write_text(
        PUBLISHED + "select team, cost_usd from {{ ref('agent_runs') }} join {{ ref('teams') }} using (agent_id)"
    )
    # As an earlier version would have left it.
    (site.root / ".agentmart/version").write_text("older")
    pricing = site.root / ".agentmart/macros/rules/pricing.sql"
    assert "/ 1000" in pricing.read_text()
    pricing.write_text(pricing.read_text().replace("/ 1000", "/ 10"))
    seeds = {path: path.read_bytes() for path in site.home.seeds.iterdir()}

    folders = ("--project-dir", site.root, "--profiles-dir", site.root)
    assert dbt_succeeded(site.dbt_process("build", *folders, *NO_TESTS, cwd=tmp_path))
    assert site.rows("from by_team") == [("blue", 2)]
    assert not list(tmp_path.iterdir())
    assert {path: path.read_bytes() for path in site.home.seeds.iterdir()} == seeds


@pytest.mark.slow
def test_a_users_model_that_fails_withholds_only_itself(site):
    for name, check in (
        ("sturdy", "true"),
        ("fragile", "case when input_tokens = 13 then error('unlucky') else true end"),
    ):
        sql = PUBLISHED + "select count(*) as n from {{ ref('agent_runs') }} where " + check
        (site.root / f"models/{name}.sql").write_text(sql)
    assert site.load(run()).problems == []
    (problem,) = site.load(run(input_tokens=13)).problems
    assert "fragile is withheld" in problem
    assert "unlucky" in problem
    assert [site.value(f"from {name}") for name in ("sturdy", "fragile")] == [2, 1]
    assert site.value("select count(*) from agent_runs") == 2


@pytest.mark.slow
def test_empty_partial_failed_and_killed_builds_leave_the_last_good_data(site):
    site.load(PRICED)
    good = site.everything()
    assert dbt_succeeded(site.dbt("run", "--empty", "--full-refresh"))
    assert dbt_succeeded(site.dbt("run", "--select", "agent_runs", "--vars", "{window_minutes: 1}"))
    assert site.everything() == good

    (site.root / "tests").mkdir()
    (site.root / "tests/no_runs.sql").write_text("from {{ ref('agent_runs') }}")
    failed = site.dbt(
        "build",
        "--select",
        "+agent_runs",
        "--indirect-selection",
        "cautious",
        "--vars",
        "{filtered_statuses: []}",
    )
    assert "FAIL 1 no_runs" in failed.stdout
    command = [BIN / "dbt", "run", "--full-refresh", "--vars", "{window_minutes: 2}"]
    with subprocess.Popen(command, cwd=site.root, stdout=subprocess.PIPE, text=True) as killed:
        next(line for line in killed.stdout if "OK created" in line and "main.agent_runs" in line)
        time.sleep(0.05)
        killed.kill()
    assert site.everything() == good

    (problem,) = site.load(PRICED).problems
    assert problem.startswith("the test no_runs failed")
    assert site.rows("select total_cost_usd, minute(window_end) from agent_performance_metrics") == [
        (Decimal("0.006"), 5)
    ]
    assert site.cli("status", "--check").exit_code == 1
    (site.root / "tests/no_runs.sql").write_text("from {{ ref('agent_runs') }} where false")
    assert dbt_succeeded(site.dbt("test", "--select", "no_runs"))
    assert site.cli("status", "--check").exit_code == 0


def test_the_test_of_outcomes_fails_for_each_count_that_is_wrong(site):
    site.drop(run(), "oops")
    site.load(export(span(1, None, chat(1))), stream="otlp")
    assert dbt_succeeded(site.dbt("test", "--select", "every_record_has_one_outcome"))
    (compiled,) = (site.root / "target/compiled").rglob("every_record_has_one_outcome.sql")
    with duckdb.connect(site.home.warehouse) as con:
        for damage, source in {
            "delete from int_priced_runs where source = 'otlp'": "otlp",
            "delete from int_priced_runs where source = 'agent_runs'": "agent_runs",
            "delete from rejected_records": "agent_runs",
            "delete from record_counts where source = 'otlp'": "otlp",
            "create or replace view raw.otlp as select * replace (99 as record_id) from stored.otlp": "otlp",
        }.items():
            assert con.execute(f"begin; {damage}; {compiled.read_text()}").fetchall() == [(source,)], damage
            con.rollback()


@pytest.mark.slow
def test_a_home_is_a_good_dbt_citizen(site, monkeypatch):
    (site.root / "macros").mkdir()
    names = ("percentile", "each", "keep", "update", "setting", "duckdb__percentile", "test_unique_key")
    (site.root / "macros/mine.sql").write_text("".join(f"{{% macro {name}() %}}1{{% endmacro %}}" for name in names))
    (site.root / "models/mine.md").write_text("{% docs run_id %}Mine.{% enddocs %}")
    site.drop(run(latency_ms=5))
    monkeypatch.setenv("AGENTMART_HOME", str(site.root))
    assert site.load().problems == []
    assert dbt_succeeded(site.dbt("run", "--threads", "4", "--full-refresh"))
    assert site.value("select p50_latency_ms from agent_performance_metrics") == 5
    fresh = site.dbt("source", "freshness")
    assert dbt_succeeded(fresh)
    assert (fresh.stdout.count("PASS freshness"), fresh.stdout.count("WARN")) == (3, 0)

    monkeypatch.delenv("AGENTMART_HOME")
    with open_pipeline(site.home) as pipeline:
        assert not pipeline.needs_build()
    subprocess.run(["git", "init", "--quiet"], cwd=site.root, check=True)
    added = subprocess.run(["git", "add", "--all", "--dry-run"], cwd=site.root, capture_output=True, text=True).stdout
    assert {line.split("'")[1].partition("/")[0] for line in added.splitlines()} == {
        *(".gitignore", "dbt_project.yml", "profiles.yml", "macros", "models", "seeds")
    }


@pytest.mark.slow
def test_another_dbt_project_reads_the_marts_as_documented(site, tmp_path):
    site.load(PRICED)
    profile, source = re.findall(r"```yaml\n([^`]*)```", (REPO / "docs/dbt.md").read_text())
    (tmp_path / "models").mkdir()
    (tmp_path / "profiles.yml").write_text(profile.replace("/srv/agentmart", str(site.root)))
    (tmp_path / "models/sources.yml").write_text(source)
    (tmp_path / "dbt_project.yml").write_text(
        "{name: finance, profile: finance, flags: {send_anonymous_usage_stats: false}}"
    )
    (tmp_path / "models/spend.sql").write_text(
        "{{ config(materialized='table') }} select total_cost_usd from {{ source('agentmart', 'daily_costs') }}"
    )
    assert dbt_succeeded(site.dbt_process("run", cwd=tmp_path))
    with duckdb.connect(tmp_path / "finance.duckdb") as con:
        assert con.execute("from spend").fetchall() == [(Decimal("0.003"),)]


def test_a_mistake_in_a_models_meta_is_named(site):
    meta = "{'strategy': 'upsert', 'kee': ['x'], 'triggers': ['int_prices']}"
    (site.root / "models/mine.sql").write_text(
        f"{{{{ config(materialized='incremental_batches', meta={meta}) }}}} select 1"
    )
    printed = site.dbt("run", "--select", "mine").stdout
    for problem in (
        "there is no key kee",
        "strategy must be one of append, replace, whole, view",
        "must ref int_prices",
    ):
        assert problem in printed


@pytest.mark.slow
def test_vars_reach_history_and_a_wrong_one_is_named(site):
    site.load(run(status="EVAL", error_message="it's broken"), run(status="done"), run(status="Canary"))
    site.set_vars(filtered_statuses=["canary", "it's"], success_statuses=["DONE"], publish_error_messages=True)
    site.load()
    expected = [("DONE", True, None), ("EVAL", False, "it's broken")]
    assert site.rows("select status, is_success, error_message from agent_runs order by 1") == expected
    site.set_vars(window_minutes="five")
    assert "window_minutes must be a whole number" in site.cli("load").stderr
    assert site.rows("select status, is_success, error_message from agent_runs order by 1") == expected


def test_a_new_home_adds_its_folders_to_a_gitignore_that_is_there(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    scaffold.create(Home.at(tmp_path))
    paths = ["mine", "inbox/otlp/a.jsonl", "data/private/raw/a.parquet"]
    assert subprocess.check_output(["git", "check-ignore", *paths], cwd=tmp_path, text=True).split() == paths


def test_init_leaves_another_dbt_project_alone(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: theirs\n")
    assert "another dbt project" in Site(Home.at(tmp_path)).cli("init").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["dbt_project.yml"]


def test_init_overwrites_nothing(site):
    site.seed("dim_models", "output_price_per_1k,input_price_per_1k,provider,model", "1,1,mine,m")
    (site.home.seeds / "agent_definitions.csv").unlink()
    assert "wrote seeds/agent_definitions.csv." in site.cli("init").stdout
    assert "mine" in (site.home.seeds / "dim_models.csv").read_text()
