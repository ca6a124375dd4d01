// Numbers in words, and the page's elements. Names come from telemetry, so they enter the page only as text nodes.
const report = JSON.parse(document.getElementById("data").textContent);
const $ = (selector) => document.querySelector(selector);
const FIRST_ROWS = 8;

const count = (n) => Math.round(n).toLocaleString("en-US");
const plural = (n, word) => `${count(n)} ${word}${n === 1 ? "" : "s"}`;
// Neither rounds a few failures to none.
const percent = (share) => `${(100 * share).toFixed((share > 0.999 && share < 1) || (share > 0 && share < 0.001) ? 3 : 1)}%`;
const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(2)} s`);
const dollars = (usd) =>
  "$" + usd.toLocaleString("en-US", usd < 0.1 && usd > 0
    ? { maximumSignificantDigits: 3 }
    : { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const signedDollars = (usd) => (usd < 0 ? "−" : "+") + dollars(Math.abs(usd));
const atLeast = (usd, isIncomplete) => (usd == null ? "unknown" : (isIncomplete ? "≥\u00a0" : "") + dollars(usd));
const stretch = (since, until) => `${since} to ${since.slice(0, 10) === until.slice(0, 10) ? until.slice(11) : until}`;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

// A name, with lesser facts beneath it.
const withNote = (text, ...notes) => element("span", "", text, element("small", "", notes.filter(Boolean).join(" · ")));

// `holder`, and a button that shows those of `items` that are past the first few.
function folded(holder, items, first = FIRST_ROWS) {
  holder.append(...items.slice(0, first));
  if (items.length <= first) return [holder];
  const button = element("button", "", `Show ${count(items.length - first)} more`);
  button.onclick = () => {
    holder.append(...items.slice(first));
    button.remove();
  };
  return [holder, button];
}

// A heading that starts with # is a number's.
function table(headings, rows, whenEmpty) {
  if (!rows.length) return [element("p", "quiet", whenEmpty)];
  const line = (tag, cells) => element("tr", "", ...cells.map((cell, i) => element(tag, headings[i][0] === "#" ? "number" : "", cell)));
  const holder = element("table", "", line("th", headings.map((heading) => heading.replace(/^#/, ""))));
  return folded(holder, rows.map((row) => line("td", row)));
}

const fill = (section, parts) => $(`#${section} > div`).replaceChildren(...parts);

// An arrow and the size of a change, in the colour of whether it is welcome.
function movement(now, before, betterWhen, size = `${Math.abs((100 * (now - before)) / before).toFixed(1)}%`) {
  if (now === before || parseFloat(size) === 0) return element("span", "", "unchanged");
  const tone = !betterWhen ? "" : (now - before) * betterWhen > 0 ? "good" : "bad";
  return element("span", tone, `${now > before ? "▲" : "▼"}${size.startsWith("Infinity") ? "" : `\u00a0${size}`}`);
}
