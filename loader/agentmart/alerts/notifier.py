"""Turns current breaches into incidents, and tells each target once of each one's start and end."""

import copy
import hashlib
import logging
import re
import time
from datetime import datetime

import duckdb

from agentmart import queries
from agentmart.alerts import delivery, evidence
from agentmart.alerts.breaches import Breach
from agentmart.alerts.delivery import Message, Target
from agentmart.alerts.incidents import Incident, Incidents
from agentmart.errors import AgentmartError, explain
from agentmart.home import Home
from agentmart.monitoring.health import Health
from agentmart.publish import marts
from agentmart.storage import locks, warehouse
from agentmart.storage.sql import Connection
from agentmart.text import one_line

log = logging.getLogger("agentmart")

FAILED_CHECKS = 3  # In a row, before loading counts as failing.
KEPT_SECONDS = 86_400  # How long a delivery is tried after its incident has ended.
_LOADING = "loading"


class Notifier:
    def __init__(self, home: Home, settle_seconds: float = 0) -> None:
        """A breach has ended once it has been gone for `settle_seconds`."""
        self._home, self._settle_seconds = home, settle_seconds
        self._targets = delivery.targets()
        self._saved: Incidents | None = None
        self._unsaved: Incidents | None = None
        self._retries: dict[str, tuple[float, float]] = {}  # For a target that failed: when, and after what pause.

    def check(self, health: Health, complete_until: float) -> None:
        """The marts hold all that arrived before `complete_until`. Later than that, nothing is silent or over."""
        with locks.hold(self._home, "alerts"):
            warehouse.private_folder(self._home)
            self._saved = Incidents.read(self._home)
            state = self._unsaved or copy.deepcopy(self._saved) or Incidents()
            self._follow_loading(state, health, complete_until)
            try:
                with marts.snapshot(self._home) as con:
                    self._follow_rules(state, con, complete_until)
            except (AgentmartError, duckdb.Error) as error:
                if complete_until:  # Until then, there may be no marts of this version.
                    log.error("cannot check the alert rules: %s", explain(error))
            for target in self._targets:
                self._deliver(state, target)
            self._tidy(state)
            self._save(state)

    def _follow_loading(self, state: Incidents, health: Health, complete_until: float) -> None:
        failure = health.error or next(iter(health.model_problems), None)
        state.failed_checks = min(state.failed_checks + 1, FAILED_CHECKS) if failure else 0
        incident = next((each for each in state.all if each.is_open and each.key == _LOADING), None)
        if failure and not incident and state.failed_checks == FAILED_CHECKS:
            cause = re.split(r": | \(|\n", failure)[0]  # The rest may quote a record.
            body = f"Loading keeps failing in {self._home.root}: {cause}.\nSee: agentmart status"
            _open(state, _LOADING, {}, "agentmart keeps failing to load", body)
        elif incident and failure:
            incident.seen_at = time.time()
        elif incident and complete_until >= incident.seen_at:
            _close(incident, "Loading works again.")

    def _follow_rules(self, state: Incidents, con: Connection, complete_until: float) -> None:
        alerts = queries.current_alerts(con, time.time(), complete_until)
        current = {_key(breach): breach for breach in reversed([*map(Breach.of, alerts)])}
        for incident in [each for each in state.all if each.is_open and each.key != _LOADING]:
            if incident.key in current:
                incident.seen_at = time.time()
                del current[incident.key]
            elif complete_until >= incident.seen_at + self._settle_seconds:
                _close(incident, "The rule is no longer in breach.")
        for key, breach in current.items():
            _open(state, key, breach.scope, one_line(f"{breach.rule}: {breach.subject}"), _describe(con, breach))

    def _deliver(self, state: Incidents, target: Target) -> None:
        for incident in filter(lambda each: each.is_open, state.all):
            incident.sent.setdefault(target.id, 0)
        due, pause = self._retries.get(target.id, (0.0, 2.5))
        if time.monotonic() < due:
            return
        failure = target.problem
        for incident in state.all:
            while not failure and (count := incident.sent.get(target.id, 2)) < len(incident.messages):
                if not (failure := target.send(incident.messages[count], incident.key)):
                    incident.sent[target.id] += 1
                    self._save(state)
        if failure and target.id not in self._retries:
            log.error("cannot send alerts, and will try again: %s", failure)
        state.failures.pop(target.id, None)
        self._retries.pop(target.id, None)
        if failure:
            state.failures[target.id] = failure
            self._retries[target.id] = (time.monotonic() + pause, min(2 * pause, 30))

    def _tidy(self, state: Incidents) -> None:
        state.all = [
            each
            for each in state.all
            if each.is_open or (min(each.sent.values(), default=2) < 2 and time.time() < each.seen_at + KEPT_SECONDS)
        ]
        known = {target.id for target in self._targets} or {id_ for each in state.all for id_ in each.sent}
        state.failures = {id_: failure for id_, failure in state.failures.items() if id_ in known}

    def _save(self, state: Incidents) -> None:
        if state != self._saved:
            self._unsaved = None if state.write(self._home) else state
            self._saved = copy.deepcopy(state)


def _key(breach: Breach) -> str:
    return hashlib.sha256(repr((breach.rule, breach.metric, breach.threshold, breach.scope)).encode()).hexdigest()[:32]


def _open(state: Incidents, key: str, scope: dict[str, str], title: str, body: str) -> None:
    state.all.append(Incident(key, scope, time.time(), [Message(title, body, "failure")]))
    log.warning("alert %s", body.replace("\n", " "))


def _close(incident: Incident, news: str) -> None:
    start = incident.messages[0]
    incident.seen_at = time.time()
    body = f"{news} It began with:\n{start.body.splitlines()[0]}"
    incident.messages.append(Message(f"Resolved: {start.title}", body, "success"))
    log.info("resolved %s", start.title)


def _describe(con: Connection, breach: Breach) -> str:
    found = evidence.gather(con, breach, datetime.max, most=1)
    lines = [f"{breach}."]
    lines += (f"Commonest error: {name}, in {count:,} of the runs." for name, count in found.error_types)
    lines += ("Failing tool: {}, in {:,} of {:,} calls, with {}.".format(*tool) for tool in found.failing_tools)
    lines += (f"Look at: agentmart trace {id_}" for (id_,) in found.examples)
    return "\n".join(map(one_line, lines))
