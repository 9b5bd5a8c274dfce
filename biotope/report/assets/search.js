
// Finding nodes: the box with suggestions, the page of results, and the list of one type's nodes.

function hitRow(hit, title = nodeLink(hit)) {
  const isShown = hit.text === hit.name || hit.text === hit.id;
  return el("div.hit", el("div", title, muted(present([hit.name && hit.id, !isShown && `${spoken(hit.field)}: ${hit.text}`]).join(" · "))), badge(hit.label));
}

const hitList = (hits) => hits.length > 0 && el("div.card.hits", hits.map((hit) => hitRow(hit)));

// A text box that suggests nodes while one types. The arrow keys and Enter choose one, as does a click.
function finder(label, onChoose) {
  const list = el("ul", { role: "listbox", ariaLabel: "Suggestions", id: `suggestions-${(finder.count = (finder.count ?? 0) + 1)}`, hidden: true, tabIndex: -1 });
  const input = el("input", { role: "combobox", ariaLabel: label, placeholder: label, ariaAutoComplete: "list", ariaExpanded: false, autocomplete: "off", spellcheck: false });
  input.setAttribute("aria-controls", list.id);
  let [hits, chosen, asked] = [[], -1, null];

  function offer(found) {
    [hits, chosen, asked] = [found, -1, null];
    fill(list, hits.map((hit, at) => el("li", { role: "option", id: `${list.id}-${at}`, onclick: () => choose(hit) }, hitRow(hit, el("b", hit.name || hit.id)))));
    list.hidden = !hits.length;
    input.ariaExpanded = hits.length > 0;
    input.removeAttribute("aria-activedescendant");
  }

  function choose(hit) {
    offer([]);
    onChoose(hit);
  }

  const suggest = debounced(async () => {
    const q = asked;
    const answer = q && (await source.ask("search", { q, limit: 8 }).catch(() => null));
    if (answer && q === asked) offer(answer.results);
  }, 120);

  input.oninput = () => {
    if (!input.value.trim()) return offer([]);
    [asked, chosen] = [input.value, -1];
    suggest();
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && hits.length) {
      event.preventDefault();
      chosen = (Math.max(chosen, -step) + step + hits.length) % hits.length;
      [...list.children].forEach((option, at) => (option.ariaSelected = at === chosen));
      input.setAttribute("aria-activedescendant", list.children[chosen].id);
      list.children[chosen].scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && chosen >= 0) {
      event.preventDefault();
      choose(hits[chosen]);
    } else if (event.key === "Enter" || event.key === "Escape") offer([]);
  };
  input.onblur = () => offer([]);
  list.onmousedown = (event) => event.preventDefault(); // the box keeps the focus until the click is done
  return Object.assign(el("div.finder", input, list), { input });
}

async function searchView({ q = "", label, limit }) {
  const most = Math.min(1000, parseInt(limit) || 50);
  const types = labelChooser(label);
  const found = region("div.spaced", async (count) => {
    const { results, more } = q.trim() ? await source.ask("search", { q, label: types.value, limit: count }) : { results: [] };
    const [exact, others] = [true, false].map((is) => results.filter((hit) => hit.exact === is));
    const further = async () => {
      remember({ limit: Math.min(1000, count * 4) });
      (await found.load(Math.min(1000, count * 4)))?.querySelectorAll("a")[results.length]?.focus();
    };
    return [
      !results.length && card(el("p", "Nothing matches."), note("Letter case and accents do not matter. Try the start of a word, or an id without its prefix.")),
      section("Exact matches", null, hitList(exact)),
      section(exact.length ? "Other matches" : "Partial matches", null, hitList(others)),
      more && el("div.spaced", count < 1000 ? button("Show more", further) : note("These are the first 1,000. Add a word to narrow them.")),
    ];
  });
  types.onchange = () => {
    remember({ label: types.value });
    found.load(most);
  };
  searchBox.input.value = q;
  const scope = !graph.searches_all_values && "In a graph of this size, only ids, names, synonyms and values that were not kept are searched.";
  return [heading(`Results for “${q.trim()}”`, scope), el("div.spaced", types), await found.load(most)];
}

async function browseView({ label }) {
  const type = graph.nodes.find((each) => each.label === label);
  if (!type) throw Object.assign(new Refusal(`the graph has no nodes of the type '${label}'.`), { code: "unknown_label" });
  const [rows, turner] = await paged("from", 50, async (offset) => {
    const nodes = await source.ask("nodes", { label, offset, limit: 50 });
    return [table(["Name", "Id"], nodes.map((node) => [nodeLink(node), node.name && el("code", node.id)])), type.count];
  });
  return [heading(spoken(label), `${counted(type.count, "node")}, in the order of their ids.`), card(el("div.row", turner), rows)];
}
