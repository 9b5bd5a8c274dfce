"use strict";
// What all pages share. Data enters a page only through el() and plain(), so it is never read as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const number = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: Number.isInteger(value) ? 21 : 5 });
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// Plotly reads a few HTML tags in its labels.
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// el("p.muted", "text", child): strings become text nodes; null and false are skipped.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat()) if (child != null && child !== false) element.append(child);
  return element;
}

// Columns of numbers are aligned right.
function table(header, rows) {
  const kind = header.map((_, at) => (rows.some((row) => typeof row[at] === "number") ? ".number" : ""));
  const cell = (value, at) => el(`td${kind[at]}`, typeof value === "number" ? number(value) : value);
  const head = el("thead", el("tr", header.map((title, at) => el(`th${kind[at]}`, title))));
  return el("div.scroll", el("table", head, el("tbody", rows.map((row) => el("tr", row.map(cell))))));
}

// tiles([["Rows", 12], ...]): the headline figures.
const tiles = (figures) =>
  el("div.tiles", figures.map(([label, value]) => el("div.tile", el("b", number(value)), el("span", label))));

const plotly = (async () => {
  const packed = Uint8Array.from(atob(document.getElementById("plotly").textContent), (byte) => byte.charCodeAt(0));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  document.head.append(el("script", await new Response(unpacked).text()));
  return window.Plotly;
})();

// Draw into an element that is in the document and has a height. Pass every label through plain().
async function plot(element, traces, layout = {}) {
  const axis = { automargin: true, fixedrange: true, zeroline: false, gridcolor: colour("line") };
  const look = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("text") },
    colorway: [colour("accent")],
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    margin: { l: 4, r: 12, t: 6, b: 4 },
    showlegend: false,
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
  return (await plotly).newPlot(element, traces, look, { displayModeBar: false, responsive: true });
}
