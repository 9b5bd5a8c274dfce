
// The explorer's `source` in the one-file report. It answers as the JSON API does, from what `contents.py` packed.

class Refusal extends Error {}

const [ID, OTHER_ID, NAME, LOSING_NAME, VALUE] = [0, 1, 2, 4, 5]; // `Rank` in terms.py
const folded = (text) => text.trim().normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const compared = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const inOrder = (key) => (a, b) => key(a).reduce((order, part, at) => order || compared(part, key(b)[at]), 0);
const holdsWords = (text, words) => !words || folded(words).split(/\s+/).every((word) => folded(text).includes(word));
const filled = (names, values) => Object.fromEntries(names.map((name, at) => [name, values[at]]).filter(([, value]) => value !== null));

class PackedGraph {
  constructor(packed) {
    Object.assign(this, { packed, byId: new Map(), otherIds: new Map(), explained: new Map(Object.entries(packed.explained)) });
    for (const type of packed.nodes) {
      const sameAs = type.properties.findIndex(([, rank]) => rank === OTHER_ID);
      for (const [id, name, ...values] of type.rows) {
        const node = { id, label: type.label, name, type, values, sameAs: values[sameAs] ?? [], losers: [] };
        this.byId.set(id, node);
        for (const other of node.sameAs) this.otherIds.set(other, node);
      }
    }
    for (const [id, name, value] of packed.losers.rows) this.byId.get(id).losers.push({ name, value });
  }

  find(id) {
    const node = this.byId.get(id) ?? this.otherIds.get(id);
    if (node) return node;
    throw Object.assign(new Refusal(`no node in this file has the id '${id}'.`), { code: "unknown_node" });
  }

  // The texts by which a node is found, as [term, rank, field, text].
  termsOf(node) {
    const term = (text, rank, field) => [folded(text), rank, field, text];
    const ranks = new Map(node.type.properties);
    return (node.terms ??= [
      term(node.id, ID, "id"),
      ...(node.name && !node.values.includes(node.name) ? [term(node.name, NAME, "name")] : []), // a person's whole name
      ...[node.id, ...node.sameAs].map((id) => term(id.replace(/^.*[:/#_]/s, ""), VALUE, "id without prefix")),
      ...node.type.properties.flatMap(([name, rank], at) =>
        rank === null ? [] : present([node.values[at]]).map((text) => term(text, rank, rank === OTHER_ID ? "other id" : name))),
      ...node.losers.map(({ name, value }) => term(value, (ranks.get(name) ?? VALUE) < VALUE ? LOSING_NAME : VALUE, `${name} (not kept)`)),
    ]);
  }

  search({ q, label, limit }) {
    const wanted = folded(q);
    const words = wanted.match(/[\p{L}\p{N}]+/gu) ?? [];
    const starts = words.map((word) => new RegExp(`(^|[^\\p{L}\\p{N}])${word}`, "u"));
    const hasWords = (term) => words.length > 0 && words.every((word, at) => term.includes(word) && starts[at].test(term));
    const best = inOrder((hit) => hit.order);
    const found = [];
    for (const node of wanted ? this.byId.values() : []) {
      if (label && node.label !== label) continue;
      let hit;
      for (const [term, rank, field, text] of this.termsOf(node)) {
        const how = term === wanted ? 0 : term.startsWith(wanted) ? 1 : rank >= NAME && hasWords(term) ? 2 : -1;
        if (how < 0) continue;
        const match = { ...node, field, text, exact: !how, order: [how > 0, rank === VALUE, how, rank, text !== q.trim(), term.length, term] };
        if (!hit || best(match, hit) < 0) hit = match;
      }
      if (hit) found.push(hit);
    }
    return { results: found.sort(best).slice(0, limit), more: found.length > limit };
  }

  nodes({ label, offset, limit }) {
    const rows = this.packed.nodes.find((type) => type.label === label)?.rows ?? [];
    return rows.slice(offset, offset + limit).map(([id]) => this.byId.get(id));
  }

  names(_, { ids }) {
    return present(ids.map((id) => this.byId.get(id)));
  }

  node({ id }) {
    const node = this.find(id);
    const names = node.type.properties.map(([name, rank]) => rank !== OTHER_ID && name);
    const properties = names.flatMap((name, at) =>
      name && node.values[at] !== null ? [{ name, value: node.values[at], losers: node.losers.filter((each) => each.name === name) }] : []);
    return this.explained.get(node.id) ?? { ...node, same_as: node.sameAs, properties, isUntraced: true };
  }

  edgesAt(id) {
    return this.packed.edges.flatMap(({ label, properties, rows }) =>
      ["out", "in"].flatMap((direction, end) =>
        rows.filter((row) => row[end] === id).map((row) => ({
          ...(this.byId.get(row[1 - end]) ?? { id: row[1 - end] }), relation: label, direction, properties: filled(properties, row.slice(2)),
        })).sort(inOrder((each) => [!each.name, each.name?.toLowerCase()]))));
  }

  neighbours({ id, relation, direction, q, offset = 0, limit }) {
    const node = this.find(id);
    const edges = (node.edges ??= this.edgesAt(node.id)).filter((each) =>
      (!relation || each.relation === relation) && (!direction || each.direction === direction) && holdsWords(`${each.name ?? ""} ${each.id}`, q));
    const groups = [...Map.groupBy(edges, (each) => `${each.relation} ${each.direction}`).values()];
    return { node, total: edges.length, groups: groups.map((own) => ({ ...own[0], total: own.length })), results: edges.slice(offset, offset + limit) };
  }

  edge({ source, label, target }) {
    const [from, to] = [this.find(source).id, this.otherIds.get(target)?.id ?? target];
    const own = this.edgesAt(from).filter((each) => each.relation === label && each.direction === "out" && each.id === to);
    if (!own.length) throw new Refusal(`this file has no ${label} edge from '${source}' to '${target}'.`);
    const edges = own.map((each) => ({ properties: Object.entries(each.properties).map(([name, value]) => ({ name, value })), isUntraced: true }));
    return { source: from, label, target: to, count: edges.length, edges };
  }

  problems({ name, q, kind, offset, limit }) {
    const { columns, rows } = this.packed.problems[name];
    const holding = rows.filter((row) => holdsWords(row.join(" "), q));
    const passing = holding.filter((row) => !kind || row[0] === kind);
    return {
      total: passing.length,
      kinds: Object.fromEntries([...Map.groupBy(holding, (row) => row[0])].map(([each, own]) => [each, own.length])),
      results: passing.slice(offset, offset + limit).map((row) => filled(columns, row.slice(1))),
    };
  }
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  const packed = JSON.parse(text);
  return new PackedGraph({ ...packed, explained: parseExactly(packed.explained) });
}

const source = {
  isServed: false,
  leftOut: data.leftOut,
  async ask(name, parameters, body) {
    if (name === "graph") return data.about;
    if (name === "overview") return data.overview;
    return (await (this.graph ??= unpack(data.packed)))[name](parameters, body);
  },
};
