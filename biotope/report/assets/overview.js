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

// The diagram: types on an ellipse, in an order that keeps relations short; each tag where it covers least.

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
    ...parents.filter((ends) => ends[1]).map((ends) => ({ ends, name: "is a", size: 0, kind: "subclass" })),
  ];
}

function arranged(labels, drawn) {
  const length = (order) =>
    sum(drawn.map(({ ends }) => {
      const gap = Math.abs(order.indexOf(ends[0]) - order.indexOf(ends[1]));
      return Math.min(gap, order.length - gap);
    }));
  let best = labels;
  for (let improved = true; improved; ) {
    improved = false;
    for (const label of labels) {
      for (let place = 0; place < labels.length; place++) {
        const order = best.filter((other) => other !== label).toSpliced(place, 0, label);
        if (length(order) < length(best)) [best, improved] = [order, true];
      }
    }
  }
  return best;
}

function boxes(order, height) {
  const first = order.length === 2 ? Math.PI : -Math.PI / 2;
  const reach = order.length === 1 ? 0 : order.length === 2 ? 300 : 400;
  return new Map(order.map((label, place) => {
    const angle = first + (2 * Math.PI * place) / order.length;
    const type = data.nodes.find((each) => each.label === label);
    const [name, note] = [shortened(label, 26), type ? counted(type.count, "node") : "not built"];
    const w = Math.max(textWidth(name, "650 15px"), textWidth(note, "12.5px")) + 40;
    const [x, y] = [reach * Math.cos(angle), order.length > 2 ? (height / 2) * Math.sin(angle) : 0];
    return [label, { label, name, note, x, y, w, h: 54, angle, empty: !type?.count }];
  }));
}

// A cubic curve from the middle of one box to the middle of another. `turn` counts the links between the two.
function curve(from, to, turn, turns) {
  let handles;
  if (from === to) {
    const angle = (Math.sin(from.angle) > 0.01 ? 0.5 : -0.5) * Math.PI;
    const [out, wide] = [Math.sin(angle) * (120 + 58 * turn), 90 + 40 * turn];
    handles = [[from.x - wide, from.y + out], [from.x + wide, from.y + out]];
  } else {
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const bend = ((turn - (turns - 1) / 2) * 72 * (from.label < to.label ? 1 : -1)) / Math.hypot(dx, dy);
    handles = [1 / 3, 2 / 3].map((t) => [from.x + t * dx - bend * dy, from.y + t * dy + bend * dx]);
  }
  const points = [[from.x, from.y], ...handles, [to.x, to.y]];
  const inside = (box, { x, y }) => Math.abs(x - box.x) < box.w / 2 + 3 && Math.abs(y - box.y) < box.h / 2 + 3;
  const steps = Array.from({ length: 401 }, (_, step) => {
    const t = step / 400;
    const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
    const [x, y] = [0, 1].map((axis) => sum(points.map((point, n) => point[axis] * weights[n])));
    return { x, y };
  });
  const seen = steps.filter((point) => !inside(from, point) && !inside(to, point));
  return seen.length > 8 ? seen : steps;
}

function tagFor(link, path, taken) {
  const name = shortened(link.name, 36);
  const w = Math.max(textWidth(name, "12.5px"), textWidth(link.note ?? "", "12.5px")) + 18;
  const h = link.note ? 40 : 22;
  const span = (a, b, size, other) => Math.max(0, Math.min(size, other, (size + other) / 2 + 8 - Math.abs(a - b)));
  const covered = (spot) => sum(taken.map((box) => span(spot.x, box.x, w, box.w) * span(spot.y, box.y, h, box.h)));
  const shares = [0.5, 0.44, 0.56, 0.38, 0.62, 0.31, 0.69, 0.24, 0.76, 0.17, 0.83];
  const spots = shares.map((share) => path[Math.floor(share * path.length)]);
  return { name, w, h, ...spots.reduce((best, spot) => (covered(spot) < covered(best) ? spot : best)) };
}

const frame = (box, more) => svg("rect", { x: box.x - box.w / 2, y: box.y - box.h / 2, width: box.w, height: box.h, ...more });

function drawnLink(link, path, tag) {
  const [tip, before] = [path.at(-1), path.at(-6)];
  const heading = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const line = path.filter((point, n) => n % 4 === 0 && (n < 8 || Math.hypot(point.x - tip.x, point.y - tip.y) > 5));
  const d = `M${line.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
  return [
    svg(`g.${link.kind}`, {},
      svg("path", { d, "stroke-width": 1.4 + Math.log10(link.size + 1) / 3 }),
      svg("polygon", { points: "0,0 -13,-6 -13,6", transform: `translate(${tip.x} ${tip.y}) rotate(${heading})` })),
    svg(`g.tag.${link.kind}`, {},
      svg("title", {}, link.name),
      frame(tag, { rx: 6 }),
      svg("text", { x: tag.x, y: tag.y + (link.note ? -3 : 4) }, tag.name),
      svg("text.count", { x: tag.x, y: tag.y + 13 }, link.note ?? "")),
  ];
}

function drawnType(box) {
  return svg(box.empty ? "g.type.empty" : "g.type", {},
    svg("title", {}, box.label),
    frame(box, { rx: 12, stroke: hue(box.label) }),
    Object.assign(frame(box, { rx: 12 }), { style: `fill: ${hue(box.label)}` }),
    svg("text.name", { x: box.x, y: box.y - 3 }, box.name),
    svg("text.count", { x: box.x, y: box.y + 16 }, box.note));
}

function diagram() {
  const all = links();
  const declared = data.schema.filter((entry) => entry.kind === "entity").map((entry) => entry.label);
  const known = [...new Set([...all.flatMap((link) => link.ends), ...declared])];
  const labels = known.slice(0, MOST_TYPES);
  const drawn = all.filter((link) => link.ends.every((end) => labels.includes(end))).slice(0, MOST_LINKS);
  const types = boxes(arranged(labels, drawn), Math.min(900, 110 + 36 * labels.length + 12 * drawn.length));
  const taken = [...types.values()];
  const pair = (link) => link.ends.toSorted().join();
  const parts = drawn.map((link) => {
    const alike = drawn.filter((other) => pair(other) === pair(link));
    const path = curve(...link.ends.map((end) => types.get(end)), alike.indexOf(link), alike.length);
    taken.push(tagFor(link, path, taken));
    return { link, path, elements: drawnLink(link, path, taken.at(-1)) };
  });
  const shapes = [...types.values()].map((box) => {
    const fade = (on) => {
      for (const { link, elements } of parts) {
        for (const element of elements) element.classList.toggle("faded", on && !link.ends.includes(box.label));
      }
    };
    return Object.assign(drawnType(box), { onmouseenter: () => fade(true), onmouseleave: () => fade(false) });
  });
  const heights = [...taken.flatMap((box) => [box.y - box.h / 2, box.y + box.h / 2]), ...parts.flatMap((part) => part.path.map((point) => point.y))];
  const [top, bottom] = [Math.min(0, ...heights) - 14, Math.max(0, ...heights) + 14];
  const picture = svg("svg.diagram", { viewBox: `${-WIDTH / 2} ${top} ${WIDTH} ${bottom - top}`, role: "img", "aria-label": "The graph's types" },
    ...parts.map((part) => part.elements[0]), ...shapes, ...parts.map((part) => part.elements[1]));
  const isCut = known.length > labels.length || all.length > drawn.length;
  return [el("div.scroll", picture), isCut && el("p.muted", `This shows ${labels.length} of ${known.length} types and ${drawn.length} of ${all.length} links. The table has all.`)];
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
