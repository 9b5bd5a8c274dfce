"""Tell of the edges whose source or target is no node."""

from __future__ import annotations

from pathlib import Path

from biotope.core.errors import Findings, counted
from biotope.engine.base import Engine
from biotope.model.schema import Orphans
from biotope.sql.query import select


def report_orphans(engine: Engine, label: str, table: Path, count: int, policy: Orphans, findings: Findings) -> None:
    """Warn of one label's stored orphans with the first as an example, or fail if the policy says so."""
    orphans = engine.stored(f"{label}_orphans_file", table)
    first = select(["source", "target", "_no_source"], orphans, order_by="_n")
    source, target, no_source = engine.row(f"{label}_first_orphan", f"{first}\nLIMIT 1")
    missing = "source" if no_source else "target"
    if policy == "fail":
        report = findings.error
        advice = "Build without `--orphans fail`, and `biotope view` gives the likely cause."
    else:
        report = findings.warn
        advice = f"Orphans are {'written' if policy == 'keep' else 'set aside'}. See reports/orphans.csv."
    report(
        f"{label} has {counted(count, 'orphan')}, such as {source!r:.80} -> {target!r:.80},"
        f" whose {missing} is no node of the declared entity. {advice}",
        code="orphan_edges",
        label=label,
        count=count,
        example={"source": source, "target": target, "missing": missing},
    )
