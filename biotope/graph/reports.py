"""The CSV files under `build/reports/`: what was set aside, what lost, and what one source had twice."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from biotope.graph.store import Store
from biotope.model.catalog import Catalog
from biotope.model.claim_tables import claim_number, from_slots, source_of
from biotope.model.claims import Claims
from biotope.model.ranking import BY_FIRST_VALUE, lost_by_priority
from biotope.sql.query import no_rows, select, subquery, with_steps
from biotope.sql.quoting import literal, one_of, spreadsheet_text, union_all

_COLUMNS = {
    "orphans": "relation source target missing from_source file row",
    "conflicts": "label id target property value source file row winning_value winning_source rule",
    "duplicates": "node source id file row",
    "refused_links": "a b kind key source file row reason held rival rule",
    "lookups": "lookup value problem policy candidates count source mapping selector file row",
}
_NUMBERS = {"row": "_row AS row", "count": "count"}


def write_reports(store: Store, folder: Path) -> None:
    """Write every report. One that has nothing to list gets its header alone, if the project uses what it is about."""
    has_lookups = any(claims.lookups for claims in store.catalog.slots.values())
    is_wanted = {"lookups": has_lookups, "refused_links": bool(store.catalog.identity.counts)}
    for name in (name for name in _COLUMNS if is_wanted.get(name, True)):
        with store.engine.about(f"reports/{name}.csv"):
            query = report_query(store, name, spreadsheet_text)
            store.engine.copy(f"report_{name}", query, folder / f"{name}.csv", "FORMAT csv, HEADER")


def report_query(store: Store, name: str, as_cell: Callable[[str], str] = str) -> str:
    """The rows of one report, which the explorer shows too. `as_cell` gives the SQL for each text."""
    columns = _COLUMNS[name].split()
    listings = {
        "orphans": _orphans,
        "conflicts": _conflicts,
        "duplicates": _duplicates,
        "refused_links": _refused_links,
        "lookups": _lookups,
    }
    if rows := listings[name](store):
        cells = [_NUMBERS.get(c) or f"{as_cell(c)} AS {c}" for c in columns]
        return with_steps({"report": rows}, select(cells, "report"))
    return no_rows(**dict.fromkeys(columns, "VARCHAR"))


def _file_name(claim: str, slots: Sequence[Claims]) -> str:
    """The name of the file that a claim came from, given its `_file`."""
    by_files = defaultdict(list)
    for claims in (claims for claims in slots if claims.files):
        by_files[claims.files].append(claims)
    cases = "".join(
        f"\n    WHEN {from_slots(claim, own)} THEN {literal(files)}[_file + 1]" for files, own in by_files.items()
    )
    return f"CASE{cases}\n  END" if cases else "CAST(NULL AS VARCHAR)"


def _origins(store: Store, slots: Sequence[Claims]) -> str:
    """The file and row of each claim. The labels of one column share a table, which is read once for them all."""
    queries = []
    for claims in slots:
        if claims.family is None:
            queries.append(f"SELECT _claim, _file, _row FROM {store.claims(claims)}")
        elif claims.family == claims.slot:
            labels = [each.label for each in slots if each.family == claims.slot]
            number = claim_number(f"{claims.slot} + list_position({literal(labels)}, _label) - 1", "_position")
            queries.append(f"SELECT {number} AS _claim, _file, _row FROM {store.claims_table(claims)}")
    return union_all(queries)


def _slots_with_orphans(catalog: Catalog) -> list[Claims]:
    """Those of the relations that have orphans and, if a reference has, all that map any reference.

    The labels of one column come all or none, since they share a table.
    """
    labels = {edge.label for edge in catalog.edges if edge.orphans}
    families = {claims.family for claims in catalog.claims if claims.ends and claims.label in labels} - {None}
    of_references = any(edge.reference and edge.orphans for edge in catalog.edges)
    return [
        claims
        for claims in catalog.claims
        if claims.family in families
        or (claims.label in labels if claims.ends else of_references and any(each.entity for each in claims.properties))
    ]


def _orphans(store: Store) -> str | None:
    slots = _slots_with_orphans(store.catalog)
    missing = "CASE WHEN NOT _no_target THEN 'source' WHEN NOT _no_source THEN 'target' ELSE 'both' END AS missing"
    orphans = union_all(
        select([f"{literal(edge.label)} AS relation", "source", "target", "_claim", missing], store.orphans(edge))
        for edge in store.catalog.edges
        if edge.orphans
    )
    if not orphans:
        return None
    columns = ["*", f"{source_of('_claim', slots)} AS from_source", f"{_file_name('_claim', slots)} AS file"]
    return with_steps(
        {"orphans": orphans, "origins": _origins(store, slots)},
        select(columns, "orphans", joins=["JOIN origins USING (_claim)"], order_by="relation, _claim"),
    )


def _conflicts(store: Store) -> str | None:
    """The stored losers. `rule` is the `file:line` of the entry that decided, if one did."""
    catalog, slots = store.catalog, store.catalog.claims
    if not catalog.conflicts:
        return None
    properties = [(node.label, prop) for node in catalog.nodes for prop in node.properties + node.references]
    properties += [(edge.label, prop) for edge in catalog.edges for prop in edge.properties]
    entries = "".join(
        f"\n    WHEN label = {literal(label)} AND property = {literal(prop.name)}"
        f"\n      AND {lost_by_priority('claim', 'winner', slots, prop.ranking)}"
        f"\n      THEN {literal(str(prop.ranking.place))}"
        for label, prop in properties
        if prop.ranking
    )
    rule = f"CASE{entries}\n    ELSE {literal(BY_FIRST_VALUE)}\n  END" if entries else literal(BY_FIRST_VALUE)
    columns = [
        "*",
        f"{source_of('claim', slots)} AS source",
        f"{_file_name('claim', slots)} AS file",
        f"{source_of('winner', slots)} AS winning_source",
        f"{rule} AS rule",
    ]
    return select(columns, store.conflicts())


def _lookups(store: Store) -> str | None:
    """Each value that a selector's lookup missed or found ambiguous, with its count and its first row.

    A lookup inside another lookup is stored with every slot that uses it, and is listed once.
    """
    parts, listed = [], set[tuple[str, str]]()
    for claims in (claims for claims in store.catalog.slots.values() if claims.misses):
        mapping = claims.place.file
        selectors = [use.selector for use in claims.lookups if use.column or (mapping, use.selector) not in listed]
        listed |= {(mapping, selector) for selector in selectors}
        origin = [f"{literal(claims.source)} AS source", f"{literal(mapping)} AS mapping", f"{claims.slot} AS slot"]
        parts.append(select(["*", "row AS _row", *origin], store.misses(claims), where=one_of("selector", selectors)))
    return select(["*"], subquery(union_all(parts)), order_by="slot, _n") if parts else None


def _refused_links(store: Store) -> str | None:
    if not (refused := store.refused()):
        return None
    slots = list(store.catalog.slots.values())
    key = f"CAST({literal([key.name for key in store.catalog.keys])} AS VARCHAR[])[key + 1] AS key"
    return select(
        [f"* REPLACE ({key})", f"{source_of('claim', slots)} AS source", f"{_file_name('claim', slots)} AS file"],
        refused,
    )


def _duplicates(store: Store) -> str | None:
    slots = [claims for claims in store.catalog.claims if not claims.ends]
    if not store.engine.row("report_duplicates_count", f"SELECT count(*) FROM {store.duplicates()}")[0]:
        return None
    columns = ["node", "source", "id", "_row", f"{_file_name('claim', slots)} AS file"]
    return with_steps(
        {"origins": _origins(store, slots)},
        select(columns, store.duplicates(), joins=["JOIN origins ON _claim = claim"], order_by="_n"),
    )
