"""A home as a dbt project: plain builds, the user's own models, and builds that go wrong."""

import json
import shutil
import subprocess
import time
from decimal import Decimal

from agentmart.home import Home
from support import BIN, NO_TESTS, PRICE_HEADER, REPO, Site, dbt_succeeded, run

PRICED = run(model="claude-sonnet", input_tokens=1000)
PUBLISHED = "{{ config(materialized='table', meta={'publish': true}) }}\n"


def test_a_fresh_checkout_builds_and_follows_its_conventions(tmp_path):
    for name in ("models", "macros", "seeds", "profiles", "tests/dbt"):
        shutil.copytree(REPO / name, tmp_path / name)
    for name in ("dbt_project.yml", "profiles.yml"):
        shutil.copy(REPO / name, tmp_path, follow_symlinks=False)
    checkout = Site(Home.at(tmp_path))
    assert dbt_succeeded(checkout.dbt("build"))
    assert checkout.value("select count(*) from agent_runs") == 0

    nodes = json.loads((tmp_path / "target/manifest.json").read_text())["nodes"]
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
    pricing.write_text(pricing.read_text().replace("/ 1000", "/ 10"))
    seeds = {path: path.read_bytes() for path in site.home.seeds.iterdir()}

    folders = ("--project-dir", site.root, "--profiles-dir", site.root)
    assert dbt_succeeded(site.dbt("build", *folders, *NO_TESTS, cwd=tmp_path))
    assert site.rows("from by_team") == [("blue", 2)]
    assert not list(tmp_path.iterdir())
    assert {path: path.read_bytes() for path in site.home.seeds.iterdir()} == seeds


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

    site.load(PRICED)
    assert site.rows("select total_cost_usd, minute(window_end) from agent_performance_metrics") == [
        (Decimal("0.006"), 5)
    ]


def test_vars_reach_history_and_a_wrong_one_is_named(site):
    site.load(run(status="EVAL", error_message="it's broken"), run(status="done"), run(status="Canary"))
    site.set_vars(filtered_statuses=["canary", "it's"], success_statuses=["DONE"], publish_error_messages=True)
    site.load()
    expected = [("DONE", True, None), ("EVAL", False, "it's broken")]
    assert site.rows("select status, is_success, error_message from agent_runs order by 1") == expected
    site.set_vars(window_minutes="five")
    assert "window_minutes must be a whole number" in site.cli("load").stderr
    assert site.rows("select status, is_success, error_message from agent_runs order by 1") == expected


def test_init_overwrites_nothing(site):
    site.seed("dim_models", "output_price_per_1k,input_price_per_1k,provider,model", "1,1,mine,m")
    (site.home.seeds / "agent_definitions.csv").unlink()
    assert "wrote seeds/agent_definitions.csv." in site.cli("init").stdout
    assert "mine" in (site.home.seeds / "dim_models.csv").read_text()
