
const PAGE_SIZE = 24; // charts drawn at once, so that thousands of fields stay quick
const entities = new Map(data.entities.map((entity) => [entity.name, entity]));
const total = (key) => data.entities.reduce((sum, entity) => sum + entity[key], 0);

// Each entity stands one level below the deepest entity that it refers to.
function levels() {
  const depths = new Map();
  const depth = (name) => {
    if (!depths.has(name)) {
      depths.set(name, -1); // ends a cycle
      const parents = data.links.filter((link) => link.from === name).map((link) => depth(link.to));
      depths.set(name, Math.max(-1, ...parents) + 1);
    }
    return depths.get(name);
  };
  const found = [];
  for (const name of entities.keys()) (found[depth(name)] ??= []).push(name);
  return found.filter(Boolean);
}

function drawLinks(element) {
  const columns = levels();
  const spot = new Map();
  columns.forEach((names, x) => names.forEach((name, at) => spot.set(name, { x, y: (at + 0.5) / names.length })));
  const arrows = data.links
    .filter((link) => link.from !== link.to)
    .map((link) => {
      const [from, to] = [spot.get(link.from), spot.get(link.to)];
      const style = { arrowhead: 2, arrowwidth: 1.2, arrowcolor: colour("muted"), opacity: 0.6, standoff: 12 };
      return { x: to.x, y: to.y, ax: from.x, ay: from.y, axref: "x", ayref: "y", text: "", startstandoff: 9, ...style };
    });
  const labels = [...spot].map(([name, { x, y }]) => {
    const side = x > 0 && x === columns.length - 1 ? { xanchor: "left", xshift: 10 } : { yshift: 21 };
    return { x, y, text: plain(shortened(name, 28)), showarrow: false, bgcolor: colour("card"), ...side };
  });
  const dots = {
    x: [...spot.values()].map(({ x }) => x),
    y: [...spot.values()].map(({ y }) => y),
    mode: "markers",
    hoverinfo: "text",
    hovertext: [...spot.keys()].map((name) => plain(`${name}: ${counted(entities.get(name).rows, "row")}`)),
    marker: { size: 16, color: [...spot.keys()].map((name) => colour(entities.get(name).main ? "second" : "accent")) },
  };
  element.style.height = `${Math.max(130, 50 * Math.max(...columns.map((names) => names.length)))}px`;
  plot(element, [dots], {
    annotations: [...arrows, ...labels],
    xaxis: { visible: false, range: [-0.4, columns.length - 0.4] },
    yaxis: { visible: false, range: [1, -0.05] },
  });
}

const isTime = (field) => field.type === "date" || field.type === "datetime";
const milliseconds = (field) => ({ date: 86400000, datetime: 1000 })[field.type] ?? 1;

function measure(field, value) {
  if (!isTime(field)) return number(value);
  return new Date(value * milliseconds(field)).toISOString().slice(0, field.type === "date" ? 10 : 16).replace("T", " ");
}

const countAxis = (counts) => ({ rangemode: "tozero", ...(Math.max(...counts) < 6 && { dtick: 1 }) });

function drawHistogram(element, field) {
  const { least, width, counts } = field.histogram;
  const step = field.type === "float" ? 0 : 1; // whole values stand in the middle of their bar
  const starts = counts.map((_, at) => least + at * width);
  const span = (start) => [...new Set([start, start + width - step].map((end) => measure(field, end)))].join(" to ");
  const bars = {
    type: "bar",
    x: starts.map((start) => (start + (width - step) / 2) * milliseconds(field)),
    y: counts,
    width: 0.92 * width * milliseconds(field),
    hoverinfo: "text",
    hovertext: starts.map((start, at) => `${span(start)}: ${counted(counts[at], "row")}`),
  };
  const few = field.type === "integer" && counts.length * width < 8;
  const xaxis = { type: isTime(field) ? "date" : "linear", showgrid: false, nticks: 6, ...(few && { dtick: 1 }) };
  plot(element, [bars], { xaxis, yaxis: countAxis(counts) });
}

// Bars stand at positions, not at their labels, which may be equal once shortened.
function drawBars(element, pairs, color = colour("accent")) {
  const [y, x] = [pairs.map((_, at) => at), pairs.map(([, count]) => count)];
  const hovertext = pairs.map(([label, count]) => plain(`${shortened(label, 60)}: ${counted(count, "row")}`));
  const ticktext = pairs.map(([label]) => `${plain(shortened(label, 24))} `);
  const spare = Math.max(0, 4 - pairs.length) / 2;
  plot(element, [{ type: "bar", orientation: "h", x, y, hovertext, hoverinfo: "text", marker: { color } }], {
    xaxis: { ...countAxis(x), nticks: 5 },
    yaxis: { tickvals: y, ticktext, showgrid: false, range: [pairs.length - 0.5 + spare, -0.5 - spare] },
  });
}

