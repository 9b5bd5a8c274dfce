"""What follows the merge: derived relations, and the names and checks of a LinkML schema.

Both read the stored graph, so DuckDB runs them whatever engine merged it.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings
from biotope.engine.duckdb import DuckDB
from biotope.graph.derive import derive
from biotope.graph.id_prefixes import check_id_prefixes
from biotope.graph.store import Store
from biotope.model.catalog import Catalog
from biotope.pipeline.folder import pointing_to
from biotope.pipeline.plan import Plan


def finish_graph(engine: DuckDB, folder: Path, catalog: Catalog, plan: Plan, findings: Findings) -> None:
    """Complete the stored graph in `folder`, and write its catalog again."""
    try:
        catalog = derive(engine, folder, catalog, plan.derived, findings)
    except BiotopeError as error:
        raise BiotopeError(pointing_to(None, error.findings)) from error
    if vocabulary := plan.vocabulary:
        labels = [label for node in catalog.nodes for label in (node.label, *node.ancestors)]
        labels += [edge.label for edge in catalog.edges]
        catalog = replace(catalog, vocabulary={label: curie for label in labels if (curie := vocabulary.curie(label))})
        with engine.about(f"{vocabulary.schema.place} id_prefixes"):
            check_id_prefixes(Store(engine, folder, catalog), vocabulary, findings)
    replace(catalog, warnings=tuple(findings)).write(folder)
