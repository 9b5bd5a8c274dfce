"""Read `schemas/curation.yaml`, a person's decisions, and find those that contradict each other or the rules."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, RootModel, model_validator

from biotope.core.errors import Findings, Place, nearest
from biotope.core.project import Project
from biotope.mapping.bind import Mappings
from biotope.mapping.model import StrictModel
from biotope.model.identity import Decision
from biotope.model.prefixes import PrefixMap
from biotope.rules.folder import read_rule_file
from biotope.rules.identity import IdentityRules

FILE = "curation.yaml"
_ACTIONS = ("same", "different", "set", "drop")
_EDGE_PARTS = 3


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


class CurationEntry(StrictModel):
    """One decision, with one of same, different, set and drop. Any id of a node will do."""

    same: list[str] | None = Field(default=None, description="Ids that name one thing.")
    different: list[str] | None = Field(default=None, description="Ids of which no two share a node.")
    node: str | None = Field(default=None, description="The node that `set` corrects.")
    set: dict[str, Any] | None = Field(default=None, description="Values by property. Null removes a value.")
    drop: Annotated[list[str] | None, BeforeValidator(_as_list, json_schema_input_type=str | list[str])] = Field(
        default=None, description="A node, which goes with its edges; or [source, label, target], for those edges."
    )
    reason: str = Field(description="Why. `biotope explain` shows it.")

    @model_validator(mode="before")
    @classmethod
    def _reason_is_whole(cls, given: Any) -> Any:
        after_reason = (
            list(given)[list(given).index("reason") :] if isinstance(given, dict) and "reason" in given else []
        )
        if any(key not in cls.model_fields and given[key] is None for key in after_reason):
            raise ValueError('inside { }, YAML cuts the reason at its first comma. Quote it: reason: "...".')
        return given

    @model_validator(mode="after")
    def _is_one_decision(self) -> Self:
        if len([action for action in _ACTIONS if getattr(self, action) is not None]) != 1:
            raise ValueError("an entry has exactly one of same, different, set and drop.")
        if (self.node is None) != (self.set is None) or self.set == {}:
            raise ValueError("a correction is written `{node: ID, set: {PROPERTY: VALUE}, reason: ...}`.")
        if any(ids is not None and len({*ids}) < 2 for ids in (self.same, self.different)):
            raise ValueError("same and different take two or more distinct ids.")
        if self.drop is not None and len(self.drop) not in (1, _EDGE_PARTS):
            raise ValueError("drop takes one id, or [SOURCE, LABEL, TARGET]. Give each node an entry of its own.")
        if not self.reason.strip():
            raise ValueError("the reason is blank. Say why.")
        return self


class CurationFile(RootModel[list[CurationEntry]]):
    """A person's decisions, which stand above every source."""


def read_curation(
    project: Project, mappings: Mappings, identity: IdentityRules, findings: Findings
) -> tuple[Decision, ...]:
    """The sound decisions. Whether their ids exist shows only in a build."""
    if not (document := read_rule_file(project, FILE, keep_spelling=True)):
        return ()
    if not isinstance(document.data, list | None):
        findings.error(
            "expected a list of decisions, each as in `- {same: [A, B], reason: ...}`.",
            document.place(),
            code="invalid_value",
            key="",
        )
        return ()
    decisions = [
        _decision(entry, Place(document.file, document.place(index).line), mappings.prefixes)
        for index in range(len(document.data or ()))
        if (entry := document.parse(CurationEntry, findings, index))
    ]
    if mappings.complete:
        _check_properties(decisions, identity, findings)
    _check_against_vetoes(decisions, findings)
    may_retire = any(slot.link and "replaced_by" in slot.link.kinds for slot in mappings.link_slots)
    if not may_retire:
        everywhere = _unique_in_every_class(identity)
        check_unique(
            decisions, lambda id: next((p for p in everywhere if id.startswith(f"{p}:")), None), everywhere, findings
        )
    return tuple(decisions)


