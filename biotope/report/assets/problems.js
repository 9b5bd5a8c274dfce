
// Data quality: every conflict, orphan and refused link, in tables that can be filtered.

const PROBLEMS = {
  conflicts: {
    title: "Conflicts",
    lead: "Where records disagree on a value, one is kept. These are the others.",
    kinds: "Any property",
    count: (overview) => overview.metrics.conflicts,
    summary: conflictSummary,
    header: ["Where", "Property", "Kept", "Not kept", "Decided by"],
    ids: (row) => [row.id, row.target],
    cells: (row, nodeOf) => [
      row.target ? link(`${nodeOf(row.id).name ?? row.id} → ${nodeOf(row.target).name ?? row.target}`, "edge", { source: row.id, label: row.label, target: row.target }) : nodeLink(nodeOf(row.id)),
      spoken(row.property),
      [row.winning_value, origin({ source: row.winning_source })],
      [row.value, origin(row)],
      row.rule === "first value" ? el("span.warn", "Read first") : muted(row.rule),
    ],
  },
  orphans: {
    title: "Orphans",
    lead: "An orphan is an edge that names something which the graph does not have, often through a differently spelled id.",
    kinds: "Any relation",
    count: (overview) => overview.metrics.orphaned_count,
    summary: orphanSummary,
    header: ["Relation", "From", "To", "Stated in"],
    ids: (row) => [row.source, row.target],
    cells: (row, nodeOf) => [
      spoken(row.relation),
      ...["source", "target"].map((end) => ([end, "both"].includes(row.missing) ? [el("code", row[end]), " ", el("span.bad", "not found")] : namedNode(nodeOf(row[end])))),
      origin({ ...row, source: row.from_source }),
    ],
  },
  refused_links: {
    title: "Refused links",
    lead: "A source said that two ids name one thing, but joining them would have broken a rule. They were left apart.",
    kinds: "Any reason",
    count: (overview) => sum(overview.links.flatMap((each) => Object.values(each.refused))),
    summary: () => null,
    header: ["Link", "Why it was refused", "Says who"],
    ids: () => [],
    cells: (row) => [linkStatement(row), sentence(graph.refusals[row.reason].replace(/\{(\w+)\}/g, (_, column) => row[column])), origin(row)],
  },
};

function conflictSummary({ conflicts }) {
  const rows = conflicts.map((each) => [[`${spoken(each.label)}: `, spoken(each.property)], each.rule ? ruleOf(each.rule) : el("span.warn", "No rule: the value that was read first is kept"), each.count]);
  return rows.length > 0 && card(table(["Property", "Decided by", "Nodes or edges"], rows));
}

function orphanSummary({ orphans, orphan_policy: policy }) {
  const example = (cause) => [el("code", cause.example), cause.match !== null && [muted(" would match "), el("code", cause.match)]];
  const fate = policy === "keep" ? "They were kept all the same." : "They are not in the graph.";
  return orphans.map((group) => card(
    el("h3", spoken(group.relation), muted(counted(group.edges, "edge"))),
    note(`${group.source} has edges that ${group.end === "source" ? "start" : "end"} at an id which no ${spoken(group.entity)} has. ${fate} The id is made in `, el("code", placeOf(group.mapping)), "."),
    table(["Likely cause", "Example", "Edges"], (group.causes ?? []).map((cause) => [quoted(cause.text), example(cause), cause.edges]))));
}

async function problemsView({ name, q = "", kind = "" }) {
  const overview = await source.ask("overview");
  const names = Object.keys(PROBLEMS);
  if (!names.includes(name)) name = names.find((each) => PROBLEMS[each].count(overview)) ?? names[0];
  const problem = PROBLEMS[name];
  const tab = (each) => Object.assign(link(`${PROBLEMS[each].title} · ${number(PROBLEMS[each].count(overview))}`, "problems", { name: each }), { ariaCurrent: each === name ? "page" : null });
  const filter = el("input", { type: "search", placeholder: "Filter by any id, value or source", ariaLabel: "Filter", value: q });
  const all = await source.ask("problems", { name, offset: 0, limit: 0 });
  const kinds = chooser(problem.kinds, Object.entries(all.kinds).map(([each, count]) => [each, `${spoken(each)} (${number(count)})`]), kind);
  const filters = () => ({ name, q: filter.value, kind: kinds.value });
  const [rows, turner] = await paged("from", 25, async (offset) => {
    const { results, total } = await source.ask("problems", { ...filters(), offset, limit: 25 });
    const nodeOf = await namesOf(results.map(problem.ids));
    return [table(problem.header, results.map((row) => problem.cells(row, nodeOf))), total];
  });
  filter.oninput = kinds.onchange = debounced(() => {
    remember(filters());
    rows.load(0);
  }, 250);
  return [
    heading("Data quality"),
    el("nav.tabs", { ariaLabel: "Kinds of problem" }, names.map(tab)),
    section(problem.title, problem.lead, problem.summary(overview),
      all.total ? card(el("div.row", filter, kinds, downloadButton("Download CSV", `${name}.csv`, "problems", filters), turner), el("div.spaced", rows)) : card(el("p", "There are none."))),
  ];
}
