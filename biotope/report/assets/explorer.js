
// The explorer's frame: addresses, the top bar, and the small parts that its views share.
// A view is a function from the address's parameters to the content of `main`.

const VIEWS = {
  "": overviewView, search: searchView, browse: browseView, node: nodeView, edge: edgeView, problems: problemsView,
  ...(source.isServed && { list: listView, path: pathView, sql: sqlView, api: apiView }),
};
const MENU = [["", "Overview"], ["list", "Lists"], ["path", "Paths"], ["sql", "Queries"], ["problems", "Data quality"]];
let graph; // what /api/graph says

function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => present([value]).map((each) => [name, each]));
  return new URLSearchParams(pairs).toString().replaceAll("%3A", ":");
}

const address = (view, parameters = {}) => `#/${view}?${queryString(parameters)}`.replace(/\?$/, "");
const link = (text, view, parameters) => el("a", { href: address(view, parameters) }, text);
const go = (view, parameters) => (location.hash === address(view, parameters) ? show() : location.assign(address(view, parameters)));

function here() {
  const [, view = "", query] = location.hash.match(/^#\/?([^?]*)\??(.*)/s) ?? [];
  return { view, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

// Put a view's state into the address, so that Back, a reload and a sent link all come to the same page.
function remember(changes) {
  const { view, parameters } = here();
  history.replaceState(history.state, "", address(view, { ...parameters, ...changes }));
}

const spoken = (label) => label.replaceAll("_", " ");
const badge = (label) => label && tinted(el("span.badge", spoken(label)), label);
const placeOf = ({ file, line }) => (line ? `${file}:${line}` : file);
const heading = (title, lead) => [el("h1", title), lead && el("p.lead", lead)];
const quoted = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", part) : part));
const sentence = (text) => quoted(text.replace(/^\p{Ll}(?=\p{Ll}* )/u, (letter) => letter.toUpperCase()));
const failure = (error) => el("p.notice.failure", { role: "alert" }, sentence(error.message));
const nodeLink = ({ id, name }) => Object.assign(link(name || id, "node", { id }), { title: id });
const namedNode = (node) => [nodeLink(node), node.name && [" ", muted(node.id)]];
const labelChooser = (chosen) => chooser("Any type", graph.nodes.map(({ label }) => [label, spoken(label)]), chosen);

// A function from an id to its node, for these ids. One that is no node has no label.
async function namesOf(ids) {
  const nodes = new Map((await source.ask("names", {}, { ids: present(ids) })).map((node) => [node.id, node]));
  return (id) => nodes.get(id) ?? { id };
}

// A part of a page that loads by itself. Only its latest load is shown, and a refusal takes its place.
function region(selector, load) {
  const element = el(selector);
  let latest;
  element.load = async (...given) => {
    const own = (latest = Symbol());
    element.ariaBusy = true;
    const content = await load(...given).catch((error) => {
      if (error instanceof Refusal) return failure(error);
      throw error;
    });
    if (own !== latest) return null;
    fill(element, content);
    element.ariaBusy = false;
    return element;
  };
  return element;
}

// A region with pages. `load(offset)` gives [content, total], and the address keeps the offset under `key`.
async function paged(key, size, load) {
  const turner = pager(size, (offset) => rows.load(offset));
  const rows = region("div", async (offset) => {
    const [content, total] = await load(offset);
    if (rows.isConnected) remember({ [key]: offset || null });
    turner.show(offset, total);
    return content;
  });
  return [await rows.load(Math.max(0, parseInt(here().parameters[key]) || 0)), turner];
}

function downloadButton(text, ...request) {
  const element = button(text, () => {
    element.parentNode.parentNode.querySelector(":scope > .failure")?.remove();
    source.download(...request.map((part) => (part instanceof Function ? part() : part))).catch((error) => element.parentNode.after(failure(error)));
  });
  return source.isServed && element;
}

async function lostView(error, { id }) {
  const hits = error.code === "unknown_node" && (await source.ask("search", { q: id, limit: 10 })).results;
  return [
    heading(error.code?.startsWith("unknown") ? "Not found" : "That did not work"),
    el("div.spaced", failure(error)),
    hits.length > 0 && section("Did you mean", null, hitList(hits)),
    el("p.spaced", "Search above for a name or an id, or start from the ", link("overview", ""), "."),
  ];
}

async function content() {
  const { view, parameters } = here();
  try {
    graph = await source.ask("graph");
    for (const { label } of graph.nodes) tinted(el("i"), label); // so that each type keeps its colour
    if (!Object.hasOwn(VIEWS, view) || (source.isServed && location.pathname !== "/")) {
      throw Object.assign(new Refusal("there is no page at this address."), { code: "unknown_page" });
    }
    return await VIEWS[view](parameters);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return lostView(error, parameters);
  }
}

let showing;

async function show(news) {
  const [own, isFirst] = [Symbol(), !showing];
  showing = own;
  main.ariaBusy = true;
  const page = await content();
  if (own !== showing) return;
  fill(main, present([news, graph?.warnings]).map((text) => el("p.notice", { role: "status" }, sentence(text))), page);
  main.ariaBusy = false;
  brand.textContent = graph?.name ?? "biotope";
  const title = main.querySelector("h1");
  document.title = [...new Set([title.textContent, brand.textContent])].join(" · ");
  for (const item of menu.children) item.ariaCurrent = item.hash === address(here().view) ? "page" : null;
  if (!isFirst) Object.assign(title, { tabIndex: -1 }).focus({ preventScroll: true });
  scrollTo(0, history.state?.top ?? 0);
}

const brand = el("a.brand", { href: address("") });
const menu = el("nav", MENU.filter(([view]) => view in VIEWS).map(([view, text]) => link(text, view)));
const searchBox = finder("Search names, synonyms and ids", (hit) => {
  searchBox.input.value = "";
  go("node", { id: hit.id });
});
const onsubmit = (event) => {
  event.preventDefault();
  go("search", { q: searchBox.input.value });
};
main.before(el("header.top", el("div", brand, el("form", { role: "search", onsubmit }, searchBox), menu)));
main.after(
  el("div.card.waiting", "Still working. A large graph is indexed on first use."),
  el("footer", source.isServed
    ? note("Served by biotope from this machine. Programs can use its ", link("JSON API", "api"), ".")
    : note("This is a copy of the graph in one file. ", source.leftOut.join(" "), quoted(" `biotope serve` has everything, and also pictures, paths, lists and queries."))),
);

history.scrollRestoration = "manual";
addEventListener("scroll", debounced(() => main.ariaBusy === "false" && history.replaceState({ top: scrollY }, "")));
addEventListener("hashchange", () => (source.isServed && location.pathname !== "/" ? location.replace(`/${location.hash}`) : show()));
addEventListener("newbuild", () => show("The graph was built again. This is the new build."));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  searchBox.input.select();
  searchBox.input.focus();
});
show();
