"""Write a build's targets, and bring their files together in `biocypher-out/`."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from biotope.core.errors import BiotopeError, Finding, Findings, nearest
from biotope.core.project import Project
from biotope.export.config import CONFIG, BioCypherConfig, read_config, write_config
from biotope.export.kept_files import KeptFiles
from biotope.export.registry import BUILT_IN, by_full_name, find_targets

if TYPE_CHECKING:
    from biotope.export.job import ExportJob
    from biotope.graph.store import Store

OUTPUT = "biocypher-out"


def check_targets(names: Sequence[str]) -> None:
    """Refuse a target that is unknown, broken or not installed."""
    find_targets(names)


def check_settings(project: Project) -> None:
    """Refuse a wrong `schemas/targets.yaml`."""
    from biotope.export.settings import read_settings

    read_settings(project)


def default_target(project: Project, build_dir: Path) -> str:
    """The target of a build that names none: the `dbms` of the user's own BioCypher configuration, or csv."""
    return _target_of(read_config(project, build_dir))


def check_config(project: Project, names: Sequence[str], build_dir: Path) -> None:
    """Refuse a wrong `biocypher_config.yaml`, before any row is read."""
    _chosen(read_config(project, build_dir), names, Findings())


def export(
    store: Store, project: Project, names: Sequence[str], build_dir: Path, kept: KeptFiles | None = None
) -> list[Finding]:
    """Write `config/` and `biocypher-out/` in `build_dir`, and return the warnings."""
    from biotope.export.job import ExportJob
    from biotope.export.schema import write_schema

    findings, config, kept = Findings(), read_config(project, build_dir), kept or KeptFiles()
    names = _chosen(config, names, findings)
    if not config.is_own:
        write_config(build_dir, next(filter(None, map(_dbms_of, names)), "csv"))
    output = build_dir / OUTPUT
    output.mkdir(exist_ok=True)
    write_schema(store.catalog, (build_dir / CONFIG).parent, output, kept)
    for name, target in find_targets(names).items():
        with tempfile.TemporaryDirectory(dir=build_dir) as folder:
            job = ExportJob(name, name.partition(":")[2], store, project, config, Path(folder), findings, kept)
            with store.engine.scope(), store.engine.about(f"--target {name}"):
                target.write(job)
            _deliver(job, output)
    return findings.warnings


def _chosen(config: BioCypherConfig, given: Sequence[str], findings: Findings) -> list[str]:
    """Check the targets and the user's settings for them, and return their names: those given, or the default."""
    names = list(dict.fromkeys(given)) or [_target_of(config)]
    check_targets(names)
    if config.is_own:
        from biotope.export.config_sections import check_sections

        systems = {name: dbms for name in names if (dbms := _dbms_of(name))}
        check_sections(config, systems, findings)
        if config.dbms and config.dbms not in systems.values():
            message = f"'{config.dbms}' is not written, since --target overrides it."
            findings.warn(message, config.place("biocypher", "dbms"), code="setting_ignored", key="dbms")
        findings.stop_on_errors()
    return names


def _dbms_of(name: str) -> str | None:
    """BioCypher's name for a target, if it has one."""
    base, _, variant = name.partition(":")
    return variant if base == "biocypher" else base if base in ("csv", "neo4j") else None


def _target_of(config: BioCypherConfig) -> str:
    known = {dbms: name for name in reversed(by_full_name(BUILT_IN)) if (dbms := _dbms_of(name))}
    dbms = config.dbms or "csv"
    if dbms not in known:
        message, place = f"unknown dbms '{dbms}'. {nearest(dbms, known)}", config.place("biocypher", "dbms")
        raise BiotopeError(message, place, code="unknown_target", target=dbms, known=list(known))
    return known[dbms]


def _deliver(job: ExportJob, output: Path) -> None:
    """Move a target's files to the output or, if another target took one of their names, to a folder in it."""
    from biotope.export.names import folded

    files = sorted(job.folder.iterdir())
    taken = {folded(path.name) for path in output.iterdir()}
    if clash := next((path.name for path in files if folded(path.name) in taken), None):
        output /= job.target.replace(":", "-")
        output.mkdir()
        message = f"another target wrote {clash}, so this one's files are in {OUTPUT}/{output.name}/."
        job.warn(message, code="target_files_moved", file=clash, folder=f"{OUTPUT}/{output.name}")
    for path in files:
        path.rename(output / path.name)
