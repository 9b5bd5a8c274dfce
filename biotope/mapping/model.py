"""The grammar of a mapping file. Shorthands are expanded here, once; the descriptions go into the JSON Schema."""

from __future__ import annotations

from collections import Counter
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, TypeAdapter, model_validator

NAME = r"^[a-z][a-z0-9_]{0,99}$"
DEFAULT_AXIS = "item"
_NAMED: dict[str, Any] = {"propertyNames": {"pattern": NAME}}


class StrictModel(BaseModel):
    """A part of a user's YAML file. An unknown key is an error, and a key without a value counts as absent."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, given: Any) -> Any:
        if isinstance(given, dict):
            sql = next((key for key in ("expr", "where") if isinstance(given.get(key), str)), None)
            if sql and given[sql].count("(") > given[sql].count(")") and None in given.values():
                raise ValueError(f'inside {{ }}, YAML cuts the SQL at its first comma. Quote it: {sql}: "...".')
            return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}
        return {} if given is None else given


class Args(StrictModel):
    """The arguments of a transform."""

    model_config = ConfigDict(extra="allow")  # 0.8 ignored other keys, so they only get a warning

    prefix: str | None = Field(default=None, description="as_curie (required) and hash_id: what goes before the value.")
    separator: str = Field(default=":", description="as_curie: what goes between the prefix and the value.")
    fields: list[str] = Field(default=[], description="hash_id (required): the fields to hash, in order.")
    length: int = Field(default=16, ge=1, description="hash_id: how many hex digits to keep.")


class Selector(StrictModel):
    """Picks one value from a row, with one of field, use, value and expr."""

    field: str | None = Field(
        default=None, description="A field, a struct's member (a.b), or an exploded item ($item, $axis.member)."
    )
    use: str | None = Field(default=None, description="The name of a selector under ids.")
    value: Any = Field(default=None, description="A constant.")
    expr: str | None = Field(default=None, description="A DuckDB SQL expression over the row's fields and $item.")
    lookup: str | None = Field(default=None, description="The name of a lookup, which replaces the value.")
    transform: Literal["passthrough", "as_curie", "hash_id"] = Field(
        default="passthrough", description="What to make of the value."
    )
    args: Args = Field(default_factory=Args)

    @model_validator(mode="before")
    @classmethod
    def _arguments_are_under_args(cls, given: Any) -> Any:
        if isinstance(given, dict) and (loose := next((key for key in Args.model_fields if key in given), None)):
            raise ValueError(f"'{loose}' is an argument of a transform. Write `args: {{{loose}: ...}}`.")
        return given


class ListSelector(Selector):
    """Picks a value, or a list of them."""

    split: str | None = Field(default=None, min_length=1, description="Splits text into a list at this delimiter.")


class PropertySelector(ListSelector):
    """Picks a property's value."""

    entity: str | None = Field(
        default=None,
        description="Makes this a reference to a node of that entity, written as the edge <entity>_<property>.",
    )
    merge: Literal["collect", "count", "sum", "min", "max"] | None = Field(
        default=None,
        description="Combines all values, in place of one winner. collect keeps the distinct ones as a sorted list.",
    )


class Endpoint(Selector):
    """Picks the id at one end of an edge."""

    entity: str | None = Field(default=None, description="The entity that this end must be a node of.")

    @model_validator(mode="before")
    @classmethod
    def _has_no_shorthand(cls, given: Any) -> Any:
        if isinstance(given, str):
            raise ValueError(f"an end also names its entity. Write `{{entity: ENTITY, field: {given:.60}}}`.")
        return given


def _field_shorthand(given: Any) -> Any:
    return {"field": given} if isinstance(given, str | int) and not isinstance(given, bool) else given


Picked = Annotated[Selector, BeforeValidator(_field_shorthand, json_schema_input_type=str | Selector)]
PickedList = Annotated[ListSelector, BeforeValidator(_field_shorthand, json_schema_input_type=str | ListSelector)]
PickedProperty = Annotated[
    PropertySelector, BeforeValidator(_field_shorthand, json_schema_input_type=str | PropertySelector)
]


