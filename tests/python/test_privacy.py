"""Content expires while its figures stay, a customer can be erased, and other users can read neither."""

import errno
import gzip
import itertools
import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest

import recording
from agentmart.home import Home
from agentmart.maintenance import removal
from agentmart.receiver.bodies import JSON
from agentmart.storage import raw, warehouse
from spans import agent, chat, export, failure, span, tool
from support import (
    NO_TESTS,
    PRICE_HEADER,
    Site,
    dbt_succeeded,
    event,
    files_holding,
    jsonl,
    marts_of,
    post,
    run,
    wait_for,
)

SECRET = "a planted secret"
OLD = "2026-10-01 11:00:00"
DAYS = 86_400


@pytest.fixture(scope="module")
def users_site(new_site):
    site = new_site()
    site.set_vars(dimensions=["user_id"])
    site.load()
    return site


@pytest.fixture
def site(new_site, users_site):
    site = new_site(like=users_site)
    yield site
    site.kill_daemons()


def plant(site):
    """Content in every place that a record or a span has for it, on 1 October."""
    tools = [{"name": "search", "arguments": SECRET, "error": f"code 503: {SECRET}"}, {"function": {"name": "f"}}]
    records = site.drop(
        run(ts=OLD, model="claude-sonnet", input_tokens=1000, prompt=SECRET, user_id="u", tool_calls=tools),
        run(ts=OLD, trace_id="t", input_tokens=1, error={"type": "overloaded", "message": SECRET}),
        run(ts=OLD, trace_id="t", input_tokens=1, error={"type": "overloaded", "message": f"{SECRET} too"}),
        run(ts=OLD, event_id="e", input_tokens=2, error_message=f"KeyError: {SECRET}", user_id={"note": SECRET}),
        run(ts=OLD, input_tokens=3, status="odd", error_type=SECRET, billed_tokens=5, provider={"of": SECRET}),
        run(ts=OLD, status="EVAL", prompt=SECRET),
        run(ts=OLD, status=f"Error: the model could not answer {SECRET}"),
        run(ts=OLD, agent={"prompt": SECRET}, tenant_id=[SECRET], tool_calls=[{"name": [SECRET]}]),
        run(ts=SECRET, model=SECRET),
        run(ts=OLD, session_id=SECRET * 300, user_id=SECRET * 300),
        f"not JSON: {SECRET}",
    )
    with records.open("ab") as file:
        file.write(b"\xff" + SECRET.encode() + b"\n")
    site.drop(event(timestamp="2026-10-01T11:00:00Z", action="failed", error_message=SECRET), stream="agent_traces")
    old, said = {"start": -8 * DAYS}, {"gen_ai.input.messages": SECRET}
    site.drop(
        export(
            span(1, None, agent("lead", said), name=f"Please look into {SECRET}", **old, **failure("KeyError", SECRET)),
            span(2, 1, chat(500, more=said | {"metadata": json.dumps({"user_id": "u", "note": SECRET})}), **old),
            span(3, 1, tool("search"), **old, **failure("GraphInterrupt", SECRET)),
            span(4, 1, chat(SECRET), **old),
            span(5, 1, tool(SECRET * 300), **old),
            resource={"process.command_args": SECRET},
        ),
        {"resourceSpans": SECRET},
        stream="otlp",
    )
    return records


