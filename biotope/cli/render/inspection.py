"""How `map inspect` shows a dataset."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from biotope.authoring.inspect import Listing, brief, field_paths, is_identifier_like, path_name, percent, type_text
from biotope.authoring.profile import Profile
from biotope.cli.render.output import say, say_table
from biotope.core.errors import counted
from biotope.croissant.jsonld import local_name
from biotope.croissant.manifest import Field, Manifest

_KINDS = {"text": "string", "list": "array"}  # as biotope 0.8 calls them


def inspection_json(manifest: Manifest, listings: Sequence[Listing]) -> dict[str, Any]:
    record_sets = [
        {
            "name": listing.record_set.name,
            "id": listing.record_set.id,
            "description": listing.record_set.description or None,
            "source": listing.record_set.node.text("source") or None,
            "array_fields": [field.name for field in listing.record_set.fields if field.shape.item],
            "identifier_like_fields": [f.name for f in listing.record_set.fields if is_identifier_like(f.name)],
            "sample_rows": listing.samples,
            "sample_note": listing.note,
            "profiled_rows": listing.rows,
            "profiled_all": listing.is_whole,
            "fields": [_field_json(listing, (field,)) for field in listing.record_set.fields],
        }
        for listing in listings
    ]
    return {"name": manifest.name, "description": manifest.description or None, "record_sets": record_sets}


def _field_json(listing: Listing, path: tuple[Field, ...]) -> dict[str, Any]:
    field, profile = path[-1], listing.profile(path)
    kind = _KINDS.get(field.shape.kind, field.shape.kind)
    return {
        "name": field.name,
        "kind": "url" if kind == "string" and local_name(field.data_type) == "URL" else kind,
        "data_type": field.data_type or None,
        "repeated": bool(field.shape.item),
        "description": field.description or None,
        "is_identifier_like": is_identifier_like(field.name),
        "sub_fields": [sub.name for sub in field.sub_fields],
        "members": [_field_json(listing, (*path, sub)) for sub in field.sub_fields],
        "unsupported": field.unsupported,
        "profile": profile and {**vars(profile), "prefixes": dict(profile.prefixes)},
    }


def say_inspection(manifest: Manifest, listings: Sequence[Listing]) -> None:
    say(f"{manifest.name or manifest.path.name}: {counted(len(manifest.record_sets), 'record set')}", bold=True)
    if manifest.description:
        say(brief(manifest.description, 300))
    for listing in listings:
        size = counted(listing.rows, "row") if listing.rows is not None else ""
        say(f"\n{listing.name}{size and (f' ({size})' if listing.is_whole else f' (the first {size})')}", bold=True)
        if listing.record_set.description:
            say(brief(listing.record_set.description, 300))
        _say_fields(listing)
        for row in listing.samples:
            say(f"sample: {brief(json.dumps(row, ensure_ascii=False), 500)}")
        if listing.note:
            say(f"No samples: {listing.note}")


def _say_fields(listing: Listing) -> None:
    """Print the table of fields. Columns that would be empty are left out."""
    header = ("field", "type", "null", "distinct", "unique", "prefixes", "about")
    rows = [
        (
            path_name(path),
            type_text(path[-1].shape),
            *_profile_cells(listing.profile(path)),
            brief(f"cannot be used: {path[-1].unsupported}" if path[-1].unsupported else path[-1].description, 100),
        )
        for path in field_paths(listing.record_set.fields)
    ]
    kept = [index for index in range(len(header)) if any(row[index] not in (None, "") for row in rows)]
    if rows:
        say_table([header[index] for index in kept], [[row[index] for index in kept] for row in rows])


def _profile_cells(profile: Profile | None) -> tuple[object, ...]:
    if not profile:
        return None, None, None, None
    prefixes = ", ".join(f"{prefix} ({percent(share)})" for prefix, share in profile.prefixes)
    unique = None if profile.unique is None else "yes" if profile.unique else "no"
    return percent(profile.null_share), profile.distinct, unique, prefixes