def _one_or_list(kind: Any) -> PlainValidator:
    """Reads one entry, or a list of them. A plain union would report each fault twice, under keys that no file has."""
    adapter = cache(lambda is_list: TypeAdapter(list[kind] if is_list else kind))
    return PlainValidator(
        lambda given: adapter(isinstance(given, list)).validate_python(given), json_schema_input_type=kind | list[kind]
    )


class ScanSpec(StrictModel):
    """One claim for each row, or for each item of the exploded fields."""

    kind: Literal["row", "explode"] | None = None
    explode: Annotated[
        dict[str, PickedList],
        BeforeValidator(
            lambda given: {DEFAULT_AXIS: given} if isinstance(given, str) else given,
            json_schema_input_type=str | dict[str, PickedList],
        ),
    ] = Field(
        default={}, description="A list field, whose items are $item; or {axis: selector, ...} for the cross product."
    )
    split: str | None = Field(
        default=None,
        min_length=1,
        description="Explodes text at this delimiter. Items are trimmed, and empty ones dropped.",
    )
    where: str | None = Field(default=None, description="A DuckDB SQL condition on the exploded items.")


def _scan_shorthand(given: Any) -> Any:
    if isinstance(given, str) and given != "row":
        raise ValueError(f"expected 'row' or {{explode: FIELD}}, not '{given}'.")
    return {} if given == "row" else given


def _properties_shorthand(given: Any) -> Any:
    """`[a, b]` is short for `{a: a, b: b}`."""
    if not isinstance(given, list):
        return given
    if any(isinstance(name, bool) or not isinstance(name, str | int) for name in given):
        raise ValueError("a list holds only names of fields. For more, write `{NAME: SELECTOR, ...}`.")
    names = Counter(map(str, given))
    if twice := next((name for name, count in names.items() if count > 1), None):
        raise ValueError(f"'{twice}' is listed twice. Remove one.")
    return {name: name for name in names}


class SlotSpec(StrictModel):
    """The keys that every kind of slot has. A kind adds its own, and lists its selectors of ids in `required`."""

    record_set: str | None = Field(default=None, description="The record set to read, by name or @id.")
    scan: Annotated[
        ScanSpec, BeforeValidator(_scan_shorthand, json_schema_input_type=Literal["row"] | ScanSpec | None)
    ] = Field(default_factory=ScanSpec)
    where: str | None = Field(
        default=None, description="A DuckDB SQL condition on the row, applied before any explode."
    )
    properties: Annotated[
        dict[str, PickedProperty],
        BeforeValidator(_properties_shorthand, json_schema_input_type=dict[str, PickedProperty] | list[str]),
    ] = Field(default={}, description="A selector for each name, or a list of fields.")
    label: Picked | None = Field(
        default=None, description="Takes each element's label from its row. The slot's name is their parent."
    )
    other_fields: bool = Field(
        default=False, description="Make a property of every scalar or list field that no selector of the slot names."
    )
    schema_term: str | None = Field(
        default=None, description="The name in BioCypher's schema. Default: the slot's name with spaces."
    )
    nmap: str | None = Field(default=None, description="A name map, applied to the rows first.")
    dupmap: str | None = Field(default=None, description="A duplicate map, applied to the rows after the name map.")

    @property
    def required(self) -> dict[str, object]:
        """The keys that a bound slot must have, with their values."""
        return {"record_set": self.record_set}

    @property
    def is_bound(self) -> bool:
        return all(self.required.values())

    @property
    def is_stub(self) -> bool:
        """Whether the slot is still as `map scaffold` wrote it."""
        filled = (self.where, self.label, self.properties, self.other_fields, self.scan.explode)
        return not any((*self.required.values(), *filled))


