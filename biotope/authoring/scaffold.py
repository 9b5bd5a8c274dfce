"""The outline of a mapping: a stub for each declared name, between a short guide and a list of the fields."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import quote

from biotope.authoring.inspect import Listing, brief, field_paths, path_name, type_text
from biotope.authoring.json_schema import schema_path, write_schema
from biotope.core.errors import BiotopeError, Place
from biotope.core.files import write_text
from biotope.core.project import Project
from biotope.core.yaml_edit import flow_text, visible
from biotope.core.yamlfile import MAX_BYTES
from biotope.mapping.intent import Intent, check_names

_GUIDE = """\
#
# Fill in the slots that this dataset has data for; the others are skipped. Then run `biotope map preview`.
#
#   An entity:                                          A relation:
#     record_set: NAME                                    record_set: NAME
#     id: {field: FIELD, transform: as_curie,             source: {entity: ENTITY, field: FIELD}
#          args: {prefix: PREFIX}}                        target: {entity: ENTITY, field: FIELD}
#     properties: {NAME: FIELD}                           properties: {NAME: FIELD}
#
# An end must give the same id as its node, so it takes the same transform.
# For one node or edge per item of a list: `scan: {explode: FIELD}`, then `$item` or `$item.MEMBER` as the field.
"""


def default_path(project: Project, manifest: Path) -> Path:
    return project.root / "mappings" / f"{manifest.stem.lstrip('.')}.mapping.yaml"


def schema_line(project: Project, out: Path) -> str:
    """A mapping's first line, which names the JSON Schema by a path from `out`, where the mapping is meant to go."""
    schema = quote(Path(os.path.relpath(schema_path(project), out.absolute().parent)).as_posix())
    return f"# yaml-language-server: $schema={schema}"


def scaffold_text(project: Project, manifest: Path, intent: Intent, listings: Sequence[Listing], out: Path) -> str:
    check_names(intent.content.required_entities, intent.content.required_relations)
    lines = [schema_line(project, out), _GUIDE, f"croissant: {flow_text(project.shown(manifest))}"]
    for section, names in (("entities", intent.entities), ("relations", intent.relations)):
        lines += ["", f"{section}:" if names else f"{section}: {{}}"]
        lines += [f"  {flow_text(name)}:\n    scan: row" for name in names]
    lines += ["", "# Record sets and their fields. `biotope map inspect` also measures nulls, uniqueness and prefixes."]
    room = MAX_BYTES // 2
    for line in (f"# {visible(line)}".rstrip() for listing in listings for line in _field_list(listing)):
        if (room := room - len(line.encode()) - 1) < 0:
            lines.append("# ... and more, which `biotope map inspect` lists.")
            break
        lines.append(line)
    return "\n".join(lines) + "\n"


def write_scaffold(project: Project, out: Path, text: str, *, force: bool) -> None:
    """Write the outline and the JSON Schema. Outside a project no lock is taken, since that would make `.biotope/`."""
    with project.lock() if project.intent_file.is_file() or project.datasets.is_dir() else nullcontext():
        if not force:
            check_free(project, out)
        write_schema(project)
        write_text(out, text)


def check_free(project: Project, out: Path) -> None:
    """Refuse to replace or hide a mapping."""
    stem = out.stem.removesuffix(".mapping")
    hidden = [out.with_name(f"{stem}.{end}") for end in ("yaml", "yml") if stem != out.stem]
    if taken := next((path for path in (out, *hidden) if path.exists()), None):
        fate = "replaces it" if taken == out else f"writes {out.name}, which hides it"
        raise BiotopeError(
            f"the file exists. --out names another, and --force {fate}.",
            Place(project.shown(taken)),
            code="file_exists",
            file=project.shown(taken),
        )


def _field_list(listing: Listing) -> Iterator[str]:
    yield ""
    yield f"record_set: {flow_text(listing.name)}  {brief(listing.record_set.description, 100)}"
    paths = list(field_paths(listing.record_set.fields))
    names = [path_name(path) if len(path) > 1 else flow_text(path[0].name) for path in paths]
    width = min(max(map(len, names), default=0), 40)
    for name, (*_, field) in zip(names, paths, strict=True):
        about = f"cannot be used: {field.unsupported}" if field.unsupported else field.description
        yield f"  {name:{width}}  {type_text(field.shape):14}  {brief(about, 100)}"
    for row in listing.samples:
        yield f"  sample: {brief(json.dumps(row, ensure_ascii=False), 300)}"