@pytest.mark.slow
def test_pruned_content_is_nowhere_and_every_figure_stays(site, new_site):
    records = plant(site)
    for stack in ("langchain-langfuse", "vercel-6", "crewai-openinference", "google-adk-legacy", "llamaindex-otel"):
        site.drop(*recording.replay(stack)["exports"], stream="otlp")
    site.load(run(ts=time.time(), input_tokens=4, prompt="a recent prompt"))
    assert {path.parent for path in files_holding(site.home.data, SECRET)} == {site.home.raw}
    before, untouched = site.everything(), new_site(like=site)

    assert (
        "Would remove the content of 11 records"
        in site.cli("prune", "--content", "--before", "2026-10-02", "--dry-run").stdout
    )
    said = site.cli("prune", "--content", "--before", "2026-10-02").stdout
    assert site.home.name_of(records) in said
    assert site.home.name_of(max(site.runs.iterdir())) not in said
    assert files_holding(site.home.data, "a recent prompt")
    published = os.readlink(site.home.published / "current.duckdb")
    site.cli("prune", "--content", "--before", "now")
    assert os.readlink(site.home.published / "current.duckdb") == published  # Nothing was rebuilt.
    for text in (SECRET, SECRET.upper(), "confidential"):
        assert files_holding(site.home.data, text) == []
    assert "content was pruned" in site.cli("rejects").stdout
    assert "tool search" in site.cli("trace", f"{1:032x}", "--content").stdout
    record = site.value("select run_id from agent_runs where source = 'agent_runs' and tool_call_count = 2")
    assert "tool search" in site.cli("trace", record).stdout
    assert dbt_succeeded(site.dbt("build", "--full-refresh", "--exclude-resource-type", "unit_test"))
    assert site.everything() == before

    for each in (site, untouched):
        lines = (each.runs / records.name).read_bytes().splitlines(keepends=True)
        (each.runs / "copy.gz").write_bytes(gzip.compress(b"".join(lines)))
        each.seed("dim_models", PRICE_HEADER, "claude-sonnet,p,1,1", "gpt-4o,p,2,2")
        each.drop(export(span(2, 1, chat(500)), span(6, 1, chat(7), start=-8 * DAYS)), stream="otlp")
        counts = each.load(json.loads(lines[3]) | {"again": 1}, json.loads(lines[1]) | {"again": 1}).records
        assert (counts["loaded"], counts["duplicates"]) == (4, 3)
    assert marts_of(site) == marts_of(untouched)
    assert site.value("select cost_usd from agent_runs where input_tokens = 1000") == 1

    assert "Forgot 12 records" in site.cli("forget", records).stdout
    assert 1000 not in site.numbers()


def customers_data(tenant, first):
    """Five records and eight spans that are a tenant's, of which only some say so. Trace `first + 1` is a twin's."""
    own, said = {"tenant_id": tenant, "user_id": f"user of {tenant}"}, {"gen_ai.input.messages": f"{tenant} says"}
    call = said | {"gen_ai.response.id": f"response-{first}"}
    records = [
        run(**own, event_id="e", input_tokens=2, prompt=f"{tenant} says"),
        run(tenant_id=tenant, event_id="e", input_tokens=1),
        run(trace_id=f"{first:032x}", agent="lead", input_tokens=9, prompt=f"{tenant} says"),
        run(**own, ts="never"),
        json.dumps(run(**own, prompt=f"{tenant} says"))[:-3],
    ]
    spans = [
        span(1, None, agent("router", said | {"tenant.id": "platform", "gen_ai.usage.input_tokens": 77}), first),
        span(2, 1, agent("lead", own), first),
        span(3, 2, chat(first, more=call), first),
        span(4, 2, agent("helper"), first),
        span(5, 4, tool("search") | said, first),
        span(5, 4, tool("search") | said, first),
        span(6, 2, said, first, startTimeUnixNano="never"),
        span(1, None, chat(first, more=call), first + 1),
    ]
    return records, spans


