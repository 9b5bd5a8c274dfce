
// The views that need a server: lists of names, paths, queries and the description of the API.

const primary = (text) => el("button.primary", text);
const form = (submit, ...content) => el("form.card", { onsubmit: (event) => (event.preventDefault(), submit()) }, content);

// A text area in which Ctrl+Enter submits its form.
function textArea(selector, properties) {
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
  };
  return el(selector, { spellcheck: false, onkeydown }, properties);
}

function resolutions(answer, request) {
  const byStatus = (status) => answer.results.filter((each) => each.status === status);
  const choices = new Map(); // the candidate that the reader picked for an ambiguous name
  const wanted = () => ({ ids: present(answer.results.map((each) => each.id ?? choices.get(each.input))) });
  const candidates = (each, at) => [
    each.candidates.map((node) => el("div",
      el("input", { type: "radio", name: `choice-${at}`, ariaLabel: `${each.input} is ${node.id}`, checked: choices.get(each.input) === node.id, onchange: () => choices.set(each.input, node.id) }),
      " ", namedNode(node), " ", badge(node.label), " ", muted(`by ${spoken(node.field)}`))),
    each.count > each.candidates.length && note(`and ${number(each.count - each.candidates.length)} more`),
  ];
  const pages = (items, draw) => {
    const rows = el("div");
    const turn = (offset) => {
      fill(rows, draw(items.slice(offset, offset + 50)));
      turner.show(offset, items.length);
    };
    const turner = pager(50, turn);
    turn(0);
    return items.length > 0 && card(items.length > 50 && el("div.row", turner), rows);
  };
  const found = (each) => [each.input, namedNode(each.candidates[0]), badge(each.candidates[0].label), spoken(each.candidates[0].field)];
  return [
    Object.assign(tiles([["Found", answer.resolved], ["Ambiguous", answer.ambiguous], ["Unknown", answer.unknown]]), { role: "status" }),
    el("div.row.spaced", muted("Download as CSV:"),
      downloadButton("The nodes", "nodes.csv", "nodes", {}, wanted),
      downloadButton("Their neighbours", "neighbours.csv", "neighbours", {}, wanted),
      downloadButton("All matches", "matches.csv", "resolve", {}, request)),
    section("Ambiguous", "Several nodes go by each of these. The downloads take only those that you pick.",
      pages(byStatus("ambiguous"), (own) => table(["You gave", "It could be"], own.map((each, at) => [each.input, candidates(each, at)])))),
    section("Unknown", "No node goes by these. Choose one to search for something like it.",
      pages(byStatus("unknown"), (own) => el("div.row", own.map((each) => Object.assign(link(each.input, "search", { q: each.input }), { className: "pill" }))))),
    section("Found", null, pages(byStatus("resolved"), (own) => table(["You gave", "Node", "Type", "Matched by"], own.map(found)))),
  ];
}

async function listView({ names = sessionStorage.names ?? "", label }) {
  const text = textArea("textarea", { rows: 7, value: names, ariaLabel: "Names or ids", placeholder: "One name or id on each line" });
  const types = labelChooser(label);
  const result = region("div", async () => {
    const request = { text: text.value, label: types.value || null };
    return text.value.trim() && resolutions(await source.ask("resolve", {}, request), request);
  });
  const submit = () => {
    const isShort = text.value.length < 20_000; // a longer list does not fit in an address
    remember({ names: isShort && text.value, label: types.value });
    result.load();
    sessionStorage.names = isShort || text.value.length > 1e6 ? "" : text.value;
  };
  return [
    heading("Look up a list", "Paste names, symbols or ids. Synonyms and ids from any of the sources are recognised."),
    form(submit, text, el("div.row", primary("Look up"), types)),
    await result.load(),
  ];
}

async function pathView({ from, to, without = "" }) {
  const nodeOf = await namesOf([from, to]);
  const end = (label, id) => {
    const box = finder(`${label}: a name or id`, (hit) => take(hit));
    const take = (node) => {
      box.node = node;
      box.input.value = node.name ? `${node.name} (${node.id})` : node.id;
    };
    box.input.addEventListener("input", () => (box.node = null));
    if (id) take(nodeOf(id));
    return box;
  };
  // A name that was typed and not picked counts only if exactly one node has it.
  const idOf = async ({ node, input }) => {
    if (node) return node.id;
    const { results } = await source.ask("resolve", {}, { text: `${input.value}\n` });
    if (results.length === 1 && results[0].id) return results[0].id;
    throw new Refusal(input.value.trim() ? `“${input.value}” is not the name of exactly one node. Pick one of the suggestions.` : "name both ends of the path.");
  };
  const ends = [end("From", from), end("To", to)];
  const relations = graph.edges.map(({ label }) => el("input", { type: "checkbox", value: label, checked: !without.split(",").includes(label) }));
  const having = (checked) => relations.filter((each) => each.checked === checked).map((each) => each.value);
  const result = region("div", async () => {
    const [start, goal] = await Promise.all(ends.map(idOf));
    if (!having(true).length) throw new Refusal("choose at least one relation.");
    if (result.isConnected) remember({ from: start, to: goal, without: having(false).join() });
    const { source: first, steps } = await source.ask("path", { source: start, target: goal, relation: having(true) });
    if (!steps) return section("No path", null, card(el("p", "These relations do not connect the two nodes in 20 steps or fewer.")));
    const item = (step, at) => {
      const [a, b] = [(steps[at - 1] ?? first).id, step.id];
      const edge = step.direction === "out" ? { source: a, target: b } : { source: b, target: a };
      return el("li", el("div.step", step.direction === "out" ? "↓ " : "↑ ", link(spoken(step.relation), "edge", { ...edge, label: step.relation })), stop(step));
    };
    return section(counted(steps.length, "step"), "Other paths may be as short. Choose a relation to see its evidence.", el("ol.route", el("li", stop(first)), steps.map(item)));
  });
  if (from && to) await result.load();
  return [
    heading("Find a path", "The shortest way from one node to another, along edges in either direction."),
    form(result.load, el("div.ends", ends), el("div.row", primary("Find a path")),
      el("fieldset.spaced", el("legend.muted", "Along these relations"), relations.map((each) => el("label", each, " ", spoken(each.value))))),
    Object.assign(result, { className: "spaced" }),
  ];
}

