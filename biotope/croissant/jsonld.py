"""Read a manifest's JSON-LD by its terms' local names, so that `isArray` and `cr:isArray` are one."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Place
from biotope.formats.file import DataFile

MAX_BYTES = 100_000_000
MAX_DEPTH = 100

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def local_name(term: str) -> str:
    return term.rpartition(":")[2].rstrip("/").rpartition("/")[2].rpartition("#")[2]


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


@dataclass(frozen=True)
class Document:
    """A manifest's text, in which to find the lines of its parts."""

    display_path: str
    text: str

    def place_of(self, *names: str) -> Place:
        """The line on which the first of these ids or names is defined, not referred to."""
        for name in filter(None, names):
            value = "|".join(re.escape(json.dumps(name, ensure_ascii=only)) for only in (True, False))
            for pattern in (rf'"@id"\s*:\s*({value})\s*,', rf'name"\s*:\s*({value})', value):
                if match := re.search(pattern, self.text):
                    return Place(self.display_path, self.text.count("\n", 0, match.start()) + 1)
        return Place(self.display_path, 1)


@dataclass(frozen=True, eq=False)
class Node:
    """A JSON object. `raw` is the object itself, as it was written."""

    raw: dict[str, Any]
    document: Document

    @cached_property
    def terms(self) -> dict[str, Any]:
        return {local_name(key): value for key, value in self.raw.items()}

    @property
    def place(self) -> Place:
        return self.document.place_of(self.text("@id"), self.text("name"))

    def texts(self, term: str) -> list[str]:
        """Plain values, ids of references, and of text in several languages the English one."""
        texts = []
        for value in as_list(self.terms.get(term)):
            if isinstance(value, dict):
                value = next((value[key] for key in ("@id", "@value", "en", *value) if key in value), None)
            if isinstance(value, str | int | float):
                texts.append(str(value))
        return texts

    def text(self, term: str) -> str:
        return next(iter(self.texts(term)), "")

    def flag(self, term: str) -> bool:
        return self.text(term).lower() == "true"

    def nodes(self, term: str) -> list[Node]:
        values = as_list(self.terms.get(term))
        if wrong := [value for value in values if not isinstance(value, dict)]:
            place = self.place if self.text("@id") else self.document.place_of(term)
            raise BiotopeError(
                f"'{term}' must hold objects, not {json.dumps(wrong[0]):.40}.",
                place,
                code="invalid_manifest",
                term=term,
            )
        return [Node(value, self.document) for value in values]

    def node(self, term: str) -> Node:
        """The first object under a term, or an empty one."""
        return next(iter(self.nodes(term)), Node({}, self.document))


def load(path: Path, display_path: str) -> Node:
    """The dataset that a file describes."""
    if not path.is_file():
        raise BiotopeError(
            f"there is no manifest {display_path}. `biotope add` writes one for a file or folder.",
            code="missing_manifest",
            path=display_path,
        )
    if path.stat().st_size > MAX_BYTES:
        raise BiotopeError(
            f"the manifest is larger than the limit of {MAX_BYTES:,} bytes.",
            Place(display_path),
            code="file_too_large",
            limit=MAX_BYTES,
        )
    text = DataFile(path, display_path, given_encoding="utf-8").read_text()
    try:
        content = json.loads(text)
        _check_depth(content)
        if _SURROGATE.search(text):
            json.dumps(content, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise BiotopeError(
            f"not valid JSON: {error.msg}.", Place(display_path, error.lineno), code="invalid_json"
        ) from error
    except RecursionError:
        raise BiotopeError(
            f"nested deeper than the limit of {MAX_DEPTH} levels.",
            Place(display_path),
            code="nested_too_deep",
            limit=MAX_DEPTH,
        ) from None
    except ValueError as error:
        raise BiotopeError(f"not valid JSON: {error}.", Place(display_path), code="invalid_json") from error
    if isinstance(content, list) and len(content) == 1:
        content = content[0]
    if not isinstance(content, dict) or not {"@context", "@type", "recordSet", "distribution"} & content.keys():
        raise BiotopeError(
            "not a Croissant manifest: expected one object with @context and @type.",
            Place(display_path, 1),
            code="invalid_manifest",
        )
    return Node(content, Document(display_path, text))


def _check_depth(content: Any) -> None:
    level = [content]
    for _ in range(MAX_DEPTH):
        values = (each for item in level for each in (item.values() if isinstance(item, dict) else as_list(item)))
        level = [value for value in values if isinstance(value, dict | list)]
    if level:
        raise RecursionError
