"""Find the faults of slots and selectors that show without a manifest: keys that are missing or do not go together."""

from __future__ import annotations

import re
from contextlib import suppress

from biotope.core.errors import BiotopeError, Findings, Place, nearest
from biotope.mapping.links import check_link
from biotope.mapping.model import Args, LinkSpec, PropertySelector, RelationSpec, Selector
from biotope.mapping.read import KeyPath, Mapping
from biotope.mapping.selector import chain_of, followed
from biotope.mapping.slot import Slot

_PICKS = ("field", "use", "value", "expr")


def check_slot(slot: Slot, findings: Findings) -> None:
    mapping, content = slot.mapping, slot.content
    absent = {key: slot.place(key) for key, part in content.required.items() if not part}
    if missing := [key for key, at in absent.items() if not (mapping.is_damaged(at) or mapping.is_misspelt(at))]:
        other = "defer it with `deferred: true`" if isinstance(content, RelationSpec) else "leave it empty"
        findings.error(
            f"the slot is half bound: it lacks {' and '.join(missing)}. Complete it, or {other}.",
            slot.place(),
            code="incomplete_slot",
            missing=missing,
        )
    if isinstance(content, LinkSpec):
        check_link(slot, content, findings)
    for keys, selector in slot.selectors.items():
        check_selector(mapping, selector, (*slot.keys, *keys), findings)
    for name, selector in slot.id_selectors.items():
        if getattr(selector, "entity", "") is None and not mapping.is_damaged(slot.place(name)):
            findings.error(
                "the end names no entity. Add `entity: NAME`.", slot.place(name), code="missing_key", key="entity"
            )
    for name, selector in content.properties.items():
        _check_property(slot, name, selector, findings)


def _check_property(slot: Slot, name: str, selector: PropertySelector, findings: Findings) -> None:
    place = slot.place("properties", name)
    if not name.strip() or "\0" in name:
        findings.error("a property needs a name.", place, code="invalid_name", name=name)
    elif selector.entity and isinstance(slot.content, RelationSpec):
        findings.error(
            "only an entity can have a reference. Remove `entity`.", place, code="invalid_reference", property=name
        )
    elif selector.entity and (selector.merge or selector.split or _takes_all_hits(slot.mapping, selector)):
        findings.error(
            "a reference points at one node. For several, write a relation with an explode.",
            place,
            code="invalid_reference",
            property=name,
        )
    elif selector.entity and not re.fullmatch(r"\w{1,100}", name, re.ASCII):
        findings.error(
            "a reference's name becomes an edge label: use letters, digits and underscores.",
            place,
            code="invalid_name",
            name=name,
        )


def _takes_all_hits(mapping: Mapping, selector: Selector) -> bool:
    with suppress(BiotopeError):  # a faulty `use` is reported with its selector
        lookups = (mapping.content.lookups.get(each.lookup or "") for each, _ in chain_of(mapping, selector, ()))
        return any(lookup and lookup.ambiguous == "all" for lookup in lookups)
    return False


def check_selector(mapping: Mapping, selector: Selector, keys: KeyPath, findings: Findings) -> None:
    place = mapping.place(*keys)
    picks = [pick for pick in _PICKS if getattr(selector, pick) is not None]
    for name in selector.args.model_extra or {}:
        findings.warn(
            f"unknown argument, ignored. {nearest(name, Args.model_fields)}",
            mapping.place(*keys, "args", name),
            code="ignored_key",
            key=name,
        )
    if mapping.is_damaged(place):
        return
    if selector.lookup is not None:
        _check_lookup(mapping, selector, keys, findings)
    if len(picks) > 1:
        findings.error(
            f"give one of field, use, value and expr, not {' and '.join(picks)}.",
            place,
            code="invalid_selector",
            given=picks,
        )
    elif picks in (["use"], ["value"]) and not selector.lookup:
        if selector.transform != "passthrough":
            findings.warn(
                f"the transform is ignored beside '{picks[0]}', as in biotope 0.8. Remove it.",
                place,
                code="ignored_key",
                key="transform",
            )
    elif picks or selector.transform == "hash_id":
        _check_transform(selector, place, findings)
    else:
        findings.error(
            "the selector picks nothing. Give it a field, use, value or expr.", place, code="invalid_selector", given=[]
        )
    with findings.catching():
        followed(mapping, selector, keys)


def _check_lookup(mapping: Mapping, selector: Selector, keys: KeyPath, findings: Findings) -> None:
    name, known, place = str(selector.lookup), mapping.content.lookups, mapping.place(*keys, "lookup")
    if name not in known and not {"lookups", f"lookups.{name}"} & set(mapping.unreadable):
        findings.error(
            f"no lookup '{name}' under lookups. {nearest(name, known)}",
            place,
            code="unknown_lookup",
            lookup=name,
            known=list(known),
        )
    if len(selector.args.fields) > 1 and all(getattr(selector, pick) is None for pick in _PICKS):
        findings.error(
            "the hash has several fields. Name the one to look up with `field`.", place, code="missing_key", key="field"
        )


def _check_transform(selector: Selector, place: Place, findings: Findings) -> None:
    prefix, separator = selector.args.prefix, selector.args.separator
    match selector.transform:
        case "hash_id" if not (selector.args.fields or selector.lookup) and selector.expr is None:
            findings.error(
                "hash_id needs `args: {fields: [...]}`, or an expr.", place, code="missing_key", key="fields"
            )
        case "as_curie" if not prefix:
            findings.error("as_curie needs `args: {prefix: ...}`.", place, code="missing_key", key="prefix")
        case "as_curie" if prefix and separator and prefix.endswith(separator):
            findings.warn(
                f"as_curie adds '{separator}' itself, so these ids begin '{prefix}{separator}'."
                f" Write `prefix: {prefix.removesuffix(separator)}`.",
                place,
                code="doubled_separator",
                prefix=prefix,
                separator=separator,
            )
        case "passthrough" if prefix:
            findings.warn(
                "the prefix is ignored without `transform: as_curie`.", place, code="ignored_key", key="prefix"
            )
