"""Alert rules, the messages that they send to a real webhook, and the trace that a message leads to."""

import itertools
import json
import os
import random
import re
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import requests

from agentmart.alerts import delivery, incidents, notifier
from agentmart.errors import AgentmartError
from agentmart.monitoring.health import Health
from agentmart.receiver.bodies import PROTOBUF
from spans import ELEVEN, agent, chat, export, failure, span, to_protobuf, tool
from support import free_port, post, run, wait_for

RULES = [
    "rule,metric,threshold,agent_id,tenant_id,min_runs,environment",
    "Placed,daily_budget,1,placed,,,*",
    "Failing,error_rate,20%,helpdesk,*,",
    "Runaway,window_tokens,5000,*,,",
    "Dear,window_cost,1,spender,,",
    "Month,monthly_budget,10,monthly,,3",
    "Quiet,silent_minutes,10,nightly,,",
    "Brief,silent_minutes,0.02,ticker,,",
]


@pytest.fixture(scope="module")
def ruled_site(new_site):
    site = new_site()
    site.seed("alert_rules", *RULES)
    site.load()
    return site


@pytest.fixture
def site(new_site, ruled_site):
    site = new_site(like=ruled_site)
    yield site
    site.kill_daemons()


@pytest.fixture
def hook(monkeypatch):
    """A webhook, with the `messages` that it took and the `status` that it answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.messages += [message] * (server.status == 200)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.status = [], 200
        server.titles = lambda: [message["title"] for message in server.messages]
        monkeypatch.setenv(delivery.URLS, f"json://user:s3cret@127.0.0.1:{server.server_port}/s3cret")
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def ago(seconds):
    """A span's `start`."""
    return int(time.time()) - ELEVEN - seconds


def test_spend_token_and_silence_rules_by_arithmetic_in_any_order_of_arrival(site):
    def at(day, clock, **fields):
        return run(ts=f"2026-{day} {clock}", **fields)

    site.load(
        *(at("10-09", clock, agent="nightly") for clock in ("11:00:00", "11:10:00", "11:40:00", "23:55:00")),
        at("10-12", "00:00:00", agent="nightly"),
        *(at(day, "11:00:00", agent="monthly", cost_usd=6) for day in ("10-01", "10-31", "11-01", "11-02")),
        at("10-09", "11:04:59", agent="spender", cost_usd=0.75),
        at("10-09", "11:05:00", agent="spender", cost_usd=1),
    )
    site.load(
        at("10-09", "11:25:00", agent="nightly"),
        at("10-10", "00:04:00", agent="nightly"),
        run(ts="2099-01-01 00:00:00", agent="nightly"),
        at("10-15", "11:00:00", agent="monthly", cost_usd=0.5),
        at("10-09", "11:00:00", agent="spender", cost_usd=0.5),
    )
    for number, start in enumerate((10, 700, 710), 2):
        site.load(export(span(number, 1, chat(3000, "unheard-of"), start=start)), stream="otlp")
    site.load(export(span(1, None, agent("looper"), seconds=800)), stream="otlp")

    def on(text):
        return datetime.fromisoformat(f"2026-{text}")

    assert site.rows("select rule, agent_id, period_start, period_end, observed from alerts order by all") == [
        ("Dear", "spender", on("10-09 11:00"), on("10-09 11:05"), 1.25),
        ("Month", "monthly", on("10-01"), on("11-01"), 12.5),
        ("Quiet", "nightly", on("10-09 11:20"), on("10-09 11:25"), 15),
        ("Quiet", "nightly", on("10-09 11:35"), on("10-09 11:40"), 15),
        ("Quiet", "nightly", on("10-09 11:50"), on("10-09 23:55"), 735),
        ("Quiet", "nightly", on("10-10 00:14"), on("10-12"), 2876),
        ("Runaway", "looper", on("10-09 11:10"), on("10-09 11:15"), 6000),
    ]
    assert site.rows("select last_run_at, silent_from from alert_deadlines") == [(on("10-12"), on("10-12 00:10"))]
    assert [alert["rule"] for alert in site.status()["alerts"]] == ["Quiet"]


