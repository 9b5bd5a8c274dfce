"""Draft `schemas/expect.yaml` from a build, with limits that the build meets and room for a usual release."""

from __future__ import annotations

from collections.abc import Iterator

from biotope.core.yaml_edit import flow_text
from biotope.graph.classes import has_same_as, slots_of
from biotope.graph.store import Store
from biotope.graph.tables import ElementType
from biotope.model.schema import SAME_AS, NodeType
from biotope.release.expect_file import CHANGE_MEASURES
from biotope.release.figures import Figures, Subject

_HEAD = """\
# yaml-language-server: $schema=expect.schema.json
# What a build must meet before it replaces the last. Drafted by `biotope expect`: edit it freely.
# An entry with `severity: warn` only warns. One with `sql:` holds a query that must give no row.
"""
_LEAST_SHARE = 0.8  # of today's count
_MARGIN = 5  # percentage points
_MOSTLY = 50  # the percentage from which a property is expected to stay filled


def draft_expectations(store: Store) -> tuple[str, int]:
    """The file's text, and how many entries it has."""
    figures, catalog = Figures(store), store.catalog
    changes = [f'{{{part}: "*", max_drop: 5%, max_growth: 25%}}' for part in ("nodes", "edges")]
    if any(has_same_as(catalog, node) for node in catalog.nodes):
        changes += [f'{{{change}: "*", max: 0}}' for change in CHANGE_MEASURES]
    sections = {"Against the last build, or --baseline": changes}
    kinds = catalog.types
    sections |= {kind.label: list(_entries(store, figures, kind)) for kind in kinds if kind.count}
    text = _HEAD + "".join(
        f"\n# {title}\n" + "".join(f"- {entry}\n" for entry in own) for title, own in sections.items()
    )
    if codes := sorted({warning.code for warning in catalog.warnings}):
        text += "\n# Today's warnings. Take the # off those that `build --strict` may let pass.\n"
        text += "".join(f"# - {{allow: {code}}}\n" for code in codes)
    return text, sum(map(len, sections.values()))


def _entries(store: Store, figures: Figures, kind: ElementType) -> Iterator[str]:
    label = flow_text(kind.label)
    part = Subject("nodes" if isinstance(kind, NodeType) else "edges", kind.label)
    sources = list(dict.fromkeys(claims.source for claims in slots_of(store.catalog, kind)))
    yield f"{{{part.measure}: {label}, min: {_least(figures.of(part).count)}}}"
    for source in sources if len(sources) > 1 else ():
        if count := figures.of(Subject(part.measure, kind.label, source=source)).count:
            yield f"{{{part.measure}: {label}, source: {flow_text(source)}, min: {_least(count)}, max_drop: 5%}}"
    if part.measure == "edges":
        orphans = figures.of(Subject("orphans", kind.label))
        yield f"{{orphans: {label}, max: {min(100, -(-100 * orphans.count // orphans.whole) + 1)}%}}"
    elif (ids := figures.of(Subject("ids_per_node", kind.label)).count) > 1:
        yield f"{{ids_per_node: {label}, max: {2 * ids}}}"
    for prop in kind.properties:
        filled = figures.of(Subject("filled", kind.label, property=prop.name))
        if prop.name != SAME_AS and (percent := 100 * filled.count // filled.whole) >= _MOSTLY:
            yield f"{{filled: {flow_text(f'{kind.label}.{prop.name}')}, min: {percent - _MARGIN}%}}"


def _least(count: int) -> int:
    """A round number somewhat below the count."""
    digits = str(max(1, int(count * _LEAST_SHARE)))
    return int(digits[:2].ljust(len(digits), "0"))
