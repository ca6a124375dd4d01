// Draws the view that the address names, so that Back, a reload and a link all agree with the filter.
const chosen = () => report.views.find((view) => `#${encodeURIComponent(view.key ?? "")}` === (location.hash || "#")) ?? report.views[0];

function headline(view, key, title, spell, betterWhen) {
  const now = view.now[key], before = view.before?.[key];
  const points = key === "success_rate" ? `${Math.abs(100 * (now - before)).toFixed(1)} points` : undefined;
  const change = now != null && before != null
    ? element("small", "", movement(now, before, betterWhen, points), ` from ${spell(before, view.before)}`)
    : element("small", "", report.earlier && !view.before ? "no runs in the earlier period" : "nothing to compare with");
  const figure = element("span", "figure", now == null ? "unknown" : spell(now, view.now));
  figure.id = key;
  return element("div", "card", element("span", "quiet", title), figure, change);
}

function drawTables(view) {
  const tools = view.tools.map(([name, calls, failed, rate, ms, runs]) => ({ name, calls, failed, rate, ms, runs }));
  const slow = tools.filter((tool) => tool.ms != null).sort((a, b) => b.ms - a.ms);
  const failing = tools.filter((tool) => tool.failed).sort((a, b) => b.runs - a.runs || b.failed - a.failed);
  fill("slow-tools", table(["Tool", "#Calls", "#Mean time"],
    slow.map((tool) => [tool.name, count(tool.calls), duration(tool.ms)]), "No tool call has a duration."));
  fill("failing-tools", table(["Tool", "#Failed runs", "#Failed calls", "#Error rate"],
    failing.map((tool) => [tool.name, count(tool.runs), count(tool.failed), percent(tool.rate)]), "No tool call failed."));
  fill("runs", table(["Run", "#Cost"], view.runs.map(([at, agent, tenant, trace, ok, isPartial, usd]) =>
    [withNote(`${agent}, ${at}${ok ? "" : " (failed)"}`, tenant, trace), atLeast(usd, isPartial)]), "No run has a known cost."));
  fill("sessions", table(["Session", "#Runs", "#Cost"], report.sessions.map((session) => [
    withNote(session.session_id, session.tenant_id), count(session.total_traces),
    atLeast(session.total_cost_usd, session.unpriced_traces),
  ]), "No priced run names a session."));
}

function drawHealth({ last_event, last_load, rejections }) {
  const lines = [
    last_event ? `The latest run was at ${last_event}, and runs were last loaded at ${last_load}.` : "No run has been loaded yet.",
    ...(rejections ?? []).map(([reason, n]) => `${plural(n, "record")} rejected in all: ${reason}.`),
    ...(rejections?.length === 0 ? ["No record has been rejected."] : []),
  ];
  fill("health", folded(element("ul", ""), lines.map((line) => element("li", "", line))));
}

function drawPeriod(view) {
  const labels = Object.entries(report.labels).map(([name, value]) => `${name === "tenant_id" ? "Tenant" : name} ${value}`);
  $("#period").textContent = [
    view.name, ...(labels.length ? labels : ["All tenants"]), `${stretch(...report.period)} ${report.zone}`,
    report.earlier && `compared with ${stretch(...report.earlier)}`,
  ].filter(Boolean).join(" · ");
}

function draw() {
  const view = chosen();
  $("#agent").value = report.views.indexOf(view);
  drawPeriod(view);
  $("#headlines").replaceChildren(
    headline(view, "total_cost_usd", "Spend", (usd, of) => atLeast(usd, of.unpriced_traces), -1),
    headline(view, "total_traces", "Runs", count, 0),
    headline(view, "success_rate", "Success rate", percent, 1),
    headline(view, "p95_latency_ms", "p95 latency", duration, -1),
  );
  drawSpend(view);
  drawIncidents(view);
  drawTables(view);
  drawCharts(view, matchMedia("print").matches);
}

function addFilter() {
  const listed = report.views.length - 1;
  const all = `All ${plural(report.agent_count, "agent")}` + (listed < report.agent_count ? ` (the top ${listed} are listed)` : "");
  const options = report.views.map((view, i) => new Option(i ? view.name : all, i));
  $("#agent").append(options[0], ...options.slice(1).sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true })));
  $("#agent").onchange = (event) => {
    history.pushState(null, "", `#${encodeURIComponent(report.views[event.target.value].key ?? "")}`);
    draw();
  };
  for (const event of ["popstate", "pageshow"]) addEventListener(event, draw);
}

// Paper has no buttons, and Plotly must be told its width and colours.
function followMedia() {
  let isPrinting = false;
  const redraw = () => drawCharts(chosen(), isPrinting || matchMedia("print").matches);
  for (const query of ["print", "(prefers-color-scheme: dark)"]) matchMedia(query).addEventListener("change", redraw);
  addEventListener("resize", redraw);
  addEventListener("beforeprint", () => {
    for (const button of document.querySelectorAll("button")) {
      if (button.closest("#incidents")) button.click();
      else button.after(element("p", "quiet printed", `${button.textContent.replace("Show", "And")}, on the screen`));
    }
    isPrinting = true;
    redraw();
  });
  addEventListener("afterprint", () => {
    for (const note of document.querySelectorAll(".printed")) note.remove();
    isPrinting = false;
    redraw();
  });
}

const step = [[1440, "day"], [60, "hour"], [1, "minute"]].find(([size]) => report.step_minutes % size === 0);
for (const label of document.querySelectorAll(".per")) {
  label.textContent = `per ${plural(report.step_minutes / step[0], step[1]).replace(/^1 /, "")}`;
}
$("footer").textContent = `Made by agentmart at ${report.generated} ${report.zone}. ≥ marks a cost that is incomplete.`;
drawHealth(report.health);
if (report.views[0].now) {
  addFilter();
  followMedia();
  draw();
} else {
  drawPeriod(report.views[0]);
  drawIncidents(report.views[0]);
  if (report.incidents.length) $("#health").before($("#incidents"));
  $("main").hidden = $("#filter").hidden = true;
  $("#empty").hidden = false;
  $("#empty").textContent = report.health.last_event
    ? "There are no runs in this period. Choose another with --since and --until."
    : "There are no runs yet. Put telemetry in the inbox and run “agentmart load”, or try “agentmart demo”.";
}