@pytest.mark.parametrize(
    ("option", "is_stripped"), [(("--tenant", "leaver"), False), (("--where", "USER_ID=user of leaver"), True)]
)
def test_a_customer_is_erased_and_no_other_figure_changes(site, new_site, option, is_stripped):
    def deliver(to, *tenants):
        records, spans = zip(*(customers_data(tenant, 10 * len(tenant)) for tenant in tenants), strict=True)
        mixed = export(*(each for some in spans for each in some[:-1]))
        for tenant, some in zip(tenants, spans, strict=True):
            mixed["resourceSpans"] += export(some[-1], scope="another", resource={"host": tenant})["resourceSpans"]
        to.drop(mixed, stream="otlp")
        to.load()
        return to.drop(*itertools.chain(*records))

    control = new_site(like=site)
    deliver(control, "remainer")
    control.load(run(input_tokens=5))
    deliver(site, "remainer", "leaver")
    site.cli("load", "--after-load", "archive", "--quiet-for", 0)
    (site.runs / "drop0002.jsonl").write_bytes(jsonl(run(input_tokens=5)))  # Another file of an archived one's name.
    site.cli("load", "--after-load", "archive", "--quiet-for", 0)
    shutil.copy(site.home.archive / "agent_runs/drop0002.jsonl", site.runs / "copy.jsonl")
    if is_stripped:
        site.cli("prune", "--content", "--before", "now")

    assert "is not a dimension" in site.cli("forget", "--where", "team=x").stderr
    assert "No record or span has the tenant_id Leaver" in site.cli("forget", "--tenant", "Leaver").stderr
    counts = f"{5 - is_stripped} records and 8 spans"  # A line that cannot be parsed is nobody's, once it is pruned.
    assert f"Would forget {counts}" in site.cli("forget", *option, "--dry-run").stdout
    said = site.cli("forget", *option).stdout.splitlines()
    assert said[0] == f"Forgot {counts}."
    assert [line.strip() for line in said[2:]] == [
        *("archive/agent_runs/drop0002.jsonl", "archive/otlp/drop0001.jsonl", "inbox/agent_runs/copy.jsonl")
    ]
    os.utime(site.runs / "copy.jsonl")
    (site.runs / "copy.jsonl").rename(site.runs / "renamed.jsonl")
    shutil.copy(site.runs / "renamed.jsonl", site.runs / "again.jsonl")
    shutil.copy(site.home.archive / "otlp/drop0001.jsonl", site.home.inbox / "otlp/one-export.jsonl")
    site.load()
    assert files_holding(site.home.data, "leaver") == []
    assert is_stripped or "remainer says" in site.cli("trace", f"{80:032x}", "--content").stdout

    def figures(of):
        ids = "'loaded_at', 'run_id', 'parent_run_id'"
        names = set(of.column("show tables")) - {"record_counts", "rejected_records", "model_prices", "unread_fields"}
        return {name: of.rows(f"select columns(lambda c: c not in ({ids})) from {name} order by all") for name in names}

    assert figures(site) == figures(control)
    assert site.value("select count(*) from rejected_records") == 3 + is_stripped


@pytest.mark.slow
def test_the_users_models_follow_an_erasure_and_a_repricing_or_are_withdrawn(site):
    runs, new_runs = (
        "from {{ ref('agent_runs') }}",
        "{% if is_incremental() %} where run_id not in (select run_id from {{ this }}) {% endif %}",
    )
    for name, config, sql in [
        ("growing", "materialized='incremental', meta={'publish': true}", runs + new_runs),
        (
            "broken",
            "materialized='table', meta={'publish': true}",
            runs + " where if(input_tokens = 13, error('no'), true)",
        ),
        ("guarded", "materialized='incremental', full_refresh=false, meta={'publish': true}", runs + new_runs),
        ("unpublished", "materialized='table'", runs),
    ]:
        (site.root / f"models/{name}.sql").write_text(f"{{{{ config({config}) }}}} {sql}")
    site.drop(run(tenant_id="leaver"), run(model="claude-sonnet", input_tokens=1000))
    assert dbt_succeeded(site.dbt("build", *NO_TESTS))
    site.load()
    site.seed("dim_models", PRICE_HEADER, "claude-sonnet,p,2,1")
    assert "broken is withheld" in site.load(run(input_tokens=13)).problems[0]
    assert site.value("select sum(cost_usd) from growing") == 2

    said = site.cli("forget", "--tenant", "leaver").stdout
    for part in ("broken is withdrawn", "guarded is withdrawn: it may hold forgotten rows", "unpublished is gone"):
        assert part in said
    assert site.column("select tenant_id from growing") == ["default"] * 2
    assert not {"broken", "guarded"} & set(site.column("show tables"))
    assert files_holding(site.home.published, "leaver") == []
    (site.root / "models/guarded.sql").write_text((site.root / "models/growing.sql").read_text())
    assert dbt_succeeded(site.dbt("build", "--full-refresh", "--select", "guarded"))
    assert site.column("select tenant_id from guarded") == ["default"] * 2
    assert "broken is withdrawn" in site.cli("prune", "--before", "2026-01-01").stdout


