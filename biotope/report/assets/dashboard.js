
// The page of a loaded dataset: its entities, and a chart for each field.

const PAGE_SIZE = 24; // charts drawn at once, so that thousands of fields stay quick
const entities = new Map(data.entities.map((entity) => [entity.name, entity]));
const total = (key) => sum(data.entities.map((entity) => entity[key]));

function measure(field, value) {
  const milliseconds = { date: 86400000, datetime: 1000 }[field.type];
  if (!milliseconds) return number(value);
  return new Date(value * milliseconds).toISOString().slice(0, field.type === "date" ? 10 : 16).replace("T", " ");
}

// What was computed has noise in its last digits, which the least and the greatest value do not.
const tidy = (value) => (Number.isInteger(value) ? value : Number(value.toPrecision(13)));

function chart(field) {
  const { histogram: scale, common, filled = 0 } = field;
  if (!scale) return bars(common ?? [["filled", filled], ["empty", entities.get(field.entity).rows - filled]]);
  const step = field.type === "float" ? 0 : 1; // a bar of whole values ends one before the next
  const range = (start) => [...new Set([start, Math.min(start + scale.width - step, scale.most)].map((end) => measure(field, tidy(end))))].join(" to ");
  const bins = scale.counts.map((count, at) => [range(scale.least + at * scale.width), count]);
  return bins.length <= 6 ? bars(bins) : histogram(bins, measure(field, scale.least), measure(field, scale.most));
}

function facts(field) {
  const { histogram: scale, common = [], distinct, filled = 0 } = field;
  const found = [`${number(filled)} of ${counted(entities.get(field.entity).rows, "row")} filled`];
  if (scale) {
    const [least, median, most] = [scale.least, tidy(scale.median), scale.most].map((value) => measure(field, value));
    found.push(`${least} to ${most}, median ${median}`);
    if (distinct) found.push(`not drawn: ${common.map(([label, count]) => `${label} (${number(count)})`).join(", ")}`);
  } else if (distinct) {
    const cut = common.length > 0 && common.length < distinct ? `, the ${common.length} most common drawn` : "";
    found.push(counted(distinct, "distinct value") + cut);
  }
  return found.join(" · ");
}

function fieldCard(field) {
  const kind = present([field.multiSelect ? `list of ${field.type}` : field.type, field.units, field.role]);
  return el("article.card.field",
    el("h3", field.title ?? field.name),
    note(el("code", `${field.entity}.${field.name}`), ` · ${kind.join(" · ")}`),
    present([field.folder, field.description]).map((text) => note(text)),
    el("div.chart", chart(field)),
    note(facts(field)));
}

function fieldBrowser() {
  const among = (all, key) => {
    const options = [...new Set(present(data.fields.map((field) => field[key])))].sort();
    return Object.assign(chooser(all, options.map((each) => [each, each])), { hidden: options.length < 2 });
  };
  const search = el("input", { type: "search", placeholder: "Search fields", ariaLabel: "Search fields" });
  const [entity, folder, cards, turner] = [among("All entities", "entity"), among("All folders", "folder"), el("div.grid"), pager(PAGE_SIZE, show)];
  const texts = data.fields.map((f) => [`${f.entity}.${f.name}`, `${f.entity}:${f.name}`, f.title, f.folder, f.description].join(" ").toLowerCase());

  function show(offset) {
    const words = search.value.toLowerCase().split(/\s+/);
    const allows = (select, value) => !select.value || select.value === value;
    const matches = data.fields.filter((field, at) => allows(entity, field.entity) && allows(folder, field.folder) && words.every((word) => texts[at].includes(word)));
    fill(cards, matches.slice(offset, offset + PAGE_SIZE).map(fieldCard));
    turner.show(offset, matches.length);
  }

  search.oninput = entity.onchange = folder.onchange = debounced(() => show(0));
  show(0);
  return section("Fields", null, el("div.row", search, entity, folder, turner), cards);
}

function entityRow(entity) {
  const links = data.links.filter((link) => link.from === entity.name);
  return [
    [el("code", entity.name), entity.title && entity.title !== entity.name && ` ${entity.title}`, entity.description && note(entity.description)],
    entity.rows,
    entity.fields,
    entity.key && `${entity.key}${entity.main ? " (global)" : ""}`,
    links.map((link) => `${link.field} → ${link.to}${link.oneToOne ? " (one to one)" : ""}`).join(", "),
  ];
}

fill(main,
  el("h1", data.name),
  data.schema && el("p.lead", `Schema: ${data.schema}`),
  tiles([["Entities", entities.size], ["Rows", total("rows")], ["Fields", total("fields")], ["Links", data.links.length], ["Codings", data.codings]]),
  section("Entities", null,
    data.links.length > 0 && card(diagram(data.diagram)),
    card(table(["Entity", "Rows", "Fields", "Key", "Refers to"], data.entities.map(entityRow)))),
  fieldBrowser());
