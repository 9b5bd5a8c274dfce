"""The build folder: the names in it, the checks on it, and its two small files."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from biotope.core.errors import BiotopeError, Finding
from biotope.core.project import HIDDEN, Project
from biotope.export.config import CONFIG
from biotope.export.targets import OUTPUT
from biotope.graph.graph import GRAPH, PREVIOUS
from biotope.model.catalog import CATALOG, Catalog, NewerFormatError

REPORTS, SCRIPT = "reports", "create_knowledge_graph.py"
CACHE, BUILT_FROM, OWN_FILES = "cache.json", "built_from.json", "own_files.json"
DATA_READ = "data_read.json"
CONFIG_DIR = Path(CONFIG).parent.name
SCHEMA_CONFIG = f"{CONFIG_DIR}/schema_config.yaml"
_OUTPUTS = (GRAPH, PREVIOUS, REPORTS, OUTPUT, CACHE, BUILT_FROM, DATA_READ, SCRIPT)
_READ = (GRAPH, f"{GRAPH}/{CATALOG}", REPORTS, OUTPUT, CACHE, CONFIG_DIR, CONFIG)  # what a build takes from the last
_POINTER = re.compile(rf" See ({REPORTS}/\w+\.csv)\.$")
_SCRIPT = '''\
"""`biotope build` has written the graph already. This runs it again, for pipelines made for biotope 0.8."""

import os
import sys

here = os.path.dirname(os.path.realpath(__file__))
sys.path[:] = [folder for folder in sys.path if folder != here]  # other files in this folder are not code to run

import biotope

os.chdir(os.path.join(here, {root!r}))
try:
    with biotope.build(".", out=here, {arguments}) as graph:
        print(*graph.warnings, "The graph is in " + os.path.join(here, {output!r}), sep="\\n")
except biotope.BiotopeError as error:
    sys.exit(str(error))
'''


def beside(build_dir: Path, role: Literal["new", "old", "lock", "rejected"]) -> Path:
    """`.build.new` is the draft, `.build.old` the folder that is being replaced, and `.build.lock` the lock.

    `.build.rejected` is the last draft that failed its expectations. It stays until the next build is judged.
    """
    return build_dir.with_name(f".{build_dir.name}.{role}")


def check_folder(project: Project, build_dir: Path) -> None:
    """Refuse a folder that cannot be swapped with a draft, or that holds something else under a build's names."""

    def unusable(message: str) -> BiotopeError:
        return BiotopeError(message, code="unusable_build_dir", build_dir=str(build_dir))

    if project.root.is_relative_to(build_dir):
        raise unusable(f"{build_dir} holds the project, so it cannot be the build folder. Choose another --out.")
    if build_dir.is_file() or build_dir.is_mount():
        what = "a file" if build_dir.is_file() else "a mount point"
        raise unusable(f"{build_dir} is {what}, which a build cannot replace. Choose another --out.")
    if build_dir == project.root / HIDDEN or build_dir.is_relative_to(project.root / HIDDEN / "tmp"):
        raise unusable(f"{build_dir} is biotope's own, so it cannot be the build folder. Choose another --out.")
    for last in (build_dir, beside(build_dir, "old")):
        for path in (last / name for name in _READ):
            if path.is_symlink():
                project.permit(path)
    if (build_dir / CONFIG_DIR).is_file():
        raise unusable(f"{build_dir / CONFIG_DIR} is a file, where a build has a folder. Move it away.")
    is_a_build = any((build_dir / mark).is_file() for mark in (OWN_FILES, SCRIPT, CONFIG, f"{GRAPH}/{CATALOG}"))
    if not is_a_build and (taken := [name for name in (*_OUTPUTS, SCHEMA_CONFIG) if (build_dir / name).exists()]):
        raise unusable(f"{build_dir} is no earlier build, and its {taken[0]} would be replaced. Choose another --out.")


def refuse_newer(build_dir: Path) -> None:
    """A graph that is missing or damaged is built again; one that a later release stored is kept."""
    try:
        if (build_dir / GRAPH / CATALOG).is_file():
            Catalog.read(build_dir / GRAPH)
    except NewerFormatError:
        raise
    except BiotopeError:
        return


def pointing_to(build_dir: str | None, findings: Iterable[Finding]) -> list[Finding]:
    """The findings, with the whole path of each report that they name; or with none, where no report is written."""

    def pointer(match: re.Match[str]) -> str:
        return f" See {build_dir}/{match[1]}." if build_dir else ""

    return [replace(finding, message=_POINTER.sub(pointer, finding.message)) for finding in findings]


def write_metrics(draft: Path, catalog: Catalog) -> None:
    (draft / OUTPUT / "build_metrics.json").write_text(json.dumps(catalog.metrics, indent=2) + "\n", "utf-8")


def write_script(project: Project, build_dir: Path, draft: Path, arguments: Mapping[str, object]) -> None:
    listed = ", ".join(f"{name}={value!r}" for name, value in arguments.items() if value)
    root = Path(os.path.relpath(project.root, build_dir)).as_posix()
    (draft / SCRIPT).write_text(_SCRIPT.format(root=root, arguments=listed, output=OUTPUT), "utf-8")
