"""Sorted copies of a graph's tables, in which one id or term is found without reading the rest.

Each copy is Parquet in small row groups, whose least and greatest values let the engine skip nearly all of them. The
server makes the copies, outside the project, so they cost a build nothing.
"""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import NamedTuple

from biotope.core.files import remove, temporary_folder
from biotope.core.installation import installation
from biotope.engine.duckdb import DuckDB
from biotope.explore.nodes import named_nodes, nodes_by_id
from biotope.explore.terms import Rank, terms
from biotope.graph.store import Store
from biotope.model.catalog import ALIASES, CONFLICTS, Catalog, table_of
from biotope.model.schema import EdgeType
from biotope.sql.query import select, subquery
from biotope.sql.quoting import distinct_names, file_literal, literal, quote, union_all
from biotope.sql.relation import Relation

BLOCK = 16_384  # rows in a group
_PARQUET = (
    f"FORMAT parquet, ROW_GROUP_SIZE {BLOCK}, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 500, COMPRESSION lz4"
)
_TERMS, _PHRASES, _WORDS = ("terms", "term"), ("phrases", "rank"), ("words", "word")
BETWEEN_WORDS = r"[^\pL\pN]"
OTHER_END = {"source": "target", "target": "source"}


class Side(NamedTuple):
    """The edges of one label, sorted by one end and then by the name at the other, with two columns for that node."""

    edges: Relation
    other_label: str
    other_name: str


class IndexedStore(Store):
    """A store that reads the copies in `index`, which `write_index` has made."""

    def __init__(self, engine: DuckDB, folder: Path, catalog: Catalog, index: Path) -> None:
        super().__init__(engine, folder, catalog)
        self._files = _files(catalog, index)
        self._usual = dict(reversed(self._files.keys()))
        self._copies: dict[tuple[str, str], Relation] = {}

    def terms(self) -> Relation:
        """The query `terms`, sorted by term."""
        return self._to_look_up(*_TERMS)

    def phrases(self) -> Relation:
        """The terms of several words that are no ids, the strongest and shortest first. `_n` is the position."""
        return self._to_look_up(*_PHRASES)

    def words(self) -> Relation:
        """Each `word` of the phrases, sorted, with each `block` of phrases that has it."""
        return self._to_look_up(*_WORDS)

    def side(self, edge: EdgeType, end: str) -> Side:
        return Side(self._to_look_up(table_of("edges", edge.label), end), *_other_columns(edge))

    def _view(self, table: str) -> Relation:
        return self._to_look_up(table, self._usual[table]) if table in self._usual else super()._view(table)

    def _to_look_up(self, table: str, by: str) -> Relation:
        if (table, by) not in self._copies:
            path = self._files[table, by]
            with self.engine.lasting():
                self._copies[table, by] = self.engine.view(
                    f"_index_{path.stem}", _read(path, numbered=(table, by) == _PHRASES)
                )
        return self._copies[table, by]


def write_index(store: Store, index: Path) -> None:
    """Rows that must be joined or grouped go to a file before they are sorted: at once, the two can exhaust memory."""
    engine = store.engine
    engine.run("any_order", "SET preserve_insertion_order = false")
    for (table, by), path in _files(store.catalog, index).items():
        rows, order = _rows_and_order(store, index, table, by)
        draft = path.with_suffix(".unsorted")  # a name of its own, since the engine remembers each file's layout
        if isinstance(rows, str):
            engine.copy(f"index_{path.stem}_rows", rows, draft, _PARQUET)
            rows = subquery(_read(draft))
        engine.copy(f"index_{path.stem}", select(["*"], rows, order_by=order), path, _PARQUET)
        draft.unlink(missing_ok=True)
    engine.run("keep_order", "RESET preserve_insertion_order")


