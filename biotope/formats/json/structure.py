"""How JSON files are laid out, and what their records hold."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Place
from biotope.engine.base import Engine
from biotope.engine.duckdb_scans import json_options
from biotope.engine.scans import JsonScan
from biotope.formats.file import CHUNK, chunks, compression, copy_as_utf8, find_encoding, open_text
from biotope.sources.locate import DataFile
from biotope.formats.typed import blaming, local_engine
from biotope.sql.quoting import file_literal
from biotope.values.shape import JSON, Shape, ValueKind, name_key

MAX_DEPTH = 32
MAX_KEYS = 2_000  # an object with more is a lookup table keyed by ids, not a record

_KINDS: dict[str, ValueKind] = {"BOOLEAN": "boolean", "DOUBLE": "float", "NULL": "unknown"}
_KINDS |= dict.fromkeys(("BIGINT", "UBIGINT", "HUGEINT"), "integer")


@dataclass
class Structure:
    """The keys of the records. Leaves have the kind that JSON gives them, or `unknown` where all are null."""

    columns: dict[str, Shape] = field(default_factory=dict)
    twins: list[tuple[str, str]] = field(default_factory=list)  # keys left out, as they differ from others only in case
    mixed: list[str] = field(default_factory=list)  # keys whose values are of several kinds
    is_empty: bool = False  # there is no record


def prepare(file: DataFile, encoding: str | None, copy: Path, *, whole: bool, sample: bool) -> JsonScan:
    """A scan of the file, or of an unpacked UTF-8 copy, with no columns yet. A sample is not worth unpacking gzip."""
    path, encoding = file.path, encoding or find_encoding(file.path, file.shown, whole=whole)
    if encoding != "utf-8" or compression(path) not in (None, "gzip" if sample else None):
        path = copy_as_utf8(path, file.shown, encoding, copy)
    with open_text(path, file.shown, "utf-8", "replace") as text:
        start = text.read(16 * CHUNK).lstrip()
    scan = JsonScan(path, (), gzip=bool(compression(path)))
    if start.startswith("["):
        return replace(scan, layout="array")
    if not start or (re.match(r"\{.*\}\s*\n\s*\{", start) and _is_json(start.partition("\n")[0])):
        return scan
    size = sum(map(len, chunks(path, file.shown))) if scan.gzip else path.stat().st_size
    return replace(scan, layout="unstructured", longest_row=min(size + 1, 1 << 30))


def _is_json(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def structure(scans: Sequence[JsonScan], files: Sequence[DataFile], engine: Engine, limit: int | None) -> Structure:
    """Of each file's first `limit` records, or of all."""
    found, merged = Structure(), None
    with local_engine(engine, files[0].shown, "JSON") as local:
        for scan, file in zip(scans, files, strict=True):
            records = f"FROM read_json_objects({file_literal(scan.file)}, {json_options(scan)})"
            query = f"SELECT json_group_structure(json) FROM ({records} {'' if limit is None else f'LIMIT {limit}'})"
            try:
                with blaming(file.shown, "JSON"):
                    (text,) = local.row("json_structure", query)
                merged = _merged(merged, json.loads(text or "null"))
            except RecursionError:
                raise _too_deep(file.shown) from None
            except BiotopeError as error:
                raise syntax_error(scan, file.shown) or error from None
            if merged == "JSON" and scan.layout == "newline_delimited":
                raise BiotopeError("some of its lines are objects and others are not.", Place(file.shown))
    found.is_empty = merged in (None, "NULL")
    if isinstance(merged, dict) and len(merged) <= 10 * MAX_KEYS:
        found.columns = dict(_members(merged, (), found, files[0].shown))
    return found


def _too_deep(shown: str) -> BiotopeError:
    return BiotopeError(f"nested deeper than the limit of {MAX_DEPTH} levels.", Place(shown))


def _merged(a: Any, b: Any) -> Any:
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: _merged(a.get(key), b.get(key)) for key in a | b}
    if isinstance(a, list) and isinstance(b, list):
        return [_merged(a[0], b[0])]
    return b if a in (None, "NULL") else a if b in (None, "NULL", a) else "JSON"


def _members(keys: dict[str, Any], at: tuple[str, ...], found: Structure, shown: str) -> list[tuple[str, Shape]]:
    members: dict[str, tuple[str, Shape]] = {}
    for key, part in keys.items():
        if name_key(key) in members or not name_key(key) or "\0" in key:
            found.twins.append((".".join((*at, key)), members[name_key(key)][0] if name_key(key) in members else ""))
        else:
            members[name_key(key)] = key, _shape(part, (*at, key), found, shown)
    return list(members.values())


def _shape(part: Any, at: tuple[str, ...], found: Structure, shown: str) -> Shape:
    if len(at) > MAX_DEPTH:
        raise _too_deep(shown)
    if isinstance(part, list):
        return Shape("list", _shape(part[0], (*at, "*"), found, shown))
    if isinstance(part, dict) and len(part) <= MAX_KEYS and (members := _members(part, at, found, shown)):
        return Shape("struct", members=tuple(members))
    if isinstance(part, dict) or part == "JSON":
        found.mixed.append(".".join(at))
        return Shape("text", stored=JSON)
    return Shape(_KINDS.get(part, "text"), stored=JSON)


def scan_type(shape: Shape) -> str:
    return shape.with_leaves(lambda route, leaf: Shape("text")).sql_type


def syntax_error(scan: JsonScan, shown: str) -> BiotopeError | None:
    """The engine counts bytes and skips empty lines; Python's parser knows the line."""
    if scan.layout != "newline_delimited" and scan.file.stat().st_size > 200 << 20:
        return None
    decoder, first_line = json.JSONDecoder(parse_int=str), 1
    with open_text(scan.file, shown, "utf-8") as file:
        try:
            for text in file if scan.layout == "newline_delimited" else [file.read()]:
                at = 0
                while start := re.compile(r"\S").search(text, at):
                    _, at = decoder.raw_decode(
                        text.rstrip() if scan.layout == "newline_delimited" else text, start.start()
                    )
                first_line += 1
        except json.JSONDecodeError as error:
            place = Place(shown, first_line + error.lineno - 1)
            return BiotopeError(f"not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}.", place)
        except RecursionError:
            return _too_deep(shown)
    return None