class EntitySpec(SlotSpec):
    """Makes nodes."""

    id: Picked | None = None
    namespace: str | None = Field(
        default=None, description="BioCypher's preferred_id. Default: the id's as_curie prefix."
    )

    @property
    def required(self) -> dict[str, object]:
        return {"record_set": self.record_set, "id": self.id}


class RelationSpec(SlotSpec):
    """Makes edges."""

    source: Endpoint | None = None
    target: Endpoint | None = None
    key: list[str] | None = Field(
        default=None, description="The properties that tell two edges apart; the others merge. Default: all."
    )
    symmetric: bool = Field(default=False, description="A-B and B-A are one edge, with the smaller id first.")
    deferred: bool = Field(default=False, description="Skip this relation for now, and count it.")

    @property
    def required(self) -> dict[str, object]:
        return {"record_set": self.record_set, "source": self.source, "target": self.target}

    @property
    def ends(self) -> tuple[str, str] | None:
        if self.source and self.source.entity and self.target and self.target.entity:
            return self.source.entity, self.target.entity
        return None


class LinkSpec(SlotSpec):
    """Says that two ids name one thing, or that they do not. It makes no node."""

    entity: str | None = Field(default=None, description="The entity that both ids name.")
    a: Picked | None = Field(default=None, description="One id; with replaced_by, the retired one.")
    b: Picked | None = Field(default=None, description="The other id; with replaced_by, the successor.")
    kind: Literal["same", "different", "replaced_by"] = Field(
        default="same", description="same joins the ids, different keeps them apart, and replaced_by retires a."
    )
    sssom: bool = Field(default=False, description="Take a, b and kind from the exact matches of an SSSOM table.")

    @property
    def required(self) -> dict[str, object]:
        a, b = (Selector(field="subject_id"), Selector(field="object_id")) if self.sssom else (self.a, self.b)
        return {"entity": self.entity, "record_set": self.record_set, "a": a, "b": b}


class LookupSpec(StrictModel):
    """Replaces values: by the `value` of the rows that have them as a `key`, or by the pairs under `values`."""

    croissant: str | None = Field(default=None, description="The manifest of the record set. Default: the mapping's.")
    record_set: str | None = Field(default=None, description="The record set to look in, by name or @id.")
    where: str | None = Field(default=None, description="A DuckDB SQL condition on its rows.")
    key: Annotated[ListSelector | list[ListSelector], _one_or_list(PickedList)] | None = Field(
        default=None, description="What a value must equal. Of several keys, the first with a hit decides."
    )
    value: PickedList | None = Field(default=None, description="What replaces the value.")
    values: dict[str, Any] | None = Field(default=None, description="Pairs of old and new, in place of a record set.")
    missing: Literal["drop", "keep", "fail"] = Field(default="drop", description="What becomes of a value with no hit.")
    ambiguous: Literal["drop", "all", "fail"] = Field(
        default="drop", description="What becomes of a value whose hits disagree."
    )


class MappingFile(StrictModel):
    """Says which nodes and edges one dataset's records stand for."""

    croissant: str | None = Field(
        default=None, description="The dataset's manifest, from the project's root (required)."
    )
    source: str | None = Field(
        default=None, description="This source's name in keys and priorities. Default: the file's stem."
    )
    ids: dict[str, Picked] = Field(default={}, json_schema_extra=_NAMED, description="Named selectors, for use.")
    lookups: dict[str, LookupSpec] = Field(default={}, json_schema_extra=_NAMED, description="For lookup.")
    entities: dict[str, Annotated[EntitySpec | list[EntitySpec], _one_or_list(EntitySpec)]] = Field(
        default={}, json_schema_extra=_NAMED
    )
    relations: dict[str, Annotated[RelationSpec | list[RelationSpec], _one_or_list(RelationSpec)]] = Field(
        default={}, json_schema_extra=_NAMED
    )
    links: dict[str, Annotated[LinkSpec | list[LinkSpec], _one_or_list(LinkSpec)]] = Field(
        default={}, json_schema_extra=_NAMED
    )
