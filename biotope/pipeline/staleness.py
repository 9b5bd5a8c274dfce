"""Tell a reader of the graph that mappings, rules or data have changed since it was built."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Place
from biotope.core.project import Project
from biotope.pipeline.folder import BUILT_FROM, DATA_READ
from biotope.pipeline.inputs import DataInputs, edited, fingerprints
from biotope.pipeline.options import Options
from biotope.pipeline.own_files import CHECKED_WHOLE, Record, record_of


def write_built_from(build_dir: Path, settings: dict[str, str]) -> None:
    (build_dir / BUILT_FROM).write_text(json.dumps(shaping_the_graph(settings), indent=1), "utf-8")


def write_data_read(project: Project, build_dir: Path, data: DataInputs) -> None:
    """Record each manifest and data file. One that was edited during the build gets a record that nothing matches."""
    paths = [path for path in _paths(project, data) if path.is_file()]
    unsure = set(edited(project, paths))
    files = {project.shown(path): (-1, 0, 0) if path in unsure else record_of(path) for path in paths}
    (build_dir / DATA_READ).write_text(json.dumps({"data": asdict(data), "files": files}), "utf-8")


def staleness(project: Project, build_dir: Path) -> list[Finding]:
    """A warning if an input changed since the graph was built. What a build did not record gives none."""
    changed = []
    for name, compare in ((BUILT_FROM, _changed_settings), (DATA_READ, _changed_data)):
        with suppress(OSError, ValueError, TypeError, LookupError, RecursionError):
            changed += compare(project, build_dir / name) if (build_dir / name).is_file() else []
    if not changed:
        return []
    named = ", ".join(changed[:3]) + (f" and {len(changed) - 3} more" if len(changed) > 3 else "")
    message = f"the graph was built before {named} changed. Run `biotope build`."
    return [Finding(message, Place(), "warning", code="stale_graph", facts={"files": changed})]


def shaping_the_graph(settings: dict[str, str]) -> dict[str, str]:
    """Without the project's description, the targets' settings, and notes that lie among the rules."""
    others = ("project.yaml", ".biotope/project.yaml", "schemas/targets.yaml")
    rules = (".yaml", ".yml", ".properties", ".xml")
    return {name: each for name, each in settings.items() if name.lower().endswith(rules) and name not in others}


def _changed_settings(project: Project, path: Path) -> list[str]:
    before = dict(json.loads(path.read_bytes()))
    now = shaping_the_graph(fingerprints(project, Options().settings_files(project)))
    return [str(name) for name in now | before if now.get(name) != before.get(name)]


def _changed_data(project: Project, path: Path) -> list[str]:
    content = json.loads(path.read_bytes())
    before = dict(content["files"])
    new = [project.shown(each) for each in _paths(project, DataInputs(**content["data"])) if each.is_file()]
    changed = [name for name, record in before.items() if not _is_unchanged(project, project.root / name, record)]
    return changed + [name for name in new if name not in before]


def _paths(project: Project, data: DataInputs) -> list[Path]:
    try:
        return data.paths(project)
    except (BiotopeError, OSError):
        return []  # a file is gone or outside the project; those that were recorded are still compared


def _is_unchanged(project: Project, path: Path, record: Record) -> bool:
    """A small file with another time is compared by content, so that a copied project is unchanged."""
    size, time, checksum = record
    if not path.is_file() or path.stat().st_size != size:
        return False
    is_checked = size <= CHECKED_WHOLE and path.resolve().is_relative_to(project.root)
    return path.stat().st_mtime_ns == time or (is_checked and record_of(path)[2] == checksum)