def test_a_dry_run_publishes_what_it_loads(site):
    site.drop(run(tenant_id="leaver", input_tokens=1))
    assert "Would forget 1 record" in site.cli("forget", "--tenant", "leaver", "--dry-run").stdout
    assert site.numbers() == [1]


@pytest.mark.slow
def test_error_text_that_was_published_on_request_is_pruned_too(site):
    site.set_vars(publish_error_messages=True)
    site.load(run(error=SECRET), run(ts=time.time() + 60, error="a recent error"))
    site.cli("prune", "--content", "--before", "30d")
    assert site.column("select error_message from agent_runs order by event_ts") == [None, "a recent error"]
    assert files_holding(site.home.data, SECRET) == []


class Killed(BaseException):
    """As a kill does, it passes every handler for errors."""


@pytest.mark.parametrize(
    "command", [("prune", "--content", "--before", "now"), ("forget", "--tenant", "leaver")], ids=str
)
def test_a_kill_or_a_full_disk_leaves_the_old_state_or_the_new(site, monkeypatch, command):
    site.load(run(tenant_id="leaver", input_tokens=1, prompt=SECRET), run(input_tokens=2))
    is_erasure, real_rewrite = command[0] == "forget", raw.rewrite

    def fail(target, name, error):
        def failing(*arguments):
            if name == "rewrite":
                real_rewrite(*arguments)
            raise error

        with monkeypatch.context() as patch:
            patch.setattr(target, name, failing)
            return site.cli(*command).stderr

    full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert "Nothing was" in fail(raw, "rewrite", full)
    with pytest.raises(Killed):
        fail(raw, "rewrite", Killed())
    site.load()
    assert (site.numbers(), len(files_holding(site.home.data, SECRET))) == ([1, 2], 1)

    if is_erasure:
        assert "erased for good, but may still be" in fail(warehouse, "compact", full)
    else:
        monkeypatch.setattr(removal, "raw", SimpleNamespace(**vars(raw)))  # So that opening the warehouse is spared.
        assert "content for good, but may still be" in fail(removal.raw, "delete_unlisted", full)
        assert files_holding(site.home.data, SECRET)
    site.load()
    assert site.numbers() == [1, 2][is_erasure:]
    assert files_holding(site.home.data, "leaver" if is_erasure else SECRET) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a command as another user")
@pytest.mark.slow
def test_another_user_can_read_no_prompt_and_watch_prunes_on_a_setting(site):
    with TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        site = Site(Home.at(shutil.copytree(site.root, Path(folder, "home"), symlinks=True)))
        site.root.chmod(0o755)
        try:
            plant(site)
            site.cli("load", "--after-load", "archive", "--quiet-for", 0)
            site.drop(run(ts=time.time(), prompt=f"{SECRET} of today"))
            site.receive("--prune-content-after", "30d")
            wait_for(lambda: "removed the content of" in site.log.read_text())
            assert (
                post(site.port, "/v1/traces", json.dumps(export(span(9, **failure("E", SECRET)))), JSON).status == 200
            )
            wait_for(lambda: site.status()["records"]["loaded"] == 21)
            site.cli("backup", Path(folder, "backup"))
            site.kill_daemons()  # What it was writing stays.
            command = ["find", folder, "-type", "f", "-readable"]
            readable = subprocess.run(command, user=65534, group=65534, extra_groups=[], capture_output=True, text=True)
            readable = {Path(line) for line in readable.stdout.splitlines()}
            holding = set(files_holding(Path(folder), SECRET))
        finally:
            site.kill_daemons()
        assert site.home.bi in readable
        assert {site.home.archive / "otlp", site.runs, site.home.raw} <= {path.parent for path in holding}
        assert holding & readable == set()
