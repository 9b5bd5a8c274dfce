"use strict";
// What all pages share. Data enters a page only through el(), as text, so it is never read as markup.

// JSON.parse would round a long integer, so such a one stays text.
const parseExactly = (json) =>
  JSON.parse(json, (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source) || value);

const data = parseExactly(document.getElementById("data").textContent);
const main = document.querySelector("main");
const number = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 21 });
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

// el("a.quiet", {href}, "text", child): an object sets properties, strings become text, and null and false are skipped.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of present(children)) {
    if (child.constructor === Object) Object.assign(element, child);
    else element.append(child);
  }
  return element;
}

const fill = (element, ...children) => element.replaceChildren(...present(children));
const muted = (...children) => el("span.muted", children);
const note = (...children) => el("p.muted", children);
const card = (...children) => el("div.card", children);
const chips = (names) => el("span.chips", names.map((name) => el("span.chip", name)));
const button = (text, onclick, more = {}) => el("button", { type: "button", onclick }, more, text);
const grid = (...cards) => present(cards).length > 0 && el("div.grid", cards);
const section = (title, lead, ...content) =>
  present(content).length > 0 && el("section", el("h2", { tabIndex: -1 }, title), lead && el("p.lead", lead), content);

// Each type has a colour, which never carries meaning alone.
const HUES = [172, 222, 282, 28, 338, 95, 198, 255, 50, 8];
const hues = new Map();
function tinted(element, label) {
  if (!hues.has(label)) hues.set(label, HUES[hues.size % HUES.length]);
  element.style.setProperty("--hue", hues.get(label));
  return element;
}

// Columns of numbers are aligned right, and empty ones are left out. On a phone, a wide row becomes a small card.
function table(header, rows, { keepEmpty = false } = {}) {
  const columns = header.map((_, at) => at).filter((at) => keepEmpty || rows.some((row) => present([row[at]]).length));
  const kinds = header.map((_, at) => (rows.some((row) => typeof row[at] === "number") ? ".number" : ""));
  const cell = (value, at) => {
    const content = present([typeof value === "number" ? number(value) : value]);
    const element = el(`td${kinds[at]}`, content.length > 0 && el("div", content));
    element.dataset.title = header[at];
    return element;
  };
  const head = el("thead", el("tr", columns.map((at) => el(`th${kinds[at]}`, { scope: "col" }, header[at]))));
  const body = el("tbody", rows.map((row) => el("tr", columns.map((at) => cell(row[at], at)))));
  return rows.length > 0 && el("div.scroll", el(columns.length > 2 ? "table.wide" : "table", head, body));
}

// tiles([["Rows", 12, href], ...]): the headline figures.
const tiles = (figures) =>
  el("div.tiles", figures.map(([label, value, href]) =>
    el(href ? "a.tile" : "div.tile", href && { href }, el("b", number(value)), el("span", label))));

// bars([[label, count], ...]): each with its whole label and its exact count.
function bars(pairs, most = Math.max(...pairs.map(([, count]) => count))) {
  const bar = (count) => el("span.meter", el("i", { style: `width: ${(100 * count) / (most || 1)}%` }));
  return el("div.bars", pairs.map(([label, count]) => el("div", el("span", label), el("span.number", number(count)), bar(count))));
}

// histogram([[range, count], ...], first, last): upright bars, each under its count, between the ends of the scale.
function histogram(bins, first, last) {
  const most = Math.max(1, ...bins.map(([, count]) => count));
  const column = ([range, count]) =>
    el("div", { title: `${range}: ${number(count)}` }, count > 0 && [el("span", number(count)), el("i", { style: `height: ${(90 * count) / most}px` })]);
  const ariaLabel = bins.map(([range, count]) => `${range}: ${number(count)}`).join("; ");
  const upright = bins.length * number(most).length > 36 ? ".crowded" : "";
  return el("div", el(`div.histogram${upright}`, { role: "img", ariaLabel }, bins.map(column)), el("div.scale", muted(first), muted(last)));
}

function debounced(work, milliseconds = 150) {
  let pause;
  return () => {
    clearTimeout(pause);
    pause = setTimeout(work, milliseconds);
  };
}

// Previous and Next. They are never disabled outright, since that would take the keyboard's focus away.
function pager(size, turnTo) {
  let at = 0;
  const turn = (step) => (event) => event.target.ariaDisabled !== "true" && turnTo(at + step);
  const [back, forward, status] = [button("Previous", turn(-size)), button("Next", turn(size)), el("span.muted", { role: "status" })];
  const element = el("div.pager", status, back, forward);
  element.show = (offset, total) => {
    at = offset;
    status.textContent = total ? `${number(offset + 1)}–${number(Math.min(offset + size, total))} of ${number(total)}` : "None";
    [back.ariaDisabled, forward.ariaDisabled] = [offset === 0, offset + size >= total];
    back.hidden = forward.hidden = total <= size && offset === 0;
  };
  return element;
}

// A drop-down list of [value, text], whose first choice stands for all.
function chooser(all, options, value = "") {
  const select = el("select", { ariaLabel: all }, new Option(all, ""), options.map(([each, text]) => new Option(text, each)));
  return Object.assign(select, { value });
}
