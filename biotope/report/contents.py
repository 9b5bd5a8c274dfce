"""The part of a graph that the one-file report holds. `assets/embedded.js` reads it.

Every node of a graph of up to MOST_NODES can be found by its ids, names, synonyms and losing values. The rest is there
as far as a browser copes with it, and `left_out` says what is not.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from biotope.core.errors import counted
from biotope.explore.problems import KIND, PROBLEMS, ProblemName, filtered
from biotope.explore.terms import Rank, ranks_of
from biotope.graph.captions import name_column
from biotope.graph.classes import all_nodes, has_same_as
from biotope.graph.explain import explain_nodes
from biotope.graph.provenance import Json
from biotope.graph.store import Store
from biotope.model.schema import SAME_AS, EdgeType, NodeType, Property
from biotope.sql.query import select, subquery
from biotope.sql.quoting import literal, one_of, quote
from biotope.sql.relation import Relation

MOST_NODES, MOST_EDGES, MOST_PROBLEMS = 200_000, 1_000_000, 50_000
MOST_CHARACTERS = 60_000_000  # of the nodes' values, and again of the edges'
MOST_EXPLAINED, _MOST_EXPLAINED_VALUES, _RECORDS_EACH = 2_000, 40_000, 10
_LONGEST_TEXT = 1_000


class Contents:
    """Use it inside one scope of the store's engine. The `notable` ids are the first to be kept and explained."""

    def __init__(self, store: Store, notable: Sequence[str]) -> None:
        self._store, self._engine, self._catalog = store, store.engine, store.catalog
        self.left_out: list[str] = []
        self._total = sum(node.count for node in self._catalog.nodes)
        turn = "row_number() OVER (PARTITION BY label ORDER BY hash(id), id)"  # so that a small label comes whole
        order = f"row_number() OVER (ORDER BY NOT {one_of('id', notable)}, turn, label) AS preference"
        turns = subquery(select(["*", f"{turn} AS turn"], subquery(all_nodes(store))))
        self._kept = self._engine.table(
            "kept", f"{select(['id', 'label', order], turns)}\nQUALIFY preference <= {MOST_NODES}"
        )
        if self._total > MOST_NODES:
            self.left_out.append(f"It holds {MOST_NODES:,} of the {self._total:,} nodes, and only edges among those.")

    def json(self) -> str:
        problems = _object({name: self._problems(name) for name in PROBLEMS})
        parts = {"nodes": self._nodes(), "edges": self._edges(), "losers": self._losers(), "problems": problems}
        explained = json.dumps(self._explained(), ensure_ascii=False)  # as a text, which the page parses with more care
        return _object(parts | {"explained": json.dumps(explained, ensure_ascii=False)})

    def _kept_nodes(self, node: NodeType) -> str:
        return f"{self._store.nodes(node)} SEMI JOIN {self._kept} USING (id)"

    def _nodes(self) -> str:
        """For each label, rows of an id, a name and the values."""
        has_values = sum(self._size(self._kept_nodes(node), node) for node in self._catalog.nodes) <= MOST_CHARACTERS
        if not has_values:
            self.left_out.append("Of the nodes' values, it holds only ids, names and synonyms.")
        tables = []
        for node in self._catalog.nodes:
            ranks = ranks_of(self._catalog, node)
            ranks |= {SAME_AS: Rank.OTHER_ID} if has_same_as(self._catalog, node) else {}
            shown = [prop for prop in node.properties if has_values or ranks.get(prop.name, Rank.VALUE) < Rank.VALUE]
            values = [_value(prop, is_whole=ranks.get(prop.name, Rank.VALUE) < Rank.VALUE) for prop in shown]
            about = {"label": node.label, "properties": [[prop.name, ranks.get(prop.name)] for prop in shown]}
            tables.append(self._table(about, ["id", name_column(node), *values], self._kept_nodes(node), "id"))
        return f"[{','.join(tables)}]"

    def _edges(self) -> str:
        """For each label, rows of a source, a target and the values. The smallest labels are taken first."""
        rows = {edge: self._kept_edges(edge) for edge in self._catalog.edges}
        counts = {edge: self._engine.row("kept_edges", f"SELECT count(*) FROM {rows[edge]}")[0] for edge in rows}
        room, taken = MOST_EDGES, []
        for edge in sorted(rows, key=counts.__getitem__):
            if (room := room - counts[edge]) >= 0:
                taken.append(edge)
        if dropped := [edge.label for edge in rows if edge not in taken]:
            self.left_out.append(f"It lacks the edges of {', '.join(dropped)}, which are too many.")
        has_values = sum(self._size(rows[edge], edge) for edge in taken) <= MOST_CHARACTERS
        if not has_values:
            self.left_out.append("It lacks the values of edges.")
        tables = []
        for edge in (edge for edge in rows if edge in taken):
            shown = edge.properties if has_values else ()
            about = {"label": edge.label, "properties": [prop.name for prop in shown]}
            tables.append(self._table(about, ["source", "target", *map(_value, shown)], rows[edge], "source, _n"))
        return f"[{','.join(tables)}]"

    def _kept_edges(self, edge: EdgeType) -> str:
        among_kept = " AND ".join(f"{end} IN (SELECT id FROM {self._kept})" for end in ("source", "target"))
        return subquery(select(["*"], self._store.edges(edge), where=among_kept if self._total > MOST_NODES else ""))

    def _losers(self) -> str:
        """The nodes' losing values, which are searched too."""
        of_kept = f"{self._store.conflicts()} SEMI JOIN {self._kept} USING (id, label)"
        distinct = select(["DISTINCT id, property", f"left(value, {_LONGEST_TEXT}) AS value"], of_kept)
        return self._table({}, ["id", "property", "value"], subquery(distinct), "id, property, value")

    def _problems(self, name: ProblemName) -> str:
        query = filtered(self._store, name)
        total = self._engine.row("problem_count", f"SELECT count(*) FROM {subquery(query)}")[0]
        if total > MOST_PROBLEMS:
            self.left_out.append(f"It lists {MOST_PROBLEMS:,} of the {total:,} rows of reports/{name}.csv.")
        first = self._engine.table("first_problems", f"{query}\nLIMIT {MOST_PROBLEMS}")
        cells = [f"left({quote(column)}, {_LONGEST_TEXT})" if column != "row" else '"row"' for column in first.columns]
        return self._table({"columns": first.columns}, [KIND[name], *cells], first, "rowid")

    def _explained(self) -> dict[str, object]:
        """What `explain` says of the first nodes."""
        widest = max((len(node.properties) for node in self._catalog.nodes), default=0)
        most = min(MOST_EXPLAINED, _MOST_EXPLAINED_VALUES // (widest + 1) + 1)
        first = f"SELECT label, list(id ORDER BY id) FROM {self._kept} WHERE preference <= {most} GROUP BY label"
        ids = dict(self._engine.rows("explained", first))
        whose = (
            f"for {most:,} of the {counted(self._total, 'node')}, and " if self._total > most else "for the nodes, but "
        )
        self.left_out.append(f"It traces values to their files and rows {whose}for no edge.")
        self.left_out.append(f"Texts are cut at {_LONGEST_TEXT:,} characters.")
        return {
            entry["id"]: _short(entry)
            for node in self._catalog.nodes
            if node.label in ids
            for entry in explain_nodes(self._store, node, ids[node.label], _RECORDS_EACH)
        }

    def _size(self, rows: str, kind: NodeType | EdgeType) -> int:
        """About how many characters the values of these rows take as JSON."""
        cells = ", ".join(map(_value, kind.properties))
        return int(self._engine.row("size", f"SELECT coalesce(sum(strlen(json_array({cells}))), 0) FROM {rows}")[0])

    def _table(self, about: Json, cells: Iterable[str], rows: Relation | str, order: str) -> str:
        query = f"SELECT string_agg(json_array({', '.join(cells)}), ',' ORDER BY {order}) FROM {rows}"
        members = {name: json.dumps(value) for name, value in about.items()}
        return _object(members | {"rows": f"[{self._engine.row('report_rows', query)[0] or ''}]"})


def _value(prop: Property, *, is_whole: bool = False) -> str:
    """A value as text or a list of texts, since JavaScript would round a long integer."""
    column = quote(prop.column)
    if prop.type.is_list:
        return f"CAST({column} AS VARCHAR[])"
    text = f"CAST({column} AS VARCHAR)"
    return (
        text
        if is_whole
        else f"if(len({text}) > {_LONGEST_TEXT}, left({text}, {_LONGEST_TEXT}) || {literal('…')}, {text})"
    )


def _object(members: dict[str, str]) -> str:
    """A JSON object of members that are JSON already."""
    return "{" + ",".join(f"{json.dumps(name)}:{text}" for name, text in members.items()) + "}"


def _short(value: object) -> object:
    """A JSON value with its long texts cut."""
    match value:
        case str() if len(value) > _LONGEST_TEXT:
            return value[:_LONGEST_TEXT] + "…"
        case dict():
            return {name: _short(member) for name, member in value.items()}
        case list():
            return [_short(item) for item in value]
    return value