function drawField(element, field) {
  const filled = field.filled ?? 0;
  if (field.histogram) drawHistogram(element, field);
  else if (field.common) drawBars(element, field.common);
  else drawBars(element, [["filled", filled], ["empty", entities.get(field.entity).rows - filled]], colour("muted"));
}

function facts(field) {
  const { histogram, common = [], distinct, filled = 0 } = field;
  const found = [`${number(filled)} of ${counted(entities.get(field.entity).rows, "row")} filled`];
  if (histogram) {
    const [least, median, most] = ["least", "median", "most"].map((key) => measure(field, histogram[key]));
    found.push(`${least} to ${most}, median ${median}`);
    if (distinct) found.push(`not drawn: ${common.map(([label, count]) => `${label} (${number(count)})`).join(", ")}`);
  } else if (distinct) {
    const cut = common.length > 0 && common.length < distinct ? `, the ${common.length} most common drawn` : "";
    found.push(counted(distinct, "distinct value") + cut);
  }
  return found.join(" · ");
}

function card(field) {
  const kind = [field.multiSelect ? `list of ${field.type}` : field.type, field.units, field.role].filter(Boolean);
  const notes = [field.folder, field.description].filter(Boolean);
  return el(
    "article.card.field",
    el("h3", field.title ?? field.name),
    el("p.muted", el("code", `${field.entity}.${field.name}`), ` · ${kind.join(" · ")}`),
    notes.map((note) => Object.assign(el("p.muted.note", note), { title: note })),
    el("div.chart"),
    el("p.muted", facts(field)),
  );
}

function chooser(label, values) {
  const options = [...new Set(values)].filter(Boolean).sort();
  const select = el("select", new Option(label, ""), options.map((value) => new Option(value, value)));
  return Object.assign(select, { ariaLabel: label, hidden: options.length < 2 });
}

function fieldBrowser() {
  const search = Object.assign(el("input"), { type: "search", placeholder: "Search fields", ariaLabel: "Search fields" });
  const entity = chooser("All entities", data.fields.map((field) => field.entity));
  const folder = chooser("All folders", data.fields.map((field) => field.folder));
  const [back, forward, status, grid] = [el("button", "Previous"), el("button", "Next"), el("span.muted"), el("div.grid")];
  const texts = data.fields.map((f) => [f.entity, f.name, f.title, f.folder, f.description].join(" ").toLowerCase());
  let start = 0;

  async function show(from) {
    const library = await plotly;
    const words = search.value.toLowerCase().split(/\s+/);
    const chosen = (select, value) => !select.value || select.value === value;
    const matches = data.fields.filter(
      (field, at) =>
        chosen(entity, field.entity) && chosen(folder, field.folder) && words.every((word) => texts[at].includes(word)),
    );
    const shown = matches.slice((start = from), from + PAGE_SIZE);
    const range = `${number(from + 1)}–${number(from + shown.length)} of ${number(matches.length)}`;
    status.textContent = shown.length ? range : "No fields";
    back.disabled = from === 0;
    forward.disabled = from + PAGE_SIZE >= matches.length;
    grid.querySelectorAll(".chart").forEach((chart) => library.purge(chart));
    grid.replaceChildren(...shown.map(card));
    grid.querySelectorAll(".chart").forEach((chart, at) => drawField(chart, shown[at]));
  }

  let pause;
  search.oninput = entity.onchange = folder.onchange = () => {
    clearTimeout(pause);
    pause = setTimeout(() => show(0), 200);
  };
  back.onclick = () => show(start - PAGE_SIZE);
  forward.onclick = () => show(start + PAGE_SIZE);
  show(0);
  return el("section", el("h2", "Fields"), el("div.filters", search, entity, folder, status, back, forward), grid);
}

function entityRow(entity) {
  const links = data.links.filter((link) => link.from === entity.name);
  const title = entity.title && entity.title !== entity.name && ` ${entity.title}`;
  return [
    el("div", el("code", entity.name), title || null, el("p.muted", entity.description)),
    entity.rows,
    entity.fields,
    entity.key ? `${entity.key}${entity.main ? " (global)" : ""}` : "",
    links.map((link) => `${link.field} → ${link.to}${link.oneToOne ? " (one to one)" : ""}`).join(", "),
  ];
}

const diagram = el("div");
main.append(
  el("header", el("h1", data.name), data.schema && el("p.muted", `Schema: ${data.schema}`)),
  tiles([
    ["Entities", entities.size],
    ["Rows", total("rows")],
    ["Fields", total("fields")],
    ["Links", data.links.length],
    ["Codings", data.codings],
  ]),
  el(
    "section",
    el("h2", "Entities"),
    data.links.length > 0 && el("div.card.links", diagram),
    el("div.card", table(["Entity", "Rows", "Fields", "Key", "Refers to"], data.entities.map(entityRow))),
  ),
  fieldBrowser(),
);
if (data.links.length > 0) drawLinks(diagram);
