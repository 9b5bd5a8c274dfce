"""Put the values that curation sets in place of those of the sources. Keys have matched by then, on the old values."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from biotope.core.errors import Findings, nearest
from biotope.engine.base import Engine
from biotope.merge.columns import PropertyColumn
from biotope.merge.identity.identify import Identity
from biotope.merge.resolve.candidates import Candidates
from biotope.model.claim_tables import claim_number
from biotope.model.claims import Claims, Scalar
from biotope.model.identity import Decision
from biotope.sql.query import constant_rows, select, subquery
from biotope.sql.quoting import literal, one_of
from biotope.sql.relation import Relation


@dataclass(frozen=True)
class CuratedNode:
    id: str
    element: int
    label: str


def find_nodes(engine: Engine, identity: Identity, findings: Findings) -> dict[str, CuratedNode]:
    """The node of each id in a decision, and of each text that a correction may give a reference."""
    decisions = identity.rules.decisions
    if not decisions:
        return {}
    named = {own for decision in decisions for own in decision.ids}
    named |= {
        str(value) for decision in decisions for value in decision.values.values() if isinstance(value, str | int)
    }
    query = select(["id", "node", "element", "kind"], identity.table, where=one_of("id", sorted(named)))
    rows = engine.rows("curated_nodes", query)
    nodes = {own: CuratedNode(node, element, identity.kinds[kind].label) for own, node, element, kind in rows}
    for decision in (each for each in decisions if each.action == "set" and each.ids[0] not in nodes):
        findings.error(
            f"only links or edges have the id {decision.ids[0]!r}, so there is no node to correct. Remove the entry.",
            decision.place,
            code="stale_curation",
            id=decision.ids[0],
        )
    return nodes


class Corrections:
    """The corrected values of one label's nodes."""

    def __init__(
        self,
        identity: Identity,
        nodes: Mapping[str, CuratedNode],
        label: str,
        columns: Sequence[PropertyColumn],
        findings: Findings,
    ) -> None:
        self._values: dict[PropertyColumn, dict[CuratedNode, tuple[Any, Decision]]] = {}
        self._findings = findings
        by_name = {column.prop.name: column for column in columns}
        for decision in identity.rules.decisions:
            if not (node := nodes.get(decision.ids[0])) or node.label != label:
                continue
            for name, value in decision.values.items():
                if column := by_name.get(name):
                    target = nodes.get(str(value)) if column.prop.reference else None
                    self._add(decision, node, column, target.id if target else value)
                else:
                    findings.error(
                        f"{decision.ids[0]} is a {label}, which has no property '{name}'. {nearest(name, by_name)}",
                        decision.place,
                        code="unknown_property",
                        label=label,
                        property=name,
                        known=list(by_name),
                    )

    def _add(self, decision: Decision, node: CuratedNode, column: PropertyColumn, given: Any) -> None:
        prop, value = column.prop, None
        if given is not None:
            items = given if prop.type.is_list and isinstance(given, list) else [given]
            typed = [_as_scalar(item, prop.type.scalar) for item in items]
            value = typed if prop.type.is_list else typed[0]
            if None in typed:
                is_text = prop.type.scalar == "text" and not isinstance(given, list | dict)
                self._findings.error(
                    f"{node.label}.{prop.name} is {prop.type}, and {given!r:.80} is not."
                    f" {'Put it in quotes.' if is_text else 'Correct the value.'}",
                    decision.place,
                    code="invalid_value",
                    key=prop.name,
                )
                return
        earlier, first = self._values.setdefault(column, {}).setdefault(node, (value, decision))
        if earlier != value:
            self._findings.error(
                f"{first.place} gives the {prop.name} of {node.id} another value. Keep one entry.",
                decision.place,
                code="contradicting_curation",
                ids=[first.ids[0], decision.ids[0]],
                other=[str(first.place)],
            )

    def settled(self, engine: Engine, candidates: Candidates) -> Candidates:
        """The candidates without the values that a correction replaces, which need no entry in the priorities."""
        open_values = ", ".join(
            f"CASE WHEN NOT {_is_among(nodes)} THEN {column.value} END AS {column.value}"
            for column, nodes in self._values.items()
            if column in candidates.columns
        )
        if not open_values:
            return candidates
        query = select([f"* REPLACE ({open_values})"], candidates.claims)
        return replace(candidates, claims=engine.view(f"{candidates.name}_uncorrected_claims", query))

    def open_conflicts(self, engine: Engine, conflicts: Relation) -> Relation:
        """The conflicts that no correction settles."""
        settled = [
            f"(property = {literal(column.prop.name)} AND {_is_among(nodes)})" for column, nodes in self._values.items()
        ]
        query = select(["*"], conflicts, where=f"NOT ({' OR '.join(settled)})")
        return engine.view(f"{conflicts.name}_open", query) if settled else conflicts

    def applied(self, engine: Engine, table: Relation, slots: Sequence[Claims]) -> Relation:
        """The resolved nodes of `table`, with the corrected values."""
        replaced, joins = [], []
        for column, nodes in self._values.items():
            rows = [(node.element, value) for node, (value, _) in nodes.items()]
            set_to = column.companion("corrected")
            listed = subquery(constant_rows(rows, element="BIGINT", value=column.prop.type.sql))
            joins.append(f"LEFT JOIN {listed} {set_to} ON {set_to}.element = node._element")
            replaced.append(
                f"CASE WHEN {set_to}.element IS NULL THEN node.{column.value} ELSE {set_to}.value END AS {column.value}"
            )
            if column.prop.reference:  # its edge is named after the slot of the claim that won
                first = next(claims.slot for claims in slots if claims.property(column.prop.name))
                replaced.append(f"coalesce(node.{column.winner}, {claim_number(first, '0')}) AS {column.winner}")
        query = select([f"node.* REPLACE ({', '.join(replaced)})"], f"{table} node", joins=joins)
        return engine.view(f"{table.name}_corrected", query) if replaced else table


def _is_among(nodes: Iterable[CuratedNode]) -> str:
    return one_of("_element", (node.element for node in nodes))


def _as_scalar(given: Any, scalar: Scalar) -> Any:
    """A value of the YAML file in a property's type. None if it is of another."""
    is_integer = isinstance(given, int) and not isinstance(given, bool)
    with suppress(ValueError, OverflowError):
        match scalar:
            case "text" if isinstance(given, str | float) or is_integer:
                return str(given)
            case "integer" if (isinstance(given, str) or is_integer) and abs(int(given)) < 2**63:
                return int(given)
            case "float" if isinstance(given, str | float) or is_integer:
                return float(given)
            case "boolean" if isinstance(given, bool):
                return given
            case "date" if isinstance(given, str):
                return datetime.date.fromisoformat(given)
    return None