def kept_index(store: Store, version: object, parent: Path) -> Path:
    """The index of this `version` of a graph, in a folder under `parent`. It is written only if it is not there.

    It appears whole or not at all, and takes the place of those of earlier graphs in the same build folder.
    """
    subject = f"index-{_digest(store.folder)}"
    index = parent / f"{subject}-{_digest(version, installation())}"

    def is_whole() -> bool:
        return all(path.is_file() for path in _files(store.catalog, index).values())

    if not is_whole():
        for earlier in parent.glob(f"{subject}-*"):
            remove(earlier)
        with temporary_folder(parent) as private:
            (draft := private / "index").mkdir(mode=0o700)  # it holds the graph's values
            write_index(store, draft)
            if not is_whole():  # or else another server has just made it
                draft.rename(index)
    return index


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def much_claimed(store: Store) -> list[str]:
    """The ids with the most records, if they have some 20,000 or more. A sample of the claims is enough to tell."""
    slots = [claims for claims in store.catalog.claims if not claims.ends]
    sample = union_all(f"SELECT id FROM {store.claims(claims)} WHERE hash(_n) % 1000 = 0" for claims in slots)
    if not sample:
        return []
    columns, join = ["coalesce(node, id)"], f"LEFT JOIN {store.aliases()} USING (id)"
    query = select(
        columns, subquery(sample), joins=[join], group_by="1", having="count(id) >= 20", order_by="count(*) DESC"
    )
    return [*nodes_by_id(store, (row[0] for row in store.engine.rows("much_claimed", f"{query}\nLIMIT 100")))]


def _files(catalog: Catalog, index: Path) -> dict[tuple[str, str], Path]:
    """Each copy's file, by its table and the column that it is sorted by. A table's first copy is its usual one."""
    copies = [
        _TERMS,
        _PHRASES,
        _WORDS,
        (ALIASES, "id"),
        (ALIASES, "node"),
        (CONFLICTS, "claim"),
        *((table_of("nodes", node.label), "id") for node in catalog.nodes),
        *((table_of("edges", edge.label), end) for edge in catalog.edges for end in OTHER_END),
        *((claims.table, "source" if claims.ends else "id") for claims in catalog.claims),
    ]
    return {copy: index / f"{number}.parquet" for number, copy in enumerate(dict.fromkeys(copies))}


def _rows_and_order(store: Store, index: Path, table: str, by: str) -> tuple[Relation | str, str]:
    """One copy's rows, as a stored table or a query, and their order. They keep `_n`, the position as stored."""
    files = _files(store.catalog, index)
    if (table, by) == _TERMS:
        return terms(store), "term, rank, node"
    if (table, by) == _PHRASES:
        is_phrase = f"rank >= {Rank.NAME} AND regexp_matches(term, {literal(BETWEEN_WORDS)})"
        return f"{_read(files[_TERMS])} WHERE {is_phrase}", "rank, strlen(term), term, node"
    if (table, by) == _WORDS:
        words = [f"DISTINCT unnest(regexp_split_to_array(term, {literal(BETWEEN_WORDS)})) AS word"]
        return select([*words, f"_n // {BLOCK} AS block"], subquery(_read(files[_PHRASES], numbered=True))), "word"
    for edge in store.catalog.edges:
        if table == table_of("edges", edge.label):
            label, name = _other_columns(edge)
            columns = ["edge.*", f"other.label AS {label}", f"other.name AS {name}"]
            join = f"LEFT JOIN {named_nodes(store)} other ON other.id = edge.{OTHER_END[by]}"
            return select(columns, f"{store.edges(edge)} edge", joins=[join]), f"{by}, lower({name}), _n"
    return store.as_stored(table), f"{by}, _n"


def _other_columns(edge: EdgeType) -> list[str]:
    return list(map(quote, distinct_names(["_other_label", "_other_name"], [prop.column for prop in edge.properties])))


def _read(path: Path, *, numbered: bool = False) -> str:
    columns = "*, file_row_number AS _n" if numbered else "*"
    return f"SELECT {columns} FROM read_parquet({file_literal(path)}, hive_partitioning = false)"
