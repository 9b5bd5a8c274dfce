"""Find which keys the records of JSON files have, and what these hold."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from biotope.core.errors import Finding
from biotope.engine.base import Engine
from biotope.engine.duckdb_scans import json_options
from biotope.engine.scans import JsonScan
from biotope.formats.file import DataFile
from biotope.formats.json.faults import MAX_DEPTH, as_json_fault, too_deep
from biotope.formats.json.irregular import KeyPath, items_of, tiny_number, under_key, with_tiny_numbers_quoted
from biotope.formats.typed import local_engine
from biotope.sql.expressions import count_where
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import file_literal, union_all
from biotope.values.grammar import ValueKind
from biotope.values.shape import JSON, Shape, name_key

MAX_KEYS = 2_000  # an object with more is a lookup table keyed by ids, not a record
MAX_MENDED = 100  # queries for keys that change their shape or case

_KINDS: dict[str, ValueKind] = {"BOOLEAN": "boolean", "DOUBLE": "float", "NULL": "unknown"}
_KINDS |= dict.fromkeys(("BIGINT", "UBIGINT", "HUGEINT"), "integer")


@dataclass
class JsonStructure:
    """The keys of the records. Leaves have the kind that JSON gives them, or `unknown` where all are null."""

    columns: dict[str, Shape] = field(default_factory=dict)
    warnings: list[Finding] = field(default_factory=list)  # of keys that are left out, or kept as text
    is_empty: bool = False  # there is no record
    is_irregular: bool = False  # the records must be read from their text: see `irregular`
    spellings: dict[KeyPath, list[str]] = field(default_factory=dict)  # of the keys that have several


def find_structure(
    engine: Engine, scans: Sequence[tuple[DataFile, JsonScan]], limit: int | None, *, mend: bool = False
) -> JsonStructure:
    """The structure of each file's first `limit` records, or of all.

    With `mend`, a key that has one value or a list is a list, a key in several cases is one key, and a number that is
    too small for a double is text.
    """
    merged, queries, warnings = None, [], []
    with local_engine(engine) as local:
        for file, scan in scans:
            records = f"FROM read_json_objects({file_literal(scan.file)}, {json_options(scan)})"
            records += "" if limit is None else f" LIMIT {limit}"
            with as_json_fault(file, scan, check_syntax=True):
                text, tiny = local.row(
                    "json_structure", _structure_of(records, tiny_number("json") if mend else "NULL")
                )
                if tiny:
                    records = select([f"{with_tiny_numbers_quoted('json')} AS json"], subquery(records))
                    text, _ = local.row("json_structure", _structure_of(records, "NULL"))
                    message = f"numbers such as {tiny[:40]} are too small for a double, so their key is kept as text."
                    warnings.append(file.warning(message, code="column_stays_text", example=tiny[:40]))
            queries.append(select(["json"], subquery(records)))
            merged = _merged(merged, _parsed(text, file))
            if merged == "JSON" and scan.layout == "newline_delimited":
                raise file.error("some of its lines are objects and others are not.", code="mixed_records")
        if not isinstance(merged, dict) or len(merged) > 10 * MAX_KEYS:
            return JsonStructure(is_empty=merged in (None, "NULL"))
        reader = _ShapeReader(scans[0][0], local, MAX_MENDED if mend else 0)
        columns = dict(reader.members(merged, (), union_all(queries)))
    is_irregular = bool(warnings or reader.spellings or reader.made_lists)
    return JsonStructure(columns, [*warnings, *reader.mixed, *reader.left_out], False, is_irregular, reader.spellings)


def _structure_of(records: str, example: str) -> str:
    """A query of the structure of all records, and of the least `example`.

    What is merged must be parsed as one array, so only the first record of each structure is.
    """
    columns = ["json", "json_structure(json) AS structure", "row_number() OVER () AS n", f"{example} AS example"]
    firsts = ["arg_min(json, n) AS json", "min(n) AS n", "min(example) AS example"]
    steps = {
        "numbered": select(columns, subquery(records)),
        "firsts": select(firsts, "numbered", group_by="structure"),
    }
    merged = "json_structure('[' || string_agg(json, ',' ORDER BY n) || ']') -> 0"
    return with_steps(steps, select([merged, "min(example)"], "firsts"))


def _parsed(structure: str | None, file: DataFile) -> Any:
    try:
        return json.loads(structure or "null")
    except RecursionError:
        raise too_deep(file) from None


def _merged(a: Any, b: Any) -> Any:
    """Two of DuckDB's structures, such as `{"id": "BIGINT", "tags": ["VARCHAR"]}`, as one. `JSON` means mixed."""
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: _merged(a.get(key), b.get(key)) for key in a | b}
    if isinstance(a, list) and isinstance(b, list):
        return [_merged(a[0], b[0])]
    if all(isinstance(each, str) and _KINDS.get(each) in ("integer", "float") for each in (a, b)):
        return "DOUBLE" if "DOUBLE" in (a, b) else a
    return b if a in (None, "NULL") else a if b in (None, "NULL", a) else "JSON"


