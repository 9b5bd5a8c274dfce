
// The first page. `overview` is what `view --json` prints, with a `diagram` of the types.

const typeCard = (label, remark, ...content) => {
  const isNode = graph.nodes.some((type) => type.label === label);
  return el("div.card.bounded", el("h3", isNode ? badge(label) : spoken(label), muted(remark)), content);
};
const typeLink = (label) => (graph.nodes.some((type) => type.label === label) ? link(spoken(label), "browse", { label }) : spoken(label));

function typeCards({ diagram: layout, nodes, edges, deferred, schema }) {
  const content = (box) => {
    const lines = boxLines({ lines: box.lines.map(spoken) });
    return box.kind === "type" ? link(lines, "browse", box.subject) : lines;
  };
  const ends = (pairs, side) => [...new Set(pairs.map((pair) => pair[side]))].map((label) => el("div", typeLink(label)));
  const relations = [
    ...edges.map((edge) => [spoken(edge.label), ends(edge.ends, 0), ends(edge.ends, 1), chips(edge.sources), edge.count, edge.orphans || null]),
    ...deferred.map((each) => [spoken(each.label), ...[0, 1].map((side) => each.ends && typeLink(each.ends[side])), el("span.warn", "no data yet")]),
  ];
  const unmapped = schema.filter((entry) => entry.status === "unbound").map((entry) => spoken(entry.label));
  return [
    layout.boxes.length > 0 && card(diagram(layout, content)),
    el("div.halves.spaced",
      nodes.length > 0 && card(table(["Type", "Sources", "Nodes"], nodes.map((type) => [typeLink(type.label), chips(type.sources), type.count]))),
      relations.length > 0 && card(table(["Relation", "From", "To", "Sources", "Edges", "Orphans"], relations))),
    unmapped.length > 0 && note(`Planned, but no source gives them yet: ${unmapped.join(", ")}.`),
  ];
}

function sourceCards({ overlaps, dropped }) {
  const shared = (overlaps ?? []).filter((each) => new Set(each.sets.flatMap((set) => set.sources)).size > 1);
  const bar = ({ sources, count }) => [sources.length > 1 ? sources.join(" + ") : `only ${sources[0]}`, count];
  return [
    grid(shared.map(({ label, unit, sets }) => typeCard(label, counted(sum(sets.map((set) => set.count)), unit === "nodes" ? "node" : "linked pair"), bars(sets.map(bar))))),
    dropped.length > 0 && card(el("h3", "Rows left out because they have no id"),
      table(["Type", "Source", "Mapping", "Rows"], dropped.map((each) => [spoken(each.label), each.source, placeOf(each.mapping), each.count]))),
  ];
}

function mergeCards({ clusters, duplicates, links, curation }) {
  const merged = clusters.map(({ label, sizes, largest: [largest] }) => [
    spoken(label), [nodeLink(largest), ` has ${counted(largest.ids, "id")}`], sum(sizes.filter((size) => size.ids > 1).map((size) => size.nodes)),
  ]);
  const twice = duplicates.map((each) =>
    note(`${each.source} lists some things more than once: ${counted(each.ids, "id")} became ${counted(each.nodes, "node")}, ${number(each.most_ids)} of them `, nodeLink({ id: each.largest }), "."));
  const refusals = (each) => Object.entries(each.refused).map(([reason, count]) => el("div", link(`${spoken(reason)}: ${number(count)}`, "problems", { name: "refused_links", kind: reason, q: each.source })));
  return [
    merged.length > 0 && card(table(["Type", "The node with the most ids", "Nodes with several ids"], merged), twice),
    links.length > 0 && card(table(["Source of links", "Refused", "Accepted"], links.map((each) => [[each.source, each.kind === "key" && muted(" key")], refusals(each), each.accepted]))),
    decisionsCard(curation),
  ];
}