const sqlName = (name) => (/^[a-z_]\w*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`);

function tableList() {
  const all = [{ view: "nodes", columns: { id: "text", label: "text" } }, { view: "edges", columns: { source: "text", target: "text", label: "text" } }];
  const entry = ({ view, columns, count }) => el("details",
    el("summary", el("code", view), count != null && [" ", muted(number(count))]),
    Object.entries(columns).map(([name, type]) => el("p", el("code", sqlName(name)), " ", muted(type))),
    el("p", link("Show rows", "sql", { sql: `SELECT * FROM "${view.replaceAll('"', '""')}" LIMIT 100` })));
  return card(el("h3", "Tables"), [...graph.nodes, ...graph.edges, ...all].map(entry));
}

async function sqlView({ sql, saved: name, ...given }) {
  const { results: queries, errors } = await source.ask("queries");
  const saved = queries.find((each) => each.name === name);
  if (name && !saved) throw Object.assign(new Refusal(`there is no saved query '${name}'.`), { code: "unknown_query" });
  const example = `SELECT *\nFROM ${sqlName(graph.nodes[0]?.view ?? "nodes")}\nLIMIT 100`;
  const text = textArea("textarea.code", { rows: 9, ariaLabel: "SQL", value: sql ?? saved?.sql ?? example });
  const inputs = (saved?.parameters ?? []).map((each) => el("input", { name: each.name, value: given[`$${each.name}`] ?? each.default ?? "" }));
  const used = () => inputs.filter((input) => text.value.toLowerCase().includes(`$${input.name}`));
  const result = region("div.spaced", async () => {
    const statement = { sql: text.value, parameters: Object.fromEntries(used().map((input) => [input.name, input.value])) };
    const { columns, rows, more } = await source.ask("query", {}, statement);
    const isId = columns.map((column) => /^(source|target)$|(^|_)id$/i.test(column));
    const nodeOf = await namesOf(rows.map((row) => row.filter((_, at) => isId[at])));
    const cells = (row) => row.map((cell, at) => (isId[at] && nodeOf(cell).label ? nodeLink({ id: cell }) : cell));
    const status = el("span.muted", { role: "status" }, more ? `The first ${counted(rows.length, "row")}. The download has all.` : counted(rows.length, "row"));
    return el("div.card.result", el("div.row", downloadButton("Download CSV", `${saved?.name ?? "query"}.csv`, "query", {}, statement), status), table(columns, rows.map(cells), { keepEmpty: true }));
  });
  const run = () => {
    remember({ sql: text.value !== saved?.sql && text.value, ...Object.fromEntries(inputs.map((input) => [`$${input.name}`, input.value])) });
    fill(result, note("Running…"));
    result.load();
  };
  if ((sql || saved) && inputs.every((input) => input.value)) await result.load();
  const parameter = (input, at) => el("label", el("span", spoken(input.name), " ", muted(saved.parameters[at].description)), input);
  const listed = (each) => el("p", link(spoken(each.name), "sql", { saved: each.name }), each.description && [el("br"), muted(each.description)]);
  return [
    heading(saved ? spoken(saved.name) : "Ask in SQL", saved ? saved.description : "Each type and each relation is a table. A query can only read."),
    el("div.workbench.spaced",
      el("div",
        form(run, el("div.parameters", inputs.map(parameter)), saved ? el("details", el("summary.muted", `The SQL, from ${saved.file}`), text) : text,
          el("div.row.spaced", primary("Run"), saved ? link("Write your own", "sql") : muted("or Ctrl+Enter"))),
        result),
      el("div.stack",
        card(el("h3", "Saved queries"), queries.map(listed), errors.map((message) => failure({ message })),
          !queries.length && note(quoted("A file such as `queries/my_question.sql` appears here, with a box for each `$parameter` in it."))),
        tableList())),
  ];
}

async function apiView() {
  const { paths, info } = await (await source.request("/openapi.json", {})).json();
  const rows = Object.entries(paths).flatMap(([path, methods]) => Object.entries(methods).map(([method, call]) => [
    el("code", `${method.toUpperCase()} ${path}`),
    quoted(call.description),
    call.requestBody ? muted("a JSON body") : (call.parameters ?? []).map((each) => each.name).join(", "),
  ]));
  return [heading("JSON API", [quoted(info.summary), " ", el("a", { href: "/openapi.json" }, "The OpenAPI description"), " has the details."]), card(table(["Call", "Gives", "Takes"], rows))];
}
