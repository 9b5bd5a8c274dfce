"""The parts of a manifest that biotope writes, in Croissant 1.1."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from biotope.core.files import write_text
from biotope.values.shape import Shape

Json = dict[str, Any]

CONFORMS_TO = "http://mlcommons.org/croissant/1.1"
_TERMS = (
    "arrayShape citeAs column containedIn equivalentProperty excludes extract field fileObject fileProperty fileSet"
    " format includes isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated"
    " replace samplingRate separator source subField transform"
)
CONTEXT: Json = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "csvw": "http://www.w3.org/ns/csvw#",
    "prov": "http://www.w3.org/ns/prov#",
    "biotope": "https://biotope.org/ns/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
DATA_TYPES = {
    "integer": "sc:Integer",
    "float": "sc:Float",
    "boolean": "sc:Boolean",
    "date": "sc:Date",
    "datetime": "sc:DateTime",
}


class Ids:
    """Hands out @ids: each once, and without the characters that an IRI may not have."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def new(self, name: str, parent: str = "") -> str:
        safe = re.sub(r"[^\w.=+-]|^\.+$", lambda match: quote(match[0], safe="").replace(".", "%2E"), name[:200])
        chosen = stem = f"{parent}/{safe}" if parent else safe
        copy = 1
        while chosen in self._taken:
            copy += 1
            chosen = f"{stem}_{copy}"
        self._taken.add(chosen)
        return chosen


def dataset_node(name: str) -> Json:
    return {"@context": CONTEXT, "@type": "sc:Dataset", "conformsTo": CONFORMS_TO, "name": name}


def field_node(ids: Ids, parent: str, name: str, shape: Shape, file: Mapping[str, Any], column: str = "") -> Json:
    """A field and its sub-fields. `file` refers to their file, as in `{"fileObject": {"@id": ...}}`."""
    node: Json = {"@type": "cr:Field", "@id": ids.new(name, parent), "name": name}
    column, levels = column or name, 0
    while shape.item:
        shape, levels = shape.item, levels + 1
    if not shape.members:
        node["dataType"] = DATA_TYPES.get(shape.kind, "sc:Text")
    if levels:
        node |= {"isArray": True, "arrayShape": ",".join(["-1"] * levels)}
    node["source"] = {**file, "extract": {"column": column}}
    if shape.notation.date_format:
        node["source"]["format"] = shape.notation.date_format
    if shape.members:
        node["subField"] = [field_node(ids, node["@id"], n, sub, file, f"{column}/{n}") for n, sub in shape.members]
    return node


def write_manifest(path: Path, dataset: Json) -> None:
    write_text(path, json.dumps(dataset, indent=2, ensure_ascii=False) + "\n")
