"""The page that `view --html` writes: the explorer, with a graph packed into it in place of a server."""

from __future__ import annotations

import base64
import gzip
from dataclasses import asdict

from biotope.explore.about import about
from biotope.graph.graph import Graph, reader_of
from biotope.graph.provenance import Json
from biotope.report.contents import Contents
from biotope.report.diagrams import graph_types
from biotope.report.page import EXPLORER, page


def overview(graph: Graph, summary: Json) -> tuple[str, list[str]]:
    """The page for a graph and its full summary, and a sentence for each thing that it leaves out."""
    reader = reader_of(graph)
    notable = [hub["id"] for hub in summary["structure"]["hubs"]]
    notable += [node["id"] for cluster in summary["clusters"] for node in cluster["largest"]]
    notable += [conflict["example"]["id"] for conflict in summary["conflicts"][:20]]
    with reader.store() as store:
        contents = Contents(store, notable)
        packed = gzip.compress(contents.json().encode(), compresslevel=6, mtime=0)
    data = {
        "about": asdict(about(reader.catalog)),
        "overview": summary | {"diagram": asdict(graph_types(reader.catalog))},
        "leftOut": contents.left_out,
        "packed": base64.b64encode(packed).decode(),
    }
    return page(summary["name"], ("embedded.js", *EXPLORER), data), contents.left_out
