"""Find which keys the records of JSON files have, and what these hold."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from biotope.core.errors import Finding
from biotope.engine.base import Engine
from biotope.engine.duckdb_scans import json_options
from biotope.engine.scans import JsonScan
from biotope.formats.file import DataFile
from biotope.formats.json.faults import MAX_DEPTH, explaining, too_deep
from biotope.formats.typed import local_engine
from biotope.sql.quoting import file_literal
from biotope.values.grammar import ValueKind
from biotope.values.shape import JSON, Shape, name_key

MAX_KEYS = 2_000  # an object with more is a lookup table keyed by ids, not a record

_KINDS: dict[str, ValueKind] = {"BOOLEAN": "boolean", "DOUBLE": "float", "NULL": "unknown"}
_KINDS |= dict.fromkeys(("BIGINT", "UBIGINT", "HUGEINT"), "integer")


@dataclass
class JsonStructure:
    """The keys of the records. Leaves have the kind that JSON gives them, or `unknown` where all are null."""

    columns: dict[str, Shape] = field(default_factory=dict)
    warnings: list[Finding] = field(default_factory=list)  # of keys that are left out, or kept as text
    is_empty: bool = False  # there is no record


def find_structure(engine: Engine, scans: Sequence[tuple[DataFile, JsonScan]], limit: int | None) -> JsonStructure:
    """The structure of each file's first `limit` records, or of all."""
    merged = None
    with local_engine(engine) as local:
        for file, scan in scans:
            records = f"FROM read_json_objects({file_literal(scan.file)}, {json_options(scan)})"
            records += "" if limit is None else f" LIMIT {limit}"
            with explaining(file, scan, check_syntax=True):
                (text,) = local.row("json_structure", f"SELECT json_group_structure(json)\nFROM ({records})")
            try:
                merged = _merged(merged, json.loads(text or "null"))
            except RecursionError:
                raise too_deep(file) from None
            if merged == "JSON" and scan.layout == "newline_delimited":
                raise file.error("some of its lines are objects and others are not.", code="mixed_records")
    if not isinstance(merged, dict) or len(merged) > 10 * MAX_KEYS:
        return JsonStructure(is_empty=merged in (None, "NULL"))
    reader = _ShapeReader(scans[0][0])
    columns = dict(reader.members(merged, ()))
    return JsonStructure(columns, [*reader.mixed, *reader.left_out])


def _merged(a: Any, b: Any) -> Any:
    """Two of DuckDB's structures, such as `{"id": "BIGINT", "tags": ["VARCHAR"]}`, as one. `JSON` means mixed."""
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: _merged(a.get(key), b.get(key)) for key in a | b}
    if isinstance(a, list) and isinstance(b, list):
        return [_merged(a[0], b[0])]
    return b if a in (None, "NULL") else a if b in (None, "NULL", a) else "JSON"


@dataclass
class _ShapeReader:
    """Turns DuckDB's structure into shapes, and warns of the keys that do not fit one."""

    file: DataFile
    mixed: list[Finding] = field(default_factory=list)
    left_out: list[Finding] = field(default_factory=list)

    def members(self, keys: dict[str, Any], at: tuple[str, ...]) -> list[tuple[str, Shape]]:
        members: dict[str, tuple[str, Shape]] = {}
        for key, part in keys.items():
            twin = members.get(name_key(key))
            if twin or not name_key(key) or "\0" in key:
                path, why = ".".join((*at, key)), f"it differs from '{twin[0]}' only in case" if twin else "it is blank"
                message = f"the key '{path}' is left out, since {why}."
                self.left_out.append(self.file.warning(message, code="key_left_out", key=path, twin=twin and twin[0]))
            else:
                members[name_key(key)] = key, self._shape(part, (*at, key))
        return list(members.values())

    def _shape(self, part: Any, at: tuple[str, ...]) -> Shape:
        if len(at) > MAX_DEPTH:
            raise too_deep(self.file)
        if isinstance(part, list):
            return Shape("list", self._shape(part[0], (*at, "*")))
        if isinstance(part, dict) and len(part) <= MAX_KEYS and (members := self.members(part, at)):
            return Shape("struct", members=tuple(members))
        if isinstance(part, dict) or part == "JSON":
            message = f"'{'.'.join(at)}' holds values of several kinds, and is kept as text."
            self.mixed.append(self.file.warning(message, code="mixed_types", field=".".join(at)))
            return Shape("text", stored=JSON)
        return Shape(_KINDS.get(part, "text"), stored=JSON)
