"""`schemas/expect.yaml`: what a build must meet before it replaces the last."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, PlainValidator, RootModel, WithJsonSchema, model_validator

from biotope.core.errors import Findings, Place
from biotope.core.project import Project
from biotope.core.yamlfile import read_yaml
from biotope.mapping.model import StrictModel

Measure = Literal["nodes", "edges", "orphans", "filled", "ids_per_node", "merged", "split"]
LimitName = Literal["min", "max", "max_drop", "max_growth"]
MEASURES: tuple[Measure, ...] = get_args(Measure)
LIMITS: tuple[LimitName, ...] = get_args(LimitName)
CHANGE_LIMITS = ("max_drop", "max_growth")
CHANGE_MEASURES = ("merged", "split")
_PERCENT = r"^([0-9]+(\.[0-9]+)?|\.[0-9]+) ?%$"
# The keys that each kind of entry takes beside its own, `name` and `severity`.
_KEYS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("nodes", "edges", "orphans"), ("source", *LIMITS)),
    "filled": LIMITS,
    "ids_per_node": ("max", "max_growth"),
    **dict.fromkeys(CHANGE_MEASURES, ("max",)),
    "sql": (),
    "allow": (),
}


@dataclass(frozen=True)
class Limit:
    """A count, or a share of some whole."""

    text: str
    amount: Fraction
    is_share: bool

    def of(self, whole: int) -> Fraction:
        return self.amount * whole if self.is_share else self.amount


def _limit(given: object) -> Limit:
    text = str(given).strip()
    if match := re.match(_PERCENT, text):
        return Limit(f"{match[1]}%", Fraction(match[1]) / 100, is_share=True)
    if match := re.fullmatch(r"([0-9]+)(\.0)?", text):
        return Limit(f"{int(match[1]):,}", Fraction(match[1]), is_share=False)
    raise ValueError(f"expected a whole number such as 40000, or a share such as 2.5%, not {given!r:.60}.")


_TypedLimit = Annotated[
    Limit,
    PlainValidator(_limit),
    WithJsonSchema({"anyOf": [{"type": "integer", "minimum": 0}, {"type": "string", "pattern": _PERCENT}]}),
]


class Entry(StrictModel):
    """One expectation, or one kind of warning that `--strict` lets pass. "*" stands for each label or source."""

    nodes: str | None = Field(default=None, description="Count the nodes of this label and its subclasses.")
    edges: str | None = Field(default=None, description="Count the edges of this label.")
    orphans: str | None = Field(default=None, description="Count the edges of this label that have a missing end.")
    filled: str | None = Field(default=None, description="LABEL.PROPERTY: count the elements that have a value.")
    ids_per_node: str | None = Field(default=None, description="Count the ids of this label's largest node.")
    merged: str | None = Field(default=None, description="Count this label's nodes that were several in the baseline.")
    split: str | None = Field(
        default=None, description="Count the baseline's nodes that are now several of this label."
    )
    sql: str | None = Field(default=None, description="A query as for `biotope query`, which must give no row.")
    allow: str | None = Field(default=None, description="The code of a warning that `build --strict` lets pass.")
    source: str | None = Field(default=None, description="Count only what this source gives.")
    min: _TypedLimit | None = Field(default=None, description="A count or, for orphans and filled, a share.")
    max: _TypedLimit | None = Field(default=None, description="A count or, for orphans and filled, a share.")
    max_drop: _TypedLimit | None = Field(default=None, description="How far the count may fall from the baseline's.")
    max_growth: _TypedLimit | None = Field(default=None, description="How far it may rise.")
    name: str | None = Field(default=None, description="What messages call the entry.")
    severity: Literal["error", "warn"] = Field(default="error", description="`warn` lets the build through.")

    @model_validator(mode="after")
    def _is_one_expectation(self) -> Self:
        kinds = [kind for kind in _KEYS if getattr(self, kind) is not None]
        if len(kinds) != 1:
            found = f"this one has {' and '.join(kinds)}. Split it" if kinds else "this one has none"
            raise ValueError(f"an entry has one of {', '.join(_KEYS)}, but {found}.")
        kind, keys = kinds[0], _KEYS[kinds[0]]
        if others := [key for key in ("source", *LIMITS) if getattr(self, key) is not None and key not in keys]:
            raise ValueError(f"{others[0]} does not go with {kind}. Remove it.")
        if keys and not self.limits:
            raise ValueError(f"the entry has no limit. Give it one of {', '.join(k for k in keys if k in LIMITS)}.")
        if kind == "filled" and not all(self.subject):
            raise ValueError("name a label and a property, as in `filled: gene.name`.")
        for name, limit in self.limits.items():
            if limit.is_share and name in ("min", "max") and kind not in ("orphans", "filled"):
                instead = " For a share of the baseline, use max_drop or max_growth." * (kind not in CHANGE_MEASURES)
                raise ValueError(f"the {name} of {kind} is a count.{instead}")
            if limit.is_share and name != "max_growth" and limit.amount > 1:
                raise ValueError(f"{name} cannot be more than 100%.")
        return self

    @property
    def measure(self) -> Measure | None:
        return next((measure for measure in MEASURES if getattr(self, measure) is not None), None)

    @property
    def subject(self) -> tuple[str, str]:
        """The label that is measured and, for `filled`, the property."""
        if self.filled is None:
            return getattr(self, self.measure or "sql"), ""
        label, _, name = self.filled.partition(".")
        return label, name

    @property
    def limits(self) -> dict[LimitName, Limit]:
        return {name: limit for name in LIMITS if (limit := getattr(self, name))}

    @property
    def needs_baseline(self) -> bool:
        return self.measure in CHANGE_MEASURES or any(name in CHANGE_LIMITS for name in self.limits)


@dataclass(frozen=True)
class Expectation:
    entry: Entry
    place: Place


class ExpectFile(RootModel[list[Entry]]):
    """What a build must meet before it replaces the last."""


def read_expectations(project: Project, findings: Findings) -> list[Expectation]:
    """The entries that have no fault. The faults of the others go to `findings`."""
    path, expectations = project.expectations, []
    shown = project.shown(path)
    for other in set(project.expectation_files) - {path}:
        findings.error(
            f"the file is not read. Name it {shown}.", Place(project.shown(other)), code="unused_schema_file"
        )
    if path not in project.expectation_files:
        return []
    with findings.catching():
        document = read_yaml(project.permit(path), shown)
        if not isinstance(document.data, list | None):
            message = "expected a list of entries, such as `- {nodes: gene, min: 1}`."
            findings.error(message, document.place(), code="invalid_value")
            return []
        for number in range(len(document.data or ())):
            if entry := document.parse(Entry, findings, number):
                expectations.append(Expectation(entry, Place(shown, document.place(number).line)))
    return expectations
