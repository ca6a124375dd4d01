// Draws the figures. Names come from telemetry, so they enter the page only as text nodes, or escaped for Plotly.
"use strict";
const report = JSON.parse(document.getElementById("data").textContent);
const COLOURS = ["#2f6fde", "#e8890c", "#12a594", "#8e4ec6", "#d6409f", "#7c9a16", "#0c8fb8", "#a8b0bc"];
const ROWS = 8;
const $ = (selector) => document.querySelector(selector);

const count = (n) => n.toLocaleString("en-US");
const plural = (n, word) => `${count(n)} ${word}${n === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(share > 0.999 && share < 1 ? 3 : 1)}%`;
const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`);
const dollars = (usd) =>
  "$" + usd.toLocaleString("en-US", usd < 1 && usd > 0
    ? { maximumSignificantDigits: 3 }
    : { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const atLeast = (usd, isIncomplete) => (isIncomplete ? "≥ " : "") + dollars(usd);
const forPlotly = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

// A heading that starts with # is a number; one that ends with ? is left out on a phone.
function table(section, headings, rows, whenEmpty) {
  const style = (i) => `${headings[i].startsWith("#") ? "number" : ""} ${headings[i].endsWith("?") ? "optional" : ""}`;
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((text, i) => Object.assign(element(tag, style(i), text), { title: text })));
  const parts = rows.length
    ? [element("table", "", line("th", headings.map((h) => h.replace(/^#|\?$/g, ""))), ...rows.slice(0, ROWS).map((row) => line("td", row)))]
    : [element("p", "quiet", whenEmpty)];
  if (rows.length > ROWS) parts.push(element("p", "quiet", `and ${count(rows.length - ROWS)} more`));
  $(`#${section} > div`).replaceChildren(...parts);
}

function headline(view, key, title, spell, betterWhen) {
  const now = view.now[key], before = view.before?.[key];
  let change = element("small", "", "nothing to compare with");
  if (now != null && before != null) {
    const difference = key === "success_rate" ? 100 * (now - before) : before && (100 * (now - before)) / before;
    const tone = Math.abs(difference) < 0.05 || !betterWhen ? "" : difference * betterWhen > 0 ? "good" : "bad";
    const size = `${Math.abs(difference).toFixed(1)}${key === "success_rate" ? " points" : "%"}`;
    const movement = now === before ? "unchanged" : `${now > before ? "▲" : "▼"} ${before ? size : ""}`;
    change = element("small", "", element("span", tone, movement), ` from ${spell(before, view.before)}`);
  }
  const figure = element("span", "figure", now == null ? "unknown" : spell(now, view.now));
  figure.id = key;
  return element("div", "card", element("span", "quiet", title), figure, change);
}

function chart(id, traces, yaxis) {
  const isEmpty = !traces.some((trace) => trace.y.some((y) => y != null));
  const few = report.points.length <= 12;
  const longestName = Math.max(0, ...traces.map((trace) => trace.name.length));
  const perLegendRow = Math.max(1, Math.floor(($(`#${id}`).clientWidth - 50) / (50 + 7 * longestName)));
  Plotly.react(id, traces.map((trace) => ({ x: report.points, ...trace })), {
    height: 230 + 19 * Math.ceil(traces.length / perLegendRow),
    margin: { l: 8, r: 8, t: 8, b: 8 },
    font: { family: getComputedStyle(document.body).fontFamily, color: "#5c6878", size: 12 },
    colorway: COLOURS,
    barmode: "stack",
    bargap: report.points.length < 4 ? 0.7 : 0.1,
    hovermode: "x unified",
    dragmode: false,
    showlegend: id !== "errors",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal", maxheight: 400 },
    xaxis: { type: "date", automargin: true, showgrid: false, visible: !isEmpty, hoverformat: "%Y-%m-%d %H:%M",
      ...(few && report.step_minutes < 1440 && { tickvals: report.points, tickformat: "%H:%M" }) },
    yaxis: { automargin: true, rangemode: "tozero", gridcolor: "#edf0f4", zerolinecolor: "#d5dae2", visible: !isEmpty, ...yaxis },
    annotations: isEmpty ? [{ text: "Not known for these runs", showarrow: false, xref: "paper", yref: "paper" }] : [],
  }, { displayModeBar: false, responsive: true });
}

function drawCharts(view) {
  const bars = (series) => series.map(([name, y]) =>
    ({ type: "bar", name: forPlotly(name.length > 28 ? `${name.slice(0, 27)}…` : name), y, yhoverformat: ",.4~f" }));
  const line = (name, y, color) => ({
    type: "scatter", name, y, line: { color, width: 2 },
    // A point with no neighbour draws no line.
    mode: "lines+markers", marker: { size: y.map((_, i) => (y[i - 1] == null && y[i + 1] == null ? 7 : 0)) },
  });
  const seconds = (key) => view.series[key].map((ms) => ms && ms / 1000);
  chart("by-agent", bars(view.by_agent), { tickprefix: "$", exponentformat: "none" });
  chart("by-model", bars(view.by_model), { tickprefix: "$", exponentformat: "none" });
  chart("latency", [["p50", "#12a594"], ["p95", "#2f6fde"], ["p99", "#b9a5e0"]].map(
    ([name, color]) => line(name, seconds(`${name}_latency_ms`), color)), { ticksuffix: " s" });
  const rates = view.series.error_rate;
  chart("errors", [{
    ...line("errors", rates, "#d92d20"), customdata: view.series.total_traces,
    hovertemplate: "%{y:.1%} of %{customdata:,} runs<extra></extra>",
  }], { tickformat: ".1~%", range: [0, Math.max(0.05, 1.1 * Math.max(...rates))] });
}

