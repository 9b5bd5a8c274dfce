"""The CSV files of `biotope diff --out`."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from biotope.core.errors import BiotopeError, Place
from biotope.engine.duckdb import DuckDB
from biotope.graph.diff.elements import Part
from biotope.graph.diff.matching import Matching
from biotope.sql.query import no_rows, select, subquery
from biotope.sql.quoting import spreadsheet_text
from biotope.sql.relation import Relation

_ORIGINS = "old_source old_file old_row new_source new_file new_row"
_COLUMNS = {
    "nodes.csv": f"change label id old_label old_id {_ORIGINS}".split(),
    "edges.csv": f"change label source target key {_ORIGINS}".split(),
    "values.csv": f"change label id target key property old_value new_value {_ORIGINS}".split(),
    "ids.csv": ["old", "new"],
    "moves.csv": ["id", "old", "new"],
}
# An element goes by its new name or, if it was removed, by its last.
_NAMED = [f"coalesce(new_{name}, old_{name}) AS {name}" for name in ("label", "id", "target", "key")]


def write_tables(
    engine: DuckDB, folder: Path, nodes: Relation, values: Mapping[Part, Relation], matching: Matching | None
) -> None:
    """Write all the files. They replace those of an earlier comparison, and no others."""
    regrouped = f"FROM {nodes} WHERE change IN ('renamed', 'merged', 'split')"
    sources = {
        "nodes.csv": f"FROM {values['nodes']} WHERE property IS NULL UNION ALL BY NAME {regrouped}",
        "edges.csv": f"FROM {values['edges']} WHERE property IS NULL",
        "values.csv": " UNION ALL ".join(f"FROM {table} WHERE property IS NOT NULL" for table in values.values()),
    }
    queries = {name: select(["*", *_NAMED, "id AS source"], subquery(rows)) for name, rows in sources.items()}
    queries["ids.csv"] = matching.moved_ids if matching else no_rows(old="VARCHAR", new="VARCHAR")
    queries["moves.csv"] = f"FROM {matching.moves}" if matching else no_rows(id="VARCHAR", old="VARCHAR", new="VARCHAR")
    for name, columns in _COLUMNS.items():
        _refuse_other_file(folder / name, columns)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".biotope-", dir=folder) as draft:
        for name, columns in _COLUMNS.items():
            cells = [
                column if column.endswith("_row") else f"{spreadsheet_text(column)} AS {column}" for column in columns
            ]
            query = select(cells, subquery(queries[name]), order_by="ALL")
            engine.copy(f"diff_write_{Path(name).stem}", query, Path(draft, name), "FORMAT csv, HEADER")
        for name in _COLUMNS:
            Path(draft, name).replace(folder / name)


def _refuse_other_file(path: Path, columns: Sequence[str]) -> None:
    header = (",".join(columns) + "\n").encode()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(header)) == header:
                return
    if path.exists():
        message = "this is no table of an earlier `biotope diff`, and would be replaced. Choose another --out."
        raise BiotopeError(message, Place(str(path)), code="file_exists", file=str(path))