@pytest.mark.slow
def test_silences_and_budgets_of_crowded_runs_equal_those_worked_out_run_by_run(new_site):
    site, rng = new_site(), random.Random(0)
    scopes = {"All": lambda tenant: None, "Each": lambda tenant: tenant}
    site.seed(
        "alert_rules",
        "rule,metric,threshold,tenant_id,min_runs",
        *("All,silent_minutes,1,,", "Each,silent_minutes,3,*,", "Spent,daily_budget,1,,300"),
    )
    gaps = rng.choices((0, 1, 7, 29, 30, 59, 60, 61, 180, 181), (9, 9, 9, 1, 1, 1, 1, 1, 1, 1), k=300)
    runs = [(ELEVEN + second, rng.choice("ab")) for second in itertools.accumulate(gaps)]
    records = [run(ts=at, tenant_id=tenant, cost_usd=0.25, event_id=f"e{n}") for n, (at, tenant) in enumerate(runs)]
    site.load(*records[::2])
    site.load(*records[1::2])

    expected = [("Spent", None, 300 * 0.25)]
    for (rule, scope_of), limit in zip(scopes.items(), (60, 180), strict=True):
        for scope in sorted({scope_of(tenant) for _, tenant in runs}):
            times = [at for at, tenant in runs if scope_of(tenant) == scope]
            expected += [(rule, scope, (b - a) / 60) for a, b in itertools.pairwise(times) if b - a > limit]
    order = "rule <> 'Spent', rule, tenant_id, period_start"
    assert site.rows(f"select rule, tenant_id, observed from alerts order by {order}") == expected


def test_a_star_on_a_dimension_leaves_out_the_runs_that_have_no_value(site):
    site.load(*(run(agent="placed", cost_usd=2, **place) for place in ({}, {"environment": "a"}, {"environment": "b"})))
    assert site.rows("select environment, observed from alerts order by all") == [("a", 2), ("b", 2)]


def test_load_tells_of_current_breaches_once_and_tries_a_failed_delivery_again(site, hook, caplog):
    site.load(run(agent="helpdesk", status="ERROR"), run(agent="helpdesk", status="ERROR", ts=time.time() - 3600))
    assert hook.messages == []

    # A run on an unpriced model, which began an hour ago and is still going.
    hook.status = 500
    calls = [span(n, 1, chat(6000, "unheard-of"), start=ago(age)) for n, age in ((2, 3600), (3, 0))]
    site.load(export(*calls, resource={"service.name": "@everyone\n<b>[a](b)"}), stream="otlp")
    attention = " ".join(site.status()["attention"])
    assert "alerts cannot be sent: URL 1 of AGENTMART_NOTIFY_URLS (JSON) answered 500" in attention
    assert site.cli("status", "--check").exit_code == site.cli("test-alert").exit_code == 1
    hook.status = 200
    site.load(run(agent="ticker", ts=time.time() - 60))
    site.load()
    assert site.status()["ok"]
    name = "@\u200beveryone\\n<b>[a]\u200b(b)"
    assert hook.titles() == [f"Runaway: {name} of all tenants", "Brief: ticker of all tenants"]
    assert "window_tokens is 6,000 tokens, over the limit of 5,000 tokens" in hook.messages[0]["message"]
    assert hook.messages[0]["message"].endswith(f"agentmart trace {1:032x}")

    site.load(run(agent="ticker", ts=time.time() + 60))
    assert site.cli("test-alert").exit_code == 0
    assert hook.titles()[2:] == ["Resolved: Brief: ticker of all tenants", "A test from agentmart"]
    stored = (site.home.data / "private/incidents.json").read_text()
    assert "s3cret" not in stored + attention + caplog.text


def test_a_long_run_that_has_just_failed_is_news(site, hook):
    site.load(run(agent="helpdesk", error="timeout", ts=time.time() - 3600, latency_ms=3_590_000))
    assert hook.titles() == ["Failing: helpdesk of default"]
    site.load(run(tenant_id="stays"))
    site.cli("forget", "--where", "TENANT_ID=default")
    assert "helpdesk" not in (site.home.private / "incidents.json").read_text()


