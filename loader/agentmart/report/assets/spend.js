// Who cost most, and why spend changed.
const DRIVERS = {
  runs: ["more runs", "fewer runs"],
  tokens: ["more tokens a run", "fewer tokens a run"],
  price: ["dearer models", "cheaper models"],
  run_cost: ["a higher cost a run", "a lower cost a run"],
};

const rowsOf = (ranking) => ranking.rows.map(([name, now, before, isPartial, wasPartial, isRest]) =>
  ({ name, now, before, isPartial, wasPartial, isRest }));

function leaders(view) {
  const total = view.now.total_cost_usd;
  if (!total) return total === 0 ? "Nothing was spent." : "No run has a known cost.";
  return view.rankings.slice(0, 3).filter((ranking) => ranking.rows.length > 1 || ranking.title === "model").map((ranking) => {
    const [top] = rowsOf(ranking);
    const name = top.name === "no model named" ? "not named" : top.name;
    return `The costliest ${ranking.title} was ${name}, at ${atLeast(top.now, top.isPartial)} (${percent(top.now / total)}).`;
  }).join(" ");
}

function explanation(view) {
  if (!report.earlier) return "There is not enough earlier data for a comparison.";
  if (!view.drivers) return "";
  const change = view.now.total_cost_usd - view.before.total_cost_usd;
  const least = Math.max(view.now.total_cost_usd, view.before.total_cost_usd) / 2000;
  const parts = Object.entries(view.drivers).filter(([, usd]) => Math.abs(usd) > least)
    .sort(([, a], [, b]) => Math.sign(change || 1) * (b - a))
    .map(([name, usd]) => `${DRIVERS[name][+(usd < 0)]} (${signedDollars(usd)})`);
  if (Math.abs(change) <= least || !parts.length) return parts.length ? `Spend was level: ${parts.join(" against ")}.` : "Spend was level.";
  const rest = parts.length > 1 ? `; the rest is ${parts.slice(1).join(" and ")}` : "";
  const sentence = `Spend ${change > 0 ? "rose" : "fell"} by ${dollars(Math.abs(change))}, driven by ${parts[0]}${rest}.`;
  const [ranking] = view.rankings, moved = (row) => (row.now ?? 0) - (row.before ?? 0);
  const [mover, other] = rowsOf(ranking).filter((row) => !row.isRest).sort((a, b) => Math.sign(change) * (moved(b) - moved(a)));
  return other ? `${sentence} The ${ranking.title} that moved most was ${mover.name} (${signedDollars(moved(mover))}).` : sentence;
}

function drawSpend(view) {
  $("#summary").replaceChildren(element("p", "", leaders(view)), element("p", "", explanation(view)));
  const total = view.now.total_cost_usd;
  const change = ({ now, before }) => (now == null || before == null ? "" : !before && now ? "new" : movement(now, before, -1));
  $("#rankings").replaceChildren(...view.rankings.map((ranking) => {
    const rows = rowsOf(ranking).map((row) => [
      row.name, atLeast(row.now, row.isPartial), total && row.now != null ? percent(row.now / total) : "",
      ...(report.earlier ? [change(row)] : []),
    ]);
    const headings = ["Name", "#Spend", "#Share", ...(report.earlier ? ["#Change"] : [])];
    const section = element("section", "card", element("h2", "", `Totals by ${ranking.title}`), ...table(headings, rows));
    section.dataset.ranking = ranking.title;
    return section;
  }));

  const { unpriced_traces: unpriced, total_traces: runs } = view.now;
  $("#incomplete").hidden = $("#unpriced").hidden = !unpriced;
  $("#incomplete").textContent =
    `Spend is incomplete: the cost of ${count(unpriced)} of ${plural(runs, "run")} is wholly or partly unknown. See Unpriced runs below.`;
  fill("unpriced", table(["Model", "#Runs"],
    view.unpriced.map(([model, n, reason, remedy]) => [withNote(model, `${reason}. ${remedy}.`), count(n)])));
}
