"""The CSV files under `build/reports/`: what was set aside, what lost, and what one source had twice."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from biotope.graph.store import Store
from biotope.model.claim_tables import by_slot, no_rows, slot_of, source_of
from biotope.model.claims import Claims
from biotope.model.schema import Property
from biotope.sql.quoting import literal, spreadsheet_text, union_all


def write_reports(store: Store, folder: Path) -> None:
    for name, query, columns in (
        ("orphans", _orphans(store), "relation source target missing from_source file row"),
        (
            "conflicts",
            _conflicts(store),
            "label id target property value source file row winning_value winning_source rule",
        ),
        ("duplicates", _duplicates(store), "node source id file row"),
    ):
        cells = ", ".join("_row AS row" if c == "row" else f"{spreadsheet_text(c)} AS {c}" for c in columns.split())
        rows = query or no_rows(_row="BIGINT", **dict.fromkeys(columns.split(), "VARCHAR"))
        store.engine.copy(
            f"report_{name}", f"SELECT {cells} FROM ({rows})", folder / f"{name}.csv", "FORMAT csv, HEADER"
        )


def file_of(claim: str, file: str, slots: Sequence[Claims]) -> str:
    """The name of the file that a claim came from."""
    cases = " ".join(f"WHEN {claims.slot} THEN {literal(claims.files)}[{file} + 1]" for claims in slots if claims.files)
    return f"CASE {slot_of(claim)} {cases} END" if cases else "CAST(NULL AS VARCHAR)"


def _origins(store: Store, slots: Sequence[Claims]) -> str:
    return f"({union_all(f'SELECT _claim, _file, _row FROM {store.claims(claims)}' for claims in slots)})"


def _orphans(store: Store) -> str | None:
    slots = store.catalog.claims
    orphans = union_all(
        f"SELECT {literal(edge.label)} AS relation, source, target, _claim,"
        " CASE WHEN NOT _no_target THEN 'source' WHEN NOT _no_source THEN 'target' ELSE 'both' END AS missing"
        f" FROM {store.orphans(edge)}"
        for edge in store.catalog.edges
        if edge.orphans
    )
    return orphans and (
        f"SELECT *, {source_of('_claim', slots)} AS from_source, {file_of('_claim', '_file', slots)} AS file\n"
        f"FROM ({orphans}) JOIN {_origins(store, slots)} USING (_claim) ORDER BY relation, _claim"
    )


def _conflicts(store: Store) -> str | None:
    catalog, slots = store.catalog, store.catalog.claims
    if not catalog.conflicts:
        return None
    ranked: list[tuple[str, Property]] = [
        (n.label, found) for n in catalog.nodes for found in n.properties + n.references
    ]
    ranked += [(edge.label, found) for edge in catalog.edges for found in edge.properties]
    rules = "".join(
        f" WHEN label = {literal(label)} AND property = {literal(found.name)}"
        f" AND {_rank('claim', found, slots)} <> {_rank('winner', found, slots)}"
        f" THEN {literal(str(found.ranking.place))}"
        for label, found in ranked
        if found.ranking
    )
    return (
        f"SELECT *, {source_of('claim', slots)} AS source, {file_of('claim', '_file', slots)} AS file,\n"
        f"  {source_of('winner', slots)} AS winning_source,\n"
        f"  CASE WHEN FALSE THEN NULL{rules} ELSE 'first value' END AS rule\n"
        f"FROM {store.conflicts()}"
    )


def _rank(claim: str, found: Property, slots: Sequence[Claims]) -> str:
    return by_slot(claim, {claims.slot: found.ranking and found.ranking.rank(claims.source) for claims in slots})


def _duplicates(store: Store) -> str | None:
    slots = [claims for claims in store.catalog.claims if not claims.ends]
    if not store.engine.row("report_duplicates_count", f"SELECT count(*) FROM {store.duplicates()}")[0]:
        return None
    return (
        f"SELECT node, source, id, _row, {file_of('claim', '_file', slots)} AS file\n"
        f"FROM {store.duplicates()} JOIN {_origins(store, slots)} ON _claim = claim ORDER BY _n"
    )
