"""Stream rows through BioCypher, in a process and a folder of its own, which `target.py` has prepared.

BioCypher reads its settings from the working directory when it is imported, keeps them in globals, and logs.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from biocypher import BioCypher
from biocypher._create import BioCypherEdge, BioCypherNode
from biocypher._deduplicate import Deduplicator

from biotope.graph.tables import parquet_rows


class _Distinct(Deduplicator):  # type: ignore[misc]
    """The graph is merged already. BioCypher's own check would keep every id in memory."""

    def node_seen(self, entity: BioCypherNode) -> bool:
        return False

    def edge_seen(self, relationship: BioCypherEdge) -> bool:
        return False


def _nodes(tables: list[dict[str, Any]], *, keep_line_breaks: bool) -> Iterator[BioCypherNode]:
    for table in tables:
        for row in parquet_rows(Path(table["file"])):
            key, *values = row.values()
            properties = dict(zip(table["properties"], values, strict=True))
            node = BioCypherNode(key, table["term"], properties=dict(properties))
            # The constructor replaces line breaks with spaces, and sets two properties itself.
            restored = properties if keep_line_breaks else ("id", "preferred_id")
            node.properties.update((name, properties[name]) for name in restored)
            yield node


def _edges(tables: list[dict[str, Any]]) -> Iterator[BioCypherEdge]:
    for table in tables:
        for row in parquet_rows(Path(table["file"])):
            edge_id, source, target, *values = row.values()
            properties = dict(zip(table["properties"], values, strict=True))
            yield BioCypherEdge(source, target, table["term"], edge_id, properties)


def main() -> int:
    plan = json.loads(Path("plan.json").read_bytes())
    biocypher = BioCypher()
    biocypher._deduplicator = _Distinct()
    nodes = _nodes(plan["nodes"], keep_line_breaks=plan["keep_line_breaks"])
    if plan["nodes"] and not biocypher.write_nodes(nodes, batch_size=plan["batch_size"]):
        return 1
    if plan["edges"] and not biocypher.write_edges(_edges(plan["edges"]), batch_size=plan["batch_size"]):
        return 1
    biocypher.write_import_call()
    return 0


if __name__ == "__main__":
    sys.exit(main())
