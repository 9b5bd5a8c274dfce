"""Spell `other_fields: true` out as properties, so that keys, priorities and the cache see them like any other."""

from __future__ import annotations

from dataclasses import replace

from biotope.core.errors import Findings
from biotope.mapping.model import PropertySelector
from biotope.mapping.query import compile_slot
from biotope.mapping.selector import SelectorCompiler
from biotope.mapping.slot import Slot


def with_other_fields(slot: Slot, compiler: SelectorCompiler, findings: Findings) -> Slot:
    """The slot with a property for each scalar or list field that no selector names. `where` is no selector.

    `compiler` is used up, and its findings are not needed: the caller compiles the slot again.
    """
    content = slot.content
    selectors_only = content.model_copy(update={"where": None, "scan": content.scan.model_copy(update={"where": None})})
    compile_slot(replace(slot, content=selectors_only), compiler)
    properties = dict(content.properties)
    for name, shape in compiler.row.unused().items():
        if (shape.item or shape).kind in ("list", "struct"):
            continue
        if name in properties:
            findings.warn(
                f"other_fields leaves out the field '{name}', since this property has its name."
                f" To keep it, map it under another: `other_{name}: {name}`.",
                slot.place("properties", name),
                code="field_left_out",
                field=name,
            )
        else:
            properties[name] = PropertySelector(field=name)
    return replace(slot, content=content.model_copy(update={"properties": properties}))
