// Incidents, each with the errors, tools and traces of its own runs.
const METRICS = {
  error_rate: ["Error rate", percent],
  p95_latency: ["p95 latency", duration],
  window_cost: ["Cost in a window", dollars],
  window_tokens: ["Tokens in a window", count],
  daily_budget: ["Spend in a day", dollars],
  monthly_budget: ["Spend in a month", dollars],
  silent_minutes: ["Silence", (minutes) => plural(Math.round(minutes), "minute")],
};

function causes({ error_types, failing_tools, slow_tools, examples }) {
  const facts = {
    Errors: [error_types.map(([name, n]) => `${name} in ${plural(n, "run")}`).join("; ")],
    "Failing tools": [failing_tools.map(([name, failed, calls, error]) =>
      `${name} in ${count(failed)} of ${plural(calls, "call")} (${error})`).join("; ")],
    "Slow tools": [slow_tools.map(([name, calls, ms]) => `${name}, ${plural(calls, "call")} of ${duration(ms)}`).join("; ")],
    Traces: examples.map(([id]) => element("code", "", id)),
  };
  return element("dl", "", ...Object.entries(facts).filter(([, parts]) => parts[0])
    .flatMap(([name, parts]) => [element("dt", "", name), element("dd", "", ...parts)]));
}

function incident(each) {
  const [metric, spell] = METRICS[each.metric];
  const subject = [each.agent ?? "all agents", each.tenant === null ? "all tenants" : `tenant ${each.tenant}`,
    ...Object.entries(each.dimensions).map((pair) => pair.join(" "))].join(", ");
  const limit = each.limit === null ? "No rule caught all of it." : `The limit is ${spell(each.limit)}.`;
  return element("div", "incident",
    element("h3", "", `${each.rule ?? (each.limit === null ? "Outage" : metric)}: ${subject}`),
    element("p", "", `${stretch(each.since, each.until)}. ${metric} reached ${spell(each.worst)}. ${limit}`),
    each.evidence ? causes(each.evidence) : element("p", "quiet", "A report on a shorter period shows its causes."));
}

function drawIncidents(view) {
  const found = report.incidents.filter((each) => view.key === null || !each.views || each.views.includes(view.key));
  const notes = [
    !found.length && (report.has_rules ? "No outage was found, and no breach of a rule on these runs." : "No outage was found."),
    !report.has_rules && "No alert rules are set: add them to seeds/alert_rules.csv.",
    report.has_rules && Object.keys(report.labels).length && "Budgets that these runs share with others are left out.",
    found.length && "To open a trace, run “agentmart trace ID”.",
  ];
  fill("incidents", [...folded(element("div", ""), found.map(incident), 4), element("p", "quiet", notes.filter(Boolean).join(" "))]);
}