def _decision(entry: CurationEntry, place: Place, prefixes: PrefixMap) -> Decision:
    if entry.node is not None:
        values = {name: _json_value(value) for name, value in (entry.set or {}).items()}
        return Decision("set", (prefixes.respelled(entry.node),), entry.reason, place, values=values)
    if entry.drop:
        ends = tuple(map(prefixes.respelled, entry.drop[::2]))
        return Decision("drop", ends, entry.reason, place, next(iter(entry.drop[1:]), None))
    ids = tuple(dict.fromkeys(map(prefixes.respelled, entry.same or entry.different or ())))
    return Decision("same" if entry.same else "different", ids, entry.reason, place)


def _json_value(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_json_value, value))
    return value.isoformat() if isinstance(value, datetime.date) else value


def _check_properties(decisions: Sequence[Decision], identity: IdentityRules, findings: Findings) -> None:
    entities = (each for each in identity.model.classes.values() if not each.is_relation)
    known = list(dict.fromkeys(name for each in entities for name in each.mapped.values()))
    for decision in decisions:
        for name in (name for name in decision.values if name not in known):
            findings.error(
                f"no entity has the property '{name}'. {nearest(name, known)}",
                decision.place,
                code="unknown_property",
                property=name,
                known=known,
            )


def _unique_in_every_class(identity: IdentityRules) -> dict[str, Place]:
    """The prefixes that are unique whatever class an id turns out to have, so that `check` can apply them."""
    mapped = [each for each in identity.model.classes.values() if each.is_mapped and not each.is_relation]
    of_classes = [identity.unique(each.label) for each in mapped]
    return {p: place for p, place in identity.all_unique.items() if all(p in unique for unique in of_classes)}


def joined_ids(decisions: Sequence[Decision]) -> list[tuple[list[str], list[Place]]]:
    """The groups of ids that the `same` entries make together, each with the lines that make it."""
    group_of: dict[str, tuple[list[str], list[Place]]] = {}
    for decision in (each for each in decisions if each.action == "same"):
        met = [group_of.setdefault(own, ([own], [])) for own in decision.ids]
        ids, places = largest = max(met, key=lambda group: len(group[0]))
        for own in decision.ids:
            if (group := group_of[own]) is not largest:
                ids += group[0]
                places += group[1]
                group_of |= dict.fromkeys(group[0], largest)
        places.append(decision.place)
    return [
        (sorted(ids), sorted(places, key=lambda at: at.line or 0))
        for own, (ids, places) in group_of.items()
        if own == ids[0]
    ]


def _check_against_vetoes(decisions: Sequence[Decision], findings: Findings) -> None:
    groups = joined_ids(decisions)
    group_of = {own: number for number, (ids, _) in enumerate(groups) for own in ids}
    for decision in (each for each in decisions if each.action == "different"):
        first: dict[int, str] = {}
        for own in (own for own in decision.ids if own in group_of):
            if (other := first.setdefault(group_of[own], own)) != own:
                lines = list(map(str, groups[group_of[own]][1]))
                findings.error(
                    f"{other} and {own} are different here, but the same by {' and '.join(lines)}. Remove one entry.",
                    decision.place,
                    code="contradicting_curation",
                    ids=[other, own],
                    other=lines,
                )


def check_unique(
    decisions: Sequence[Decision],
    unique_prefix_of: Callable[[str], str | None],
    places: Mapping[str, Place],
    findings: Findings,
) -> None:
    """Refuse `same` entries that would give a node two ids of a unique prefix. `places` has each prefix's line."""
    for ids, lines in joined_ids(decisions):
        first: dict[str, str] = {}
        for own in ids:
            if (prefix := unique_prefix_of(own)) and (other := first.setdefault(prefix, own)) != own:
                together = f"with {' and '.join(map(str, lines[:-1]))}, " if lines[1:] else ""
                findings.error(
                    f"{together}this joins {other} and {own}, but {prefix} is a unique prefix at {places[prefix]}."
                    " Remove the entry, or retire one id with a link of `kind: replaced_by`.",
                    lines[-1],
                    code="contradicting_curation",
                    ids=[other, own],
                    other=[*map(str, lines[:-1]), str(places[prefix])],
                )