@dataclass
class _ShapeReader:
    """Turns DuckDB's structure into shapes, and warns of the keys that do not fit one.

    Its methods take `values`, a query for all that the records have at that place, in the column `json`.
    """

    file: DataFile
    engine: Engine
    looks_left: int  # how many more keys it may look up in the records
    mixed: list[Finding] = field(default_factory=list)
    left_out: list[Finding] = field(default_factory=list)
    spellings: dict[KeyPath, list[str]] = field(default_factory=dict)
    made_lists: bool = False

    def members(self, keys: dict[str, Any], at: KeyPath, values: str) -> list[tuple[str, Shape]]:
        twins = defaultdict[str, list[str]](list)
        for key in keys:
            if name_key(key) and "\0" not in key:
                twins[name_key(key)].append(key)
            else:
                self._leave_out((*at, key), None)
        members = []
        for key, *others in twins.values():
            if others and self._never_meet([key, *others], values):
                self.spellings[(*at, key)] = [key, *others]
            else:
                for other in others:
                    self._leave_out((*at, other), key)
            spellings = self.spellings.get((*at, key), [key])
            part = reduce(_merged, (keys[spelling] for spelling in spellings))
            under = select([f"{under_key('json', spellings)} AS json"], subquery(values))
            members.append((key, self._shape(part, (*at, key), under)))
        return members

    def _leave_out(self, at: KeyPath, twin: str | None) -> None:
        path, why = ".".join(at), f"it differs from '{twin}' only in case" if twin else "it is blank"
        message = f"the key '{path}' is left out, since {why}."
        self.left_out.append(self.file.warning(message, code="key_left_out", key=path, twin=twin))

    def _look(self, aggregates: Sequence[str], values: str) -> Sequence[Any] | None:
        """Aggregates over the values. None if too many keys have needed that, since each look reads the files."""
        self.looks_left -= 1
        return self.engine.row("json_key", select(aggregates, subquery(values))) if self.looks_left >= 0 else None

    def _never_meet(self, spellings: Sequence[str], values: str) -> bool:
        """Whether no object has a value under two of these keys."""
        present = " + ".join(f"CAST({under_key('json', [key])} IS NOT NULL AS INTEGER)" for key in spellings)
        answer = self._look([count_where(f"{present} > 1")], values)
        return answer is not None and not answer[0]

    def _shape(self, part: Any, at: KeyPath, values: str) -> Shape:
        if len(at) > MAX_DEPTH:
            raise too_deep(self.file)
        items = select([f"unnest({items_of('json')}) AS json"], subquery(values))
        if part == "JSON" and (answer := self._look(["bool_or(json_type(json) = 'ARRAY')"], values)) and answer[0]:
            part = self._as_list(items) or part
        if isinstance(part, list):
            return Shape("list", self._shape(part[0], (*at, "*"), items))
        if isinstance(part, dict) and len(part) <= MAX_KEYS and (members := self.members(part, at, values)):
            return Shape("struct", members=tuple(members))
        if isinstance(part, dict) or part == "JSON":
            message = f"'{'.'.join(at)}' holds values of several kinds, and is kept as text."
            self.mixed.append(self.file.warning(message, code="mixed_types", field=".".join(at)))
            return Shape("text", stored=JSON)
        return Shape(_KINDS.get(part, "text"), stored=JSON)

    def _as_list(self, items: str) -> list[Any] | None:
        """The structure of a list of these items, if they are all objects or all scalars."""
        is_nested = "json_type(json) IN ('ARRAY', 'OBJECT')"
        answer = self._look(["json_group_structure(json)", f"bool_or({is_nested})"], items)
        item = _parsed(answer[0], self.file) if answer else None
        if not answer or (answer[1] and not isinstance(item, dict)):
            return None
        self.made_lists = True
        return [item]
