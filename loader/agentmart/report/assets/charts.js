// The charts. Their points are evenly spaced in real time, so a change of the clocks neither joins nor drops any.
const COLOURS = ["#2f6fde", "#e8890c", "#12a594", "#8e4ec6", "#d6409f", "#7c9a16", "#0c8fb8", "#a8b0bc"];
const PRINTED_WIDTH = 310;
const LIGHT = { ink: "#5c6878", line: "#e3e7ed", card: "#fff" };

// Plotly reads a little HTML in a name. A long one keeps both its ends.
const forPlotly = (text) => (text.length > 40 ? `${text.slice(0, 19)}…${text.slice(-20)}` : text)
  .replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function ticks(width) {
  const points = report.points, least = Math.ceil(points.length / Math.floor(width / 75));
  const isDayStart = (point, i) => (i ? point.slice(0, 10) !== points[i - 1].slice(0, 10) : point.slice(11, 16) === "00:00");
  const days = points.filter(isDayStart);
  if (days.length >= 3) {
    const tickvals = days.filter((_, i) => i % Math.ceil(days.length / Math.floor(width / 60)) === 0);
    return { tickvals, ticktext: tickvals.map((point) => point.slice(5, 10)) };
  }
  const minutes = [5, 15, 30, 60, 120, 180, 360, 720].find((size) => size >= least * report.step_minutes);
  const round = points.filter((point) => (60 * point.slice(11, 13) + +point.slice(14, 16)) % minutes < report.step_minutes);
  const tickvals = round.length > 1 ? round : points.filter((_, i) => i % least === 0);
  const isNewDay = (point, i) => !i || point.slice(0, 10) !== tickvals[i - 1].slice(0, 10);
  return { tickvals, ticktext: tickvals.map((point, i) => point.slice(11) + (isNewDay(point, i) ? `<br>${point.slice(5, 10)}` : "")) };
}

function chart(id, traces, yaxis, isPrinting) {
  const holder = $(`#${id}`), style = getComputedStyle(document.body);
  const theme = isPrinting ? LIGHT : Object.fromEntries(
    [["ink", "--soft"], ["line", "--line"], ["card", "--card"]].map(([name, from]) => [name, style.getPropertyValue(from)]));
  const values = traces.flatMap((trace) => trace.y).filter((y) => y != null);
  const plot = holder.querySelector(".plot") ?? element("div", "plot");
  const swatch = (trace) => Object.assign(element("i", ""), { style: `background: ${trace.marker.color}` });
  const legend = element("div", "legend", ...traces.filter((t) => t.name).map((t) => element("span", "", swatch(t), t.name)));
  holder.replaceChildren(legend, plot);
  const width = isPrinting ? PRINTED_WIDTH : holder.clientWidth, visible = values.length > 0;
  Plotly.react(plot, traces.map((trace) => ({ x: report.points, ...trace, name: forPlotly(trace.name) })), {
    width,
    height: isPrinting ? 170 : 230,
    margin: { l: 8, r: 16, t: 8, b: 8 },
    font: { family: style.fontFamily, color: theme.ink, size: isPrinting ? 10 : 12 },
    paper_bgcolor: theme.card,
    plot_bgcolor: theme.card,
    barmode: "stack",
    bargap: report.points.length < 4 ? 0.7 : 0.1,
    hovermode: "x unified",
    dragmode: false,
    showlegend: false,
    xaxis: {
      type: "category", categoryarray: report.points, range: [-0.5, report.points.length - 0.5], tickangle: 0,
      automargin: true, showgrid: false, visible, ...ticks(width),
    },
    yaxis: {
      automargin: true, rangemode: "tozero", gridcolor: theme.line, zerolinecolor: theme.line, visible,
      ...(values.every((y) => y === 0) && { range: [0, 1] }), ...yaxis,
    },
    annotations: visible ? [] : [{ text: "Not known for these runs", showarrow: false, xref: "paper", yref: "paper" }],
  }, { displayModeBar: false });
}

function drawCharts(view, isPrinting) {
  // A last bar that covers less time is paler, lest it look like a drop.
  const opacity = report.points.map((_, i) => (report.is_last_point_short && i === report.points.length - 1 ? 0.45 : 1));
  const bars = (series) => series.map(([name, y], i) =>
    ({ type: "bar", name, y, yhoverformat: ",.4~f", marker: { color: COLOURS[i], opacity, line: { width: 0 } } }));
  const line = (name, y, color) => ({
    type: "scatter", name, y, line: { color, width: 2 },
    // A point with no neighbour draws no line.
    mode: "lines+markers", marker: { color, line: { width: 0 }, size: y.map((_, i) => (y[i - 1] == null && y[i + 1] == null ? 7 : 0)) },
  });
  const seconds = (key) => view.series[key].map((ms) => ms && ms / 1000);
  const money = { tickprefix: "$", exponentformat: "none" }, rates = view.series.error_rate;
  chart("by-agent", bars(view.by_agent), money, isPrinting);
  chart("by-model", bars(view.by_model), money, isPrinting);
  chart("latency", [["p50", "#12a594"], ["p95", "#2f6fde"], ["p99", "#b9a5e0"]].map(
    ([name, color]) => line(name, seconds(`${name}_latency_ms`), color)), { ticksuffix: " s" }, isPrinting);
  chart("errors", [{
    ...line("", rates, "#d92d20"), customdata: view.series.total_traces,
    hovertemplate: "%{y:.1%} of %{customdata:,} runs<extra></extra>",
  }], { tickformat: ".1~%", range: [0, Math.max(0.05, 1.1 * Math.max(...rates))] }, isPrinting);
}