function degreeCard({ label, histogram: bins, median, max, isolated }) {
  const starts = [0];
  while (starts.length < 5 || starts.at(-1) * 2 <= max) starts.push(2 ** (starts.length - 1));
  const range = (start) => (start < 2 ? counted(start, "edge") : `${number(start)}–${number(2 * start - 1)} edges`);
  const counts = starts.map((start) => [range(start), bins.find((bin) => bin.from === start)?.nodes ?? 0]);
  return typeCard(label, `median ${number(median)} · most ${number(max)} · ${number(isolated)} with none`, histogram(counts, counts[0][0], counts.at(-1)[0]));
}

function shapeCards({ degrees, hubs, components, isolated, self_loops: loops }) {
  const facts = [
    ["Separate parts of the graph", components.count],
    ["Nodes in the largest part", components.largest[0] ?? 0],
    ["Nodes in the second largest", components.largest[1] ?? 0],
    ["Nodes without any edge", isolated],
    ["Edges from a node to itself", sum(Object.values(loops))],
  ];
  return degrees.length > 0 && [
    grid(
      hubs.length > 0 && card(table(["Best connected", "Type", "Edges"], hubs.slice(0, 5).map((hub) => [nodeLink(hub), badge(hub.label), hub.degree]))),
      card(table(["How it hangs together", ""], facts))),
    grid(degrees.map(degreeCard)),
  ];
}

const propertyCards = ({ nodes, edges }) =>
  grid([...nodes, ...edges].filter((type) => type.count && type.properties.length).map((type) =>
    typeCard(type.label, `of ${number(type.count)}`, bars(type.properties.map((each) => [[spoken(each.name), " ", muted(each.type)], each.filled]), type.count))));

function changeCard(changes) {
  const columns = (entry) => ["added", "removed", "retyped"].flatMap((how) => entry[`properties_${how}`].map((name) => `${name} ${how}`)).join(", ");
  const rows = [...changes.nodes, ...changes.edges].map((entry) => [spoken(entry.label), entry.before, entry.now, entry.added, entry.removed, entry.changed, columns(entry)]);
  return rows.length > 0 && card(table(["Type", "Before", "Now", "Added", "Removed", "Changed", "Properties"], rows));
}

async function overviewView() {
  const overview = await source.ask("overview");
  const { metrics, structure, changes, skipped } = overview;
  const examples = structure?.hubs.filter((hub) => hub.name).slice(0, 4) ?? [];
  return [
    heading(overview.name, overview.purpose),
    el("div.chips.spaced", muted("Search above for any name or id", examples.length ? ", or start from" : "."), examples.map((hub) => Object.assign(nodeLink(hub), { className: "pill" }))),
    tiles([
      ["Nodes", sum(Object.values(metrics.nodes))],
      ["Edges", sum(Object.values(metrics.edges))],
      ["Sources", new Set([...overview.nodes, ...overview.edges].flatMap((type) => type.sources)).size],
      ...Object.entries(PROBLEMS).map(([name, problem]) => [problem.title, problem.count(overview), address("problems", { name })]),
    ]),
    section("What is in the graph", `A node is one thing, and an edge connects two. Choose a type to browse its nodes.${metrics.orphaned_count ? " Red relations have orphans." : ""}`, typeCards(overview)),
    section("Sources", "Which sources describe the same things.", sourceCards(overview)),
    section("Merged records", "Records with different ids that were found to be one thing.", mergeCards(overview)),
    section("Connections", "The charts count nodes by their number of edges. Each bar covers twice as many as the one before.", structure && shapeCards(structure)),
    section("Completeness", "How many nodes or edges have each value.", propertyCards(overview)),
    section("Changes", "Since the previous build.", changes && changeCard(changes)),
    skipped.length > 0 && el("div.spaced", note(quoted(`Slow to measure on a graph of this size, and left out: ${skipped.join(", ")}. \`biotope view --full\` has them.`))),
  ];
}
