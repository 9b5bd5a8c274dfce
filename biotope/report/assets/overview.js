// The page of a built graph. `data` is what `view --json --full` prints, and a `sample` of explained nodes.

const PALETTE = ["#2a9d8f", "#5b7fd6", "#a768c9", "#6fa341", "#3aa3cf", "#d16ba5", "#9a8a3a", "#7a6fe0", "#a9745b", "#6d8795"];
const hues = new Map(data.nodes.map((type, at) => [type.label, PALETTE[at % PALETTE.length]]));
const hue = (label) => hues.get(label) ?? colour("edge");
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const at = (place) => (place.line ? `${place.file}:${place.line}` : place.file);
const muted = (...children) => el("span.muted", ...children);
const chips = (names) => el("span", names.map((name) => el("span.chip", name)));
const rule = (found) => el("div", el("code", found.text), el("div.muted", at(found)));
const plots = []; // drawn once their elements are in the document

function dot(label) {
  const mark = el("span.dot");
  mark.style.background = hue(label);
  return mark;
}

function meter(part, whole) {
  const bar = el("i");
  bar.style.width = `${(100 * part) / whole}%`;
  return el("span.meter", bar);
}

function plotted(height, trace, layout) {
  const element = el("div.plot");
  element.style.height = `${height}px`;
  plots.push(() => plot(element, [{ type: "bar", ...trace }], layout));
  return element;
}

// As many columns, up to three, as leave the last row fullest.
function grid(...cards) {
  const shown = cards.flat().filter(Boolean);
  const element = el("div.grid", shown);
  element.style.setProperty("--columns", shown.length === 4 ? 2 : Math.min(shown.length, 3));
  return shown.length > 0 && element;
}

const card = (label, note, ...children) => el("div.card.bounded", el("h3", dot(label), label, muted(note)), ...children);

// The diagram: types on a grid, moved about until little overlaps or crosses; one arrow for each pair of ends.

const WIDTH = 1160;
const [MOST_TYPES, MOST_LINKS] = [20, 48];