function drawAlerts(view) {
  const spell = { daily_budget: dollars, error_rate: percent, p95_latency: duration };
  const alerts = report.alerts.filter((alert) => view.id === null || [null, view.id].includes(alert.agent_id));
  $("#alerts").classList.toggle("alarming", alerts.length > 0);
  table("alerts", ["Rule", "Agent", "Tenant?", "From?", "To?", "#Breaches?", "#Limit?", "#Worst"], alerts.map((a) => [
    a.rule, a.agent ?? "all", a.tenant_id ?? "all", a.since, a.until,
    plural(a.breaches, a.metric === "daily_budget" ? "day" : "window"), spell[a.metric](a.threshold), spell[a.metric](a.worst),
  ]), "No alert rule was breached in this period.");
}

function drawTables(view) {
  const tools = view.tools.map(([name, calls, failed, rate, ms]) => ({ name, calls, failed, rate, ms }));
  const top = (key) => tools.filter((tool) => tool[key]).sort((a, b) => b[key] - a[key]).slice(0, ROWS);
  table("slow-tools", ["Tool", "#Calls", "#Mean time"],
    top("ms").map((t) => [t.name, count(t.calls), duration(t.ms)]), "No tool call has a duration.");
  table("failing-tools", ["Tool", "#Failed calls", "#Error rate"],
    top("failed").map((t) => [t.name, count(t.failed), percent(t.rate)]), "No tool call failed.");
  table("runs", ["When", "Agent", "Tenant?", "Trace?", "#Cost"], view.runs.map(([at, agent, tenant, trace, ok, partial, usd]) =>
    [at.slice(5), agent + (ok ? "" : " (failed)"), tenant, trace ?? "", atLeast(usd, partial)]), "No run has a known cost.");
  table("sessions", ["Session", "Tenant?", "#Runs", "#Cost"], report.sessions.map((s) =>
    [s.session_id, s.tenant_id, count(s.total_traces), atLeast(s.total_cost_usd, s.unpriced_traces)]), "No priced run names a session.");
}

function drawHealth({ last_event, last_load, unpriced, rejections }) {
  const lines = [last_event ? `The latest run was at ${last_event}, and runs were last loaded at ${last_load}.` : "No run has been loaded yet."];
  lines.push(...unpriced.map(([model, runs]) => `${plural(runs, "run")} unpriced in this period: ${model ?? "no model named"}.`));
  if (last_event && !unpriced.length) lines.push("Every run in this period has a cost.");
  if (rejections) lines.push(...rejections.slice(0, ROWS).map(([reason, n]) => `${plural(n, "record")} rejected in all: ${reason}.`));
  if (rejections?.length === 0) lines.push("No record has been rejected.");
  $("#health > div").replaceChildren(element("ul", "", ...lines.map((line) => element("li", "", line))));
}

function draw(view) {
  $("#headlines").replaceChildren(
    headline(view, "total_cost_usd", "Spend", (usd, of) => atLeast(usd, of.unpriced_traces), -1),
    headline(view, "total_traces", "Runs", count, 0),
    headline(view, "success_rate", "Success rate", percent, 1),
    headline(view, "p95_latency_ms", "p95 latency", duration, -1),
  );
  const { unpriced_traces: unpriced, total_traces: runs } = view.now;
  $("#incomplete").hidden = !unpriced;
  $("#incomplete").textContent =
    `Spend is incomplete: the cost of ${count(unpriced)} of ${plural(runs, "run")} is wholly or partly unknown. See Data health below.`;
  drawAlerts(view);
  drawCharts(view);
  drawTables(view);
}

const step = [[1440, "day"], [60, "hour"], [1, "minute"]].find(([size]) => report.step_minutes % size === 0);
for (const label of document.querySelectorAll(".per")) {
  label.textContent = `per ${plural(report.step_minutes / step[0], step[1]).replace(/^1 /, "")}`;
}
$("#period").textContent =
  `${report.tenant === null ? "All tenants" : `Tenant ${report.tenant}`} · ${report.since} to ${report.until} ${report.zone}`;
$("footer").textContent =
  `Made by agentmart at ${report.generated} ${report.zone}. Changes are against the period of the same length just before.`;
drawHealth(report.health);
if (report.views[0].now) {
  const listed = report.views.length - 1;
  const all = `All ${plural(report.agent_count, "agent")}` + (listed < report.agent_count ? ` (the top ${listed} are listed)` : "");
  const options = report.views.map((view, i) => new Option(i ? view.name : all, i));
  $("#agent").append(options[0], ...options.slice(1).sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true })));
  $("#agent").addEventListener("change", (event) => draw(report.views[event.target.value]));
  draw(report.views[0]);
} else {
  $("main").hidden = $("#filter").hidden = true;
  $("#empty").hidden = false;
  $("#empty").textContent = report.health.last_event
    ? "There are no runs in this period. Choose another with --since and --until."
    : "There are no runs yet. Put telemetry in the inbox and run “agentmart load”, or try “agentmart demo”.";
}