def test_a_breach_of_ten_windows_is_one_incident(site, hook, monkeypatch):
    now = time.time()
    site.load(*(run(agent="helpdesk", ts=now + 300 * number, status="ERROR") for number in range(10)))
    for minutes in range(1, 65):
        monkeypatch.setattr(
            notifier, "time", SimpleNamespace(time=lambda at=now + 60 * minutes: at, monotonic=time.monotonic)
        )
        notifier.Notifier(site.home, 15).check(Health(), now + 60 * minutes)
        assert len(hook.messages) == 1 or minutes > 50
    assert [message["type"] for message in hook.messages] == ["failure", "success"]


def test_loading_that_keeps_failing_is_one_incident_even_on_a_full_disk(site, hook, monkeypatch):
    def refuse(*_):
        raise OSError(28, os.strerror(28))

    site.drop(run())
    with monkeypatch.context() as patch:
        patch.setattr(incidents, "write_whole", refuse)
        patch.setattr("agentmart.ingest.intake.append", refuse)
        for count in (0, 0, 1, 1):
            with pytest.raises((OSError, AgentmartError)):
                site.load()
            assert len(hook.messages) == count
    site.load()
    assert hook.titles() == ["agentmart keeps failing to load", "Resolved: agentmart keeps failing to load"]
    assert "the disk is full" in hook.messages[0]["message"]


def test_chat_services_get_text_and_pagerduty_is_resolved(monkeypatch):
    sent = []

    def answer(*_, data, **__):
        sent.append(json.loads(data))
        return SimpleNamespace(status_code=200, content=b"ok", text="ok", headers={})

    monkeypatch.setattr(requests.Session, "request", answer)
    monkeypatch.setenv(delivery.URLS, "slack://T1/B2/c3, pagerduty://key@token nonsense://s3cret")
    slack, pager, unknown = delivery.targets()
    assert slack.send(delivery.Message("<!channel>", "<!channel>", "failure"), "i") is None
    assert "<!" not in json.dumps(sent.pop())
    assert [pager.send(delivery.Message(kind, kind, kind), "i") for kind in ("failure", "success")] == [None, None]
    assert [(event["event_action"], event["dedup_key"]) for event in sent] == [("trigger", "i"), ("resolve", "i")]
    assert unknown.problem == "URL 3 of AGENTMART_NOTIFY_URLS is not a URL that Apprise can read"


@pytest.mark.slow
def test_an_incident_through_a_restart_and_from_its_message_to_its_cause(site, hook, monkeypatch):
    monkeypatch.setenv(delivery.URLS, f"json://127.0.0.1:{free_port()}/s3cret {os.environ[delivery.URLS]}")
    daemon, start = site.receive(), ago(0)

    def send(traces, **fields):
        spans = [
            span(number, parent, attributes, trace, start, **fields if number != 2 else {})
            for trace in traces
            for number, parent, attributes in [
                (1, None, agent("helpdesk", {"tenant.id": "acme"})),
                (2, 1, chat(10, more={"gen_ai.input.messages": "a private prompt"})),
                (3, 1, tool("lookup_order")),
            ]
        ]
        assert post(site.port, "/v1/traces", to_protobuf(export(*spans)), PROTOBUF).status == 200

    send([1, 2], **failure("ConnectionError", "the orders \x1b[31mdatabase is down"))
    site.drop(run(agent="ticker", ts=time.time()))
    wait_for(lambda: len(hook.messages) == 2, seconds=60)
    messages = {message["title"]: message["message"] for message in hook.messages}
    assert messages.keys() == {"Failing: helpdesk of acme", "Brief: ticker of all tenants"}
    message = messages["Failing: helpdesk of acme"]
    for part in ("error_rate is 100.0%, over the limit of 20.0%", "error: ConnectionError", "tool: lookup_order"):
        assert part in message
    shown = site.cli(*re.search(r"agentmart (trace \S+)", message)[1].split()).stdout
    assert re.search(r"tool lookup_order  FAILED: ConnectionError\n.*the orders \\x1b\[31mdatabase is down", shown)
    assert "private" not in shown

    daemon.kill()
    daemon.wait()
    site.receive()
    send(range(3, 20))
    wait_for(lambda: len(hook.messages) == 3)
    assert hook.titles()[2] == "Resolved: Failing: helpdesk of acme"
    assert "URL 1 of AGENTMART_NOTIFY_URLS (JSON) could not be reached" in site.cli("status").stdout
    assert site.log.read_text().count("alert Failing") == 1
    assert "s3cret" not in site.log.read_text()
