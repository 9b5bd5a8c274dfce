
// The page of a node and the page of an edge: values, where they came from, and what they are connected to.

const AGGREGATES = { count: "number", sum: "sum", min: "least", max: "greatest" };
const asText = (value) => (typeof value === "string" ? value : Array.isArray(value) ? value.map(asText).join(", ") : JSON.stringify(value));
const rowOf = ({ source, file, row, line = source === "derived" ? row : null }) =>
  present([file, line != null ? `line\u00a0${number(line)}` : row != null && `row\u00a0${number(row)}`]).join(", ");
const lookedUp = ({ lookups = [] }) => lookups.map((each) => el("div.origin", `Looked up in ${each.lookup} for “${asText(each.value)}”`, each.file && `: ${rowOf(each)}`));
const origin = (given) =>
  given.source && el("div.origin", el("span.chip", given.source), " ", rowOf(given), given.records > 1 && ` and ${number(given.records - 1)}\u00a0more`, lookedUp(given));
const ruleOf = (rule) => [el("code", rule.text), " ", muted(placeOf(rule))];

// An id, as a link to its publisher if the prefix map has an address for it.
function published(id) {
  const [, prefix, local] = id.match(/^([^:]*):(.+)/s) ?? [];
  const start = Object.hasOwn(graph.uris, prefix) ? graph.uris[prefix] : "";
  if (!/^https?:\/\//i.test(start)) return el("code", id);
  return el("a", { href: start + encodeURI(local), target: "_blank", rel: "noreferrer", title: "Open at the publisher" }, el("code", id), " ↗");
}

// "and 12 more", with a button that makes the page's lists longer.
function rest(shown, all) {
  const limit = (parseInt(here().parameters.limit) || 10) * 10;
  const lengthen = () => {
    remember({ limit });
    show();
  };
  return all > shown && note(`and ${number(all - shown)} more. `, source.isServed && limit <= 10_000 && button("Show more", lengthen));
}

function whyKept({ losers, rule }) {
  const reasons = new Set(losers.map((loser) => loser.reason));
  return [
    reasons.has("priority") && el("div.origin", "Decided by ", ruleOf(rule)),
    reasons.has("first value") && el("div.origin", "No rule decides, so the value that was read first was kept."),
  ];
}

function valueRow(property) {
  const { name, value, winner, agreeing = [], losers = [], decision } = property;
  const rival = (loser) => el("div", muted("Not kept: "), asText(loser.value), origin(loser));
  return el("div",
    el("dt", spoken(name)),
    el("dd",
      el("div.value", value === null ? muted("no value") : asText(value)),
      rest(value?.length, property.item_count),
      property.merge && el("div.origin", `The ${AGGREGATES[property.merge]} of the records' values`),
      present([winner, agreeing]).map(origin),
      rest(agreeing.length, property.agreeing_count),
      decision && el("div.origin", `Set by a curator: ${decision.reason}`),
      losers.length > 0 && el("div.rivals", losers.map(rival), rest(losers.length, property.loser_count), whyKept(property))));
}

function valuesCard({ properties, record_count: count, isUntraced }) {
  const hint = isUntraced && note(quoted("This file does not say which rows gave these values. `biotope serve` does."));
  // Where one row gave every value, it is named once.
  const isAlone = count === 1 && properties.every(({ winner, decision }) => winner && !winner.lookups && !decision);
  const rows = properties.map((property) => valueRow(isAlone ? { ...property, winner: null } : property));
  return properties.length > 0 && card(isAlone && origin(properties[0].winner), el("dl.values", rows), hint);
}

function recordsCard({ records = [], record_count: count }) {
  const joined = ({ key, values }) => el("div", "the same ", Object.entries(values).map(([field, value]) => `${field} (${asText(value)})`).join(" and "), " ", muted(key));
  const rows = records.map((record) => [chips([record.source]), el("code", [record.id].flat().join(" → ")), [rowOf(record), lookedUp(record)], record.joined_by.map(joined), muted(placeOf(record.mapping))]);
  return rows.length > 0 && card(table(["Source", "Id there", "File and row", "Joined because it has", "Mapping"], rows), rest(rows.length, count));
}

const decisionRow = ({ action, ids, label, values, reason, ...place }) => [
  { same: "The same", different: "Not the same", set: "Corrected", drop: "Removed" }[action],
  [ids.join(label ? ` ${spoken(label)} ` : ", "), Object.keys(values ?? {}).length > 0 && `: ${Object.keys(values).join(", ")}`],
  reason,
  muted(placeOf(place)),
];
const decisionsCard = (decisions = []) =>
  decisions.length > 0 && card(el("h3", "A curator's decisions"), table(["Decision", "On", "Reason", "Where"], decisions.map(decisionRow)));

function linkStatement({ a, b, kind, key }) {
  const verb = { same: "is the same as", replaced_by: "was replaced by", different: "is not", key: `shares the ${key}` }[kind];
  return [nodeLink({ id: a }), ` ${verb} `, kind === "key" ? el("code", b) : nodeLink({ id: b })];
}

function identityCards(node) {
  const { links = [], refused = [] } = node;
  const why = { prefix: "its prefix comes first", successor: "it replaced the others" }[node.id_reason];
  return [
    node.same_as.length > 0 && (why || node.id_rule) && el("p.lead", "The id ", el("code", node.id), " was kept", why && ` because ${why}`, node.id_rule ? [": ", ruleOf(node.id_rule)] : "."),
    recordsCard(node),
    links.length > 0 && card(el("h3", "Links that joined its ids"),
      table(["Link", "Says who"], links.map((each) => [linkStatement(each), origin(each)])), rest(links.length, node.link_count)),
    refused.length > 0 && card(el("h3", "Refused links"),
      table(["Link", "Why it was refused", "Says who"], refused.map((each) => [linkStatement(each), sentence(each.why), origin(each)])), rest(refused.length, node.refused_count)),
    decisionsCard(node.curation),
  ];
}

// The two groups of a symmetric relation become one, without a direction.
const undirected = (groups) =>
  [...Map.groupBy(groups, (group) => (graph.symmetric.includes(group.relation) ? group.relation : group))].map(([key, own]) =>
    key === own[0] ? key : { relation: key, total: sum(own.map((group) => group.total)) });

async function relationCard(node, { relation, direction, total }) {
  const key = present([direction, relation]).join(".");
  const filter = el("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter ${spoken(relation)}`, value: here().parameters[`${key}.q`] ?? "" });
  const [rows, turner] = await paged(key, 10, async (offset) => {
    const page = await source.ask("neighbours", { id: node.id, relation, direction, q: filter.value, offset, limit: 10 });
    const names = [...new Set(page.results.flatMap((each) => Object.keys(each.properties)))];
    const row = (other) => {
      const [from, to] = other.direction === "out" ? [node, other] : [other, node];
      const evidence = link("Evidence", "edge", { source: from.id, label: relation, target: to.id });
      const values = names.map((name) => (Object.hasOwn(other.properties, name) ? asText(other.properties[name]) : null));
      return [other.label ? namedNode(other) : [other.id, " ", muted("not in the graph")], ...values, evidence];
    };
    const labels = [...new Set(page.results.map((each) => each.label))];
    return [table([labels.length === 1 && labels[0] ? spoken(labels[0]) : "Node", ...names.map(spoken), ""], page.results.map(row)), page.total];
  });
  filter.oninput = debounced(() => {
    remember({ [`${key}.q`]: filter.value });
    rows.load(0);
  });
  const [arrow, way] = { out: ["→", " from here"], in: ["←", " to here"] }[direction] ?? ["↔", ""];
  const title = el("h3", `${arrow} ${spoken(relation)}`, muted(counted(total, "edge") + way));
  return el("div.card.relation", title, rows, total > 10 && el("div.row", filter, turner));
}

// The picture of a neighbourhood. The address keeps each click on it, as [id] or [id, relation, direction].
function picture(node, saved) {
  let clicks = [];
  try {
    clicks = JSON.parse(saved ?? "[]").map((click) => [...click]);
  } catch {} // a damaged address shows the plain picture
  const redraw = async (now, id) => {
    clicks = now;
    remember({ picture: clicks.length > 0 && JSON.stringify(clicks) });
    const buttons = [...((await drawn.load())?.querySelectorAll(".box button") ?? [])];
    (buttons.find((each) => each.value === id.join()) ?? buttons.find((each) => each.value === id[0]) ?? drawn.querySelector(".centre a"))?.focus();
  };
  const content = (box) => {
    const { id, name, label, relation, direction, open } = box.subject;
    if (box.kind === "tag") return boxLines({ lines: box.lines.map(spoken) });
    if (box.kind === "more") return button(box.lines[0], () => redraw([...clicks, [id, relation, direction]], [id, relation, direction]), { value: [id, relation, direction].join() });
    const toggle = () => redraw(open ? clicks.filter((click) => click[0] !== id) : [...clicks, [id]], [id]);
    const ariaLabel = `${open ? "Hide" : "Show"} the neighbours of ${name ?? id}`;
    return [link(boxLines(box), "node", { id }), id !== node.id && label && button(open ? "−" : "+", toggle, { ariaLabel, title: ariaLabel, value: id })];
  };
  const drawn = region("div.card.picture", async () => {
    const expansions = clicks.map(([id, relation, direction]) => ({ id, relation, direction }));
    const layout = await source.ask("picture", {}, { id: node.id, expansions });
    return [el("div.chips", [...new Set(layout.boxes.map((box) => box.subject.label))].map(badge)), diagram(layout, content)];
  });
  return drawn.load();
}

async function nodeView({ id = "", limit, picture: clicks }) {
  const explained = await source.ask("node", { id: id || " ", limit });
  const { node, groups, total } = await source.ask("neighbours", { id: explained.id, limit: 0 });
  const [cards, drawn] = await Promise.all([Promise.all(undirected(groups).map((group) => relationCard(node, group))), source.isServed && total > 0 && picture(node, clicks)]);
  const longName = explained.properties.find(({ name, value }) => /^(name|title|label)$/i.test(name) && value !== node.name && typeof value === "string");
  const sections = {
    Values: section("Values", null, valuesCard(explained)),
    Connections: section("Connections", null, cards.length ? cards : card(note("No edge leads to or from this node."))),
    Picture: section("Picture", "Press + on a neighbour to see what it is connected to.", drawn),
    Sources: section("Where it comes from", explained.record_count > 0 && `${counted(explained.record_count, "record")} in ${counted(Object.keys(explained.sources).length, "source")}.`, identityCards(explained)),
  };
  const jump = ([name, part]) => part && button(name, () => {
    part.scrollIntoView();
    part.firstChild.focus({ preventScroll: true });
  });
  const file = (content) => `${node.name || node.id} ${content}.csv`;
  return [
    el("div.title",
      badge(node.label),
      heading(node.name || node.id, longName?.value),
      el("div.chips", published(node.id), explained.same_as.length > 0 && [muted("also"), explained.same_as.map(published)], rest(explained.same_as.length + 1, explained.id_count)),
      el("div.row.spaced", Object.entries(sections).slice(1).map(jump),
        source.isServed && total > 0 && [button("Find a path", () => go("path", { from: node.id })), downloadButton("Download neighbours", file("neighbours"), "neighbours", {}, { ids: [node.id] })])),
    explained.record_count === 0 && el("p.notice.spaced", "No source describes this node. It was added because an edge names it."),
    el("div.halves", sections.Values, sections.Connections),
    sections.Picture,
    sections.Sources,
  ];
}

async function edgeView({ source: from, label, target: to, limit }) {
  const found = await source.ask("edge", { source: from, label, target: to, limit });
  const nodeOf = await namesOf([found.source, found.target]);
  const ends = [found.source, found.target].map(nodeOf);
  const parts = (edge, at) => section(found.count > 1 ? `Edge ${at + 1} of ${number(found.count)}` : "Evidence", null,
    edge.missing?.length > 0 && el("p.notice", `This is an orphan: its ${edge.missing.join(" and its ")} cannot be found. `, edge.written ? "It was kept all the same." : "It is not in the graph."),
    found.rule && card(el("p", "No source states this edge. A rule derives it from the graph:"), el("div.value", ruleOf(found.rule))),
    valuesCard(edge) || (edge.isUntraced && card(note(quoted("This edge has no values. `biotope serve` shows the rows that state it.")))),
    !found.rule && recordsCard(edge));
  return [
    heading(`${ends[0].name ?? ends[0].id} → ${ends[1].name ?? ends[1].id}`),
    el("ol.route.spaced", el("li", stop(ends[0]), el("div.step", `↓ ${spoken(found.label)}`)), el("li", stop(ends[1]))),
    found.edges.map(parts),
    rest(found.edges.length, found.count),
  ];
}

const stop = (node) => card(el("div.hit", el("div", node.label ? nodeLink(node) : node.id, node.name && muted(node.id)), badge(node.label)));