function svg(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function textWidth(text, font) {
  const context = (textWidth.context ??= document.createElement("canvas").getContext("2d"));
  context.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return context.measureText(text).width;
}

function links() {
  const built = data.edges.flatMap((edge) =>
    edge.ends.map((ends) => ({
      ends,
      name: edge.label,
      size: edge.count,
      kind: edge.orphans ? "orphaned" : "built",
      note:
        counted(edge.count, "edge") +
        (edge.orphans ? ` · ${counted(edge.orphans, "orphan")}` : "") +
        (edge.ends.length > 1 ? " in all" : ""),
    })),
  );
  const deferred = data.deferred.filter((each) => each.ends);
  const parents = data.nodes.map((type) => [type.label, type.ancestors.find((label) => hues.has(label))]);
  return [
    ...built.filter((link) => link.kind === "orphaned"),
    ...deferred.map(({ ends, label }) => ({ ends, name: label, size: 0, kind: "deferred", note: "deferred" })),
    ...built.filter((link) => link.kind === "built").sort((a, b) => b.size - a.size),
    ...parents.filter((ends) => ends[1]).map((ends) => ({ ends, name: "is a", size: 0, kind: "subclass", note: "" })),
  ];
}

// Links with the same ends share an arrow and a tag. A link alone has its note on a second line.
function bundles(drawn) {
  const byEnds = new Map();
  for (const link of drawn) byEnds.set(link.ends.join(), [...(byEnds.get(link.ends.join()) ?? []), link]);
  return [...byEnds.values()].map((members) => {
    const { ends, kind, note } = members[0];
    const name = (link) => [`name.${link.kind}`, shortened(link.name, 36)];
    const count = (link) => [`count.${link.kind}`, link.note];
    const lines = members.length > 1 || !note ? members.map((link) => [name(link), count(link)]) : [[name(members[0])], [count(members[0])]];
    const width = (line) => sum(line.map(([, text]) => textWidth(text, "12.5px") + 6));
    const [w, h] = [Math.max(...lines.map(width)) + 12, 16 * lines.length + 8];
    const opposed = ends[0] !== ends[1] && byEnds.has(ends.toReversed().join());
    return { ends, kind: kind === "deferred" && members.some((link) => link.size) ? "built" : kind, members, lines, w, h, opposed };
  });
}

function box(label) {
  const type = data.nodes.find((each) => each.label === label);
  const [name, note] = [shortened(label, 22), type ? counted(type.count, "node") : "not built"];
  return { label, name, note, w: Math.max(textWidth(name, "650 15px"), textWidth(note, "12.5px")) + 36, h: 54, empty: !type?.count };
}

// The point at `t` on a bundle's curve, which runs from the middle of one box to the middle of the other.
function along({ from, to, opposed }, t) {
  const bulge = 4 * t * (1 - t);
  if (from === to) return { x: from.x + 110 * bulge * (2 * t - 1), y: from.y + (from.y > 0 ? 95 : -95) * bulge };
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const bend = opposed ? (bulge * 36) / Math.hypot(dx, dy) : 0;
  return { x: from.x + t * dx - bend * dy, y: from.y + t * dy + bend * dx };
}

function overlap(a, b, gap) {
  const span = (distance, one, other) => Math.max(0, (one + other) / 2 + gap - Math.abs(distance));
  return span(a.x - b.x, a.w, b.w) * span(a.y - b.y, a.h, b.h);
}

function untidiness(types, arrows) {
  const side = (a, b, c) => Math.sign((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x));
  const parts = (a, b) => side(a.from, a.to, b.from) * side(a.from, a.to, b.to) < 0;
  const tags = arrows.map((arrow) => ({ w: arrow.w, h: arrow.h, ...along(arrow, arrow.opposed ? 0.4 : 0.5) }));
  let cost = sum(types.map((type) => Math.abs(type.y) / 8 + Math.abs(type.x) / 60));
  arrows.forEach((arrow, n) => {
    const [dx, dy] = [arrow.to.x - arrow.from.x, arrow.to.y - arrow.from.y];
    cost += Math.hypot(dx / 2, dy) / 6 + (dx && dy ? 14 : 0);
    for (const type of types) {
      if (overlap(tags[n], type, 22)) cost += 150 + overlap(tags[n], type, 22) / 20;
      const t = ((type.x - arrow.from.x) * dx + (type.y - arrow.from.y) * dy) / (dx * dx + dy * dy);
      if (t > 0.01 && t < 0.99 && overlap({ w: 0, h: 0, ...along(arrow, t) }, type, 16)) cost += 300;
    }
    for (let m = 0; m < n; m++) {
      if (overlap(tags[n], tags[m], 6)) cost += 100;
      if (parts(arrow, arrows[m]) && parts(arrows[m], arrow)) cost += 60;
    }
  });
  return cost;
}

// Simulated annealing with a fixed seed, so that the page always looks the same.
function arrange(types, arrows) {
  const rows = 2 * Math.ceil(types.length / 3) + 1;
  const cells = Array.from({ length: 5 * rows }, (_, n) => ({ x: 220 * ((n % 5) - 2), y: 90 * (Math.floor(n / 5) - (rows - 1) / 2) }));
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const move = (type, { x, y }) => {
    const there = types.find((other) => other.x === x && other.y === y);
    if (there) Object.assign(there, { x: type.x, y: type.y });
    Object.assign(type, { x, y });
  };
  types.forEach((type, n) => move(type, cells[n]));
  const steps = Math.min(600 * types.length, 8000);
  for (let step = 0, cost = untidiness(types, arrows); step < steps; step++) {
    const type = pick(types);
    const before = { x: type.x, y: type.y };
    move(type, pick(cells));
    const now = untidiness(types, arrows);
    if (now <= cost - 120 * (1 - step / steps) ** 2 * Math.log(random())) cost = now;
    else move(type, before);
  }
}

// What shows of a curve between its boxes, and the spot on it where its tag covers least.
function place(arrow, taken) {
  const steps = Array.from({ length: 401 }, (_, step) => ({ w: 0, h: 0, ...along(arrow, step / 400) }));
  const seen = steps.filter((point) => !overlap(point, arrow.from, 3) && !overlap(point, arrow.to, 3));
  const path = seen.length > 8 ? seen : steps;
  const covered = (spot) => sum(taken.map((other) => overlap(spot, other, 8)));
  const shares = [0.5, 0.44, 0.56, 0.38, 0.62, 0.31, 0.69, 0.24, 0.76];
  const spots = shares.map((share) => ({ ...path[Math.floor(share * path.length)], w: arrow.w, h: arrow.h }));
  return [path, spots.reduce((best, spot) => (covered(spot) < covered(best) ? spot : best))];
}

const frame = ({ x, y, w, h }, more) => svg("rect", { x: x - w / 2, y: y - h / 2, width: w, height: h, ...more });

function drawnArrow({ kind, members, lines }, path, tag) {
  const [tip, before] = [path.at(-1), path.at(-6)];
  const heading = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const line = path.filter((point, n) => n % 4 === 0 && (n < 8 || Math.hypot(point.x - tip.x, point.y - tip.y) > 5));
  const d = `M${line.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
  const text = (spans, row) =>
    svg("text", { x: tag.x, y: tag.y - tag.h / 2 + 16 * (row + 1) }, ...spans.map(([classes, words], n) => svg(`tspan.${classes}`, { dx: 6 * n }, words)));
  return [
    svg(`g.${kind}`, {},
      svg("path", { d, "stroke-width": 1.4 + Math.log10(sum(members.map((link) => link.size)) + 1) / 3 }),
      svg("polygon", { points: "0,0 -13,-6 -13,6", transform: `translate(${tip.x} ${tip.y}) rotate(${heading})` })),
    svg(`g.tag.${kind}`, {}, svg("title", {}, members.map((link) => link.name).join("\n")), frame(tag, { rx: 6 }), ...lines.map(text)),
  ];
}

function drawnType(type, arrows) {
  const fade = (on) => {
    for (const { ends, elements } of arrows) {
      for (const element of elements) element.classList.toggle("faded", on && !ends.includes(type.label));
    }
  };
  const shape = svg(type.empty ? "g.type.empty" : "g.type", {},
    svg("title", {}, type.label),
    frame(type, { rx: 12, stroke: hue(type.label) }),
    frame(type, { rx: 12, style: `fill: ${hue(type.label)}` }),
    svg("text.name", { x: type.x, y: type.y - 3 }, type.name),
    svg("text.count", { x: type.x, y: type.y + 16 }, type.note));
  return Object.assign(shape, { onmouseenter: () => fade(true), onmouseleave: () => fade(false) });
}

function diagram() {
  const all = links();
  const declared = data.schema.filter((entry) => entry.kind === "entity").map((entry) => entry.label);
  const known = [...new Set([...all.flatMap((link) => link.ends), ...declared])];
  const types = known.slice(0, MOST_TYPES).map(box);
  const boxOf = (label) => types.find((type) => type.label === label);
  const drawn = all.filter((link) => link.ends.every(boxOf)).slice(0, MOST_LINKS);
  const arrows = bundles(drawn).map((arrow) => ({ ...arrow, from: boxOf(arrow.ends[0]), to: boxOf(arrow.ends[1]) }));
  arrange(types, arrows);
  const taken = [...types];
  for (const arrow of arrows) {
    const [path, tag] = place(arrow, taken);
    taken.push(tag);
    arrow.elements = drawnArrow(arrow, path, tag);
  }
  const extent = (axis, size) => [Math.min, Math.max].map((far, n) => far(...taken.map((each) => each[axis] + (n - 0.5) * (each[size] + 40))));
  const [[left, right], [top, bottom]] = [extent("x", "w"), extent("y", "h")];
  const width = Math.max(WIDTH, right - left);
  const viewBox = `${(left + right - width) / 2} ${top} ${width} ${bottom - top}`;
  const picture = svg("svg.diagram", { viewBox, role: "img", "aria-label": "The graph's types" },
    ...arrows.map((arrow) => arrow.elements[0]), ...types.map((type) => drawnType(type, arrows)), ...arrows.map((arrow) => arrow.elements[1]));
  const isCut = known.length > types.length || all.length > drawn.length;
  const note = `This shows ${types.length} of ${known.length} types and ${drawn.length} of ${all.length} links. The table has all.`;
  return [types.length > 0 && el("div.scroll", picture), isCut && el("p.muted", note)];
}

// The sections. Each gives its content, or nothing if it has nothing to say.

function types() {
  const loose = data.schema.filter((entry) => entry.kind === "relation" && !entry.bound && !data.deferred.some((each) => each.label === entry.label && each.ends));
  const sources = new Map([...data.nodes, ...data.edges].map((type) => [type.label, type.sources]));
  const rows = data.schema.map((entry) => [entry.label, entry.kind, entry.declared ? "yes" : "no", entry.status, chips(sources.get(entry.label) ?? []), entry.built]);
  return [el("div.card",
    ...diagram(),
    loose.length > 0 && el("p", loose.map((entry) => el("span.chip.waiting", `${entry.label} · ${entry.status}`))),
    el("details", el("summary", "Declared, bound and built, as a table"), table(["Name", "Kind", "Declared", "Status", "Sources", "Built"], rows)))];
}

const quoted = (text) => el("span", text.split("`").map((part, n) => (n % 2 ? el("code", part) : part)));

function orphans() {
  const example = (cause) => el("span", el("code", cause.example), cause.match !== null && [muted(" → "), el("code", cause.match)]);
  const groups = data.orphans.map((group) =>
    el("div.card.orphans",
      el("h3", group.relation, muted(counted(group.edges, "edge"))),
      el("p.muted", `From ${group.source} (${at(group.mapping)}), whose ${group.end} is no ${group.entity}.`),
      table(["Likely cause", "Example", "Edges", ""], group.causes.map((cause) => [quoted(cause.text), example(cause), cause.edges, meter(cause.edges, group.edges)]))));
  const dropped = data.dropped.map((each) => [each.label, each.source, at(each.mapping), each.count]);
  return [...groups, dropped.length > 0 && el("div.card", el("h3", "Dropped for a null or blank id"), table(["Type", "Source", "Mapping", "Rows"], dropped))];
}

function overlapCard({ label, unit, sets, rest }) {
  const bars = [...sets.map((set) => [set.sources.join(" + ") + (set.sources.length > 1 ? "" : " only"), set.count, set.sources.length > 1]), ...(rest ? [["other sets", rest, false]] : [])];
  const counts = bars.map((bar) => bar[1]);
  const shade = hues.get(label) ?? colour("muted");
  const trace = {
    orientation: "h", x: counts, y: bars.map((_, n) => n), text: counts.map(number), textposition: "outside", cliponaxis: false,
    marker: { color: shade, opacity: bars.map((bar) => (bar[2] ? 1 : 0.45)) }, hovertext: bars.map((bar) => plain(bar[0])), hoverinfo: "text",
  };
  const yaxis = { autorange: "reversed", showgrid: false, tickvals: trace.y, ticktext: bars.map((bar) => `${plain(shortened(bar[0], 34))}  `) };
  const layout = { yaxis, xaxis: { visible: false, range: [0, Math.max(...counts) * 1.3] }, bargap: 0.3 };
  return card(label, unit === "nodes" ? counted(sum(counts), "node") : counted(sum(counts), "pair"), plotted(14 + 30 * bars.length, trace, layout));
}

function sources() {
  const isShared = (each) => new Set(each.sets.flatMap((set) => set.sources)).size > 1;
  const alone = data.overlaps.filter((each) => each.sets.length && !isShared(each));
  const merged = data.clusters.map(({ label, sizes, largest }) => [
    label, sum(sizes.filter((size) => size.ids > 1).map((size) => size.nodes)), largest[0].ids, nodeLink(largest[0]),
  ]);
  const twice = data.duplicates.map((each) => el("p.waiting", `Keys merge ${counted(each.ids, "id")} of ${each.source} into ${counted(each.nodes, "node")}, ${number(each.most_ids)} of them into `, nodeLink({ id: each.largest }), "."));
  return [
    grid(data.overlaps.filter(isShared).map(overlapCard)),
    grid(
      merged.length > 0 && el("div.card", el("h3", "Merged by keys"), table(["Type", "Nodes", "Most ids", "In"], merged), twice),
      alone.length > 0 && el("div.card.bounded", el("h3", "From one source"), table(["Type", "Source"], alone.map((each) => [each.label, chips(each.sets[0].sources)])))),
  ];
}

function conflicts() {
  const given = (tag, { value, source }) => el("div", el(tag, shortened(value, 80)), " ", el("span.chip", source));
  const rows = data.conflicts.map((each) => [
    `${each.label}.${each.property}`, each.count, each.rule ? rule(each.rule) : el("span.waiting", "first value"),
    el("div", nodeLink(each.example), given("span", each.example.winner), given("s.muted", each.example.loser)),
  ]);
  return [rows.length > 0 && el("div.card", table(["Property", "Conflicts", "Settled by", "Example"], rows))];
}

function degreeCard({ label, histogram, median, max, isolated }) {
  const short = new Intl.NumberFormat("en-US", { notation: "compact" }).format;
  const starts = [0];
  while (starts.length < 5 || starts.at(-1) * 2 <= max) starts.push(2 ** (starts.length - 1));
  const counts = starts.map((start) => histogram.find((bin) => bin.from === start)?.nodes ?? 0);
  const range = (start, format) => (start < 2 ? `${start}` : `${format(start)}–${format(2 * start - 1)}`);
  const trace = {
    x: starts.map((_, n) => n), y: counts, marker: { color: starts.map((start) => (start ? hue(label) : colour("edge"))) },
    hovertext: starts.map((start, n) => `degree ${range(start, number)}: ${counted(counts[n], "node")}`), hoverinfo: "text",
  };
  const step = Math.ceil(starts.length / 9);
  const ticks = trace.x.filter((n) => n % step === 0);
  const xaxis = { showgrid: false, tickangle: 0, tickvals: ticks, ticktext: ticks.map((n) => (starts.length > 7 ? short(starts[n]) : range(starts[n], short))) };
  const yaxis = { tickformat: "~s", nticks: 5, ...(Math.max(...counts) < 5 && { dtick: 1 }) };
  return card(label, `median ${number(median)} · max ${number(max)} · ${number(isolated)} isolated`, plotted(160, trace, { xaxis, yaxis, bargap: 0.12 }));
}

function shape() {
  const { degrees, hubs, components, isolated, self_loops: loops } = data.structure;
  const facts = [
    ["Connected components", components.count],
    ["Nodes in the largest", components.largest[0]],
    ["Nodes in the second largest", components.largest[1] ?? 0],
    ["Isolated nodes", isolated],
    ["Self-loops", sum(Object.values(loops))],
    ...Object.entries(loops).map(([label, count]) => [muted(`in ${label}`), count]),
  ];
  return degrees.length ? [
    grid(degrees.map(degreeCard)),
    grid(
      hubs.length > 0 && el("div.card", el("h3", "Hubs"), table(["Node", "Type", "Degree"], hubs.slice(0, 6).map((hub) => [nodeLink(hub), hub.label, hub.degree]))),
      el("div.card", el("h3", "Connectedness"), table(["Figure", "Count"], facts))),
  ] : [];
}

function properties() {
  const cards = [...data.nodes, ...data.edges].filter((type) => type.count && type.properties.length).map((type) =>
    card(type.label, number(type.count), table(["Property", "Filled", ""], type.properties.map((each) => [
      el("span", each.name, " ", muted(each.type)), each.filled, meter(each.filled, type.count),
    ]))));
  return [grid(cards)];
}

function changes() {
  const changed = data.changes ? [...data.changes.nodes, ...data.changes.edges] : [];
  const note = (entry) => ["added", "removed", "retyped"].flatMap((how) => entry[`properties_${how}`].map((name) => `${name} ${how}`)).join(", ");
  const rows = changed.map((entry) => [entry.label, entry.before, entry.now, entry.added, entry.removed, entry.changed, note(entry)]);
  return [rows.length > 0 && el("div.card", table(["Type", "Before", "Now", "Added", "Removed", "Changed", "Properties"], rows))];
}

// The explorer: a search over the sample, and one node in full.

const sampled = new Map(data.sample.map((node) => [node.id, node]));
const [results, detail] = [el("div.results"), el("div.card.node")];
const MOST_RESULTS = 100;

function nodeLink({ id, name }) {
  const text = shortened(name || id, 60);
  if (!sampled.has(id)) return Object.assign(el("span", text), { title: id });
  return Object.assign(el("a", text), { href: "#nodes", title: id, onclick: () => show(sampled.get(id)) });
}

function propertyRow([name, value, givers, losers, count, ranking]) {
  const lost = losers.map(([text, source, file, row]) => el("div.muted", el("s", text), ` from ${source}, ${file} row ${number(row)}`));
  const reasons = new Set(losers.map((loser) => loser[4]));
  return [
    name,
    el("div", value, lost, count > losers.length && muted(`and ${number(count - losers.length)} more`)),
    chips(givers),
    el("div", reasons.has("priority") && rule(ranking), reasons.has("first value") && el("span.waiting", "first value")),
  ];
}

function show(node) {
  const more = (shown, all) => all > shown && muted(`${number(all - shown)} more`);
  const neighbours = node.edges.map((side) => [
    `${side.direction === "out" ? "→" : "←"}\u00a0${side.label}`, side.count,
    el("div.neighbours", side.nodes.map((other) => el("span", nodeLink(other))), more(side.nodes.length, side.count)),
  ]);
  const records = node.records.map(([id, source, file, row, joins]) => [
    chips([source]), el("code", id), muted(`${file} row\u00a0${number(row)}`),
    joins.length ? el("div", joins.map(([key, value]) => el("div", value, " ", muted(key)))) : muted("its id"),
  ]);
  const part = (title, header, rows) => rows.length > 0 && el("div", el("h4", title), table(header, rows));
  detail.replaceChildren(el("div",
    el("h3", dot(node.label), node.name || node.id, muted(node.label)),
    el("p.neighbours", el("code", node.id), node.same_as.map((id) => el("code.muted", id)), more(node.same_as.length + 1, node.id_count)),
    !node.record_count && el("p.waiting", "A stub: no record gives this node."),
    part("Properties", ["Property", "Value", "From", node.properties.some((each) => each[4]) ? "Won by" : ""], node.properties.map(propertyRow)),
    part("Neighbours", ["Relation", "Edges", "Nodes"], neighbours),
    part(counted(node.record_count, "record"), ["Source", "Id", "Where", "Joined by"], records),
    more(records.length, node.record_count)));
  for (const button of results.children) button.classList.toggle("chosen", button.value === node.id);
}

function nodes() {
  const texts = data.sample.map((node) => [node.id, node.label, ...node.same_as, ...node.properties.map((each) => each[1])].join("\n").toLowerCase());
  const [input, status] = [el("input"), el("p.muted")];
  const search = () => {
    const wanted = input.value.trim().toLowerCase();
    const words = wanted.split(/\s+/);
    const isExact = (node) => [node.id, node.name ?? "", ...node.same_as].some((text) => wanted && text.toLowerCase() === wanted);
    const found = data.sample.filter((_, n) => words.every((word) => texts[n].includes(word))).sort((a, b) => isExact(b) - isExact(a));
    status.textContent = found.length > MOST_RESULTS ? `The first ${MOST_RESULTS} of ${number(found.length)}` : counted(found.length, "match", "matches");
    results.replaceChildren(...found.slice(0, MOST_RESULTS).map((node) =>
      Object.assign(el("button", dot(node.label), shortened(node.name || node.id, 70), node.name && muted(node.id)), { value: node.id, onclick: () => show(node) })));
    if (found.length) show(found[0]);
    else detail.replaceChildren(el("p.muted", "No node of the sample matches. ", el("code", "biotope query"), " searches the whole graph."));
  };
  Object.assign(input, { type: "search", placeholder: "Search ids and values", ariaLabel: "Search ids and values", oninput: search });
  search();
  return [data.sample.length > 0 && el("div.explorer", el("div.card", input, status, results), detail)];
}

function draw() {
  const { metrics } = data;
  const total = sum(Object.values(metrics.nodes));
  const sample = data.sample.length === total ? "Every node" : `A sample of ${number(data.sample.length)} of the ${number(total)} nodes: hubs, some of each type, and their neighbours. Each`;
  const fate = data.orphan_policy === "keep" ? "They are written all the same." : "They are not in the graph.";
  const legend = [
    "The kinds of node, and the relations between them.",
    metrics.orphaned_count && "Red relations have orphans.",
    data.deferred.length && "Deferred relations, which have no data yet, are dashed.",
  ];
  const sections = [
    ["Types", legend.filter(Boolean).join(" "), types],
    ["Orphans", `Edges with an end that is no node of the declared type. ${fate}`, orphans],
    ["Sources", "Which sources give the nodes and links of each type.", sources],
    ["Conflicts", "Where records differ on a property, one value wins.", conflicts],
    ["Degrees", "How many nodes have how many edges, in and out. Each bar covers twice the degrees of the one before.", shape],
    ["Properties", "How many nodes or edges have a value.", properties],
    ["Changes", "Since the previous build.", changes],
    ["Nodes", `${sample} comes with its neighbours and the origin of its values.`, nodes],
  ].map(([title, note, content]) => [title, note, content().filter(Boolean)]).filter((section) => section[2].length);
  const figures = tiles([
    ["Nodes", total],
    ["Edges", sum(Object.values(metrics.edges))],
    ["Sources", new Set([...data.nodes, ...data.edges].flatMap((type) => type.sources)).size],
    ["Orphans", metrics.orphaned_count],
    ["Conflicts", metrics.conflicts],
    ["Deferred relations", data.deferred.length],
  ]);
  figures.children[3].classList.toggle("bad", metrics.orphaned_count > 0);
  figures.children[5].classList.toggle("waiting", data.deferred.length > 0);
  main.append(
    el("header", el("h1", data.name), el("p", data.purpose)),
    figures,
    el("nav", sections.map(([title]) => Object.assign(el("a", title), { href: `#${title.toLowerCase()}` }))),
    ...sections.map(([title, note, content]) => Object.assign(el("section", el("h2", title), el("p.muted", note), content), { id: title.toLowerCase() })),
  );
  Promise.all(plots.map((start) => start())).then(() => (document.body.dataset.drawn = "yes"));
}

draw();
