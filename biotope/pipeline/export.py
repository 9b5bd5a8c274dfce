"""`biotope export`: write targets from a stored graph alone, into a folder that may hold other files."""

from __future__ import annotations

import filecmp
import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from biotope.core.errors import BiotopeError, Finding, Findings, Place
from biotope.core.files import is_folder, write_text
from biotope.core.project import Project
from biotope.engine.base import Settings
from biotope.engine.duckdb import DuckDB
from biotope.export.config import CONFIG, read_config
from biotope.export.subgraph import Cut, cut_graph
from biotope.export.targets import OUTPUT, check_targets, export
from biotope.graph.graph import GRAPH, PREVIOUS
from biotope.graph.reader import GraphReader
from biotope.graph.store import Store
from biotope.model.catalog import Catalog
from biotope.pipeline.own_files import Record, is_unedited, record_of, walk

EXPORTED = ".biotope-export.json"  # for each list of targets, the files that it last wrote in this folder
_Written = dict[str, dict[str, Record]]


@dataclass(frozen=True)
class Exported:
    catalog: Catalog  # of what was written
    files: list[str]
    warnings: list[Finding]


def export_graph(folder: Path, targets: Sequence[str], out: Path, cut: Cut, settings: Settings) -> Exported:
    """Write the targets of the graph in `folder`, or of the part of it that `cut` keeps."""
    check_targets(targets)
    reader, findings, build_dir, out = GraphReader(folder), Findings(), folder.parent, out.resolve()
    if out == build_dir or any(
        out.is_relative_to(own) for own in (folder, *(build_dir / n for n in (GRAPH, PREVIOUS, OUTPUT)))
    ):
        raise BiotopeError(
            f"{out} belongs to the build. Choose another --out.", code="unusable_build_dir", build_dir=str(out)
        )
    nearest_folder = next(filter(Path.is_dir, (out, *out.parents)))  # on the disk of `out`, so that files are renamed
    with tempfile.TemporaryDirectory(prefix=".biotope-", dir=nearest_folder) as name:
        draft = Path(name)
        with DuckDB(draft, settings) as engine, reader.unchanged():
            store = cut_graph(Store(engine, folder, reader.catalog), cut, draft / GRAPH, findings)
            if read_config(Project(build_dir), build_dir).is_own:
                (draft / CONFIG).parent.mkdir()
                shutil.copyfile(build_dir / CONFIG, draft / CONFIG)
            findings.extend(export(store, Project(folder), targets, draft))  # the graph holds its own `schemas/`
        files = _deliver(draft / OUTPUT, out, " ".join(sorted(targets)))
    return Exported(store.catalog, files, findings.warnings)


def _deliver(draft: Path, out: Path, targets: str) -> list[str]:
    """Move the files in. Only files that an export wrote, and nobody edited since, are replaced or removed."""
    new = {name: record_of(draft / name) for name, _ in walk(draft) if not is_folder(draft / name)}
    written = _written(out)
    own = {name for files in written.values() for name in files}
    folders = {str(parent) for name in new for parent in Path(name).parents[:-1]}
    taken = [name for name in new if name not in own and os.path.lexists(out / name)]
    taken = [
        name for name in taken if not ((out / name).is_file() and filecmp.cmp(out / name, draft / name, shallow=False))
    ]
    taken += [name for name in folders if os.path.lexists(out / name) and not is_folder(out / name)]
    if taken:
        message = (
            "the export writes this name, and the file is not from an earlier one. Move it, or choose another --out."
        )
        raise BiotopeError(
            Finding(message, Place(str(out / name)), code="file_exists", facts={"file": name}) for name in taken
        )
    stale = written.pop(targets, {}).keys() - new.keys() - {name for files in written.values() for name in files}
    for name in new:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)
    for name in stale:
        (out / name).unlink()
    write_text(out / EXPORTED, json.dumps(written | {targets: new}))
    return list(new)


def _written(out: Path) -> _Written:
    """The files of earlier exports that are still as those left them."""
    try:
        written = TypeAdapter(_Written).validate_json(
            (out / EXPORTED).read_bytes() if (out / EXPORTED).is_file() else b"{}"
        )
    except ValueError:
        return {}

    def is_own(name: str, record: Record) -> bool:
        path = out / name
        return path.resolve() == path and path.is_relative_to(out) and path.is_file() and is_unedited(path, record)

    return {
        key: {name: record for name, record in files.items() if is_own(name, record)} for key, files in written.items()
    }
