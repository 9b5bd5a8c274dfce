"""The targets of `build --target`, and how their files come together in `biocypher-out/`."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from biotope.core.errors import BiotopeError, Finding, Findings, UsageError, nearest
from biotope.core.project import Project
from biotope.export.config import CONFIG, BioCypherConfig, read_config, write_config

if TYPE_CHECKING:
    from biotope.export.job import ExportJob
    from biotope.graph.store import Store

OUTPUT = "biocypher-out"


@dataclass(frozen=True)
class Target:
    """The module of the same name in this package has `write(job)`. A variant is spelled `name:variant`."""

    variants: tuple[str, ...] = ("",)
    extra: str | None = None  # the optional package that it needs, and the extra of that name


TARGETS = {
    "csv": Target(),
    "jsonl": Target(),
    "parquet": Target(),
    "neo4j": Target(("", "csv", "parquet")),
    "ladybug": Target(extra="ladybug"),
    "kgx": Target(("", "tsv", "jsonl")),
    "rdf": Target(),
    "graphml": Target(),
    "biocypher": Target(
        ("postgresql", "sqlite", "arangodb", "neo4j", "csv", "networkx", "rdf", "owl", "biopathnet"), "biocypher"
    ),
}
NAMES = [f"{name}:{variant}".rstrip(":") for name, target in TARGETS.items() for variant in target.variants]


def check_targets(names: Sequence[str]) -> None:
    """Refuse a target that is unknown or not installed."""
    if unknown := [Finding(f"unknown target '{name}'. {nearest(name, NAMES)}") for name in names if name not in NAMES]:
        raise UsageError(unknown)
    missing = [
        Finding(f"the target '{name}' needs the package {extra}. In biotope's folder, run: pip install '.[{extra}]'")
        for name in names
        if (extra := TARGETS[name.partition(":")[0]].extra) and not find_spec(extra)
    ]
    if missing:
        raise BiotopeError(missing)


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


def export(store: Store, project: Project, names: Sequence[str], build_dir: Path) -> list[Finding]:
    """Write `config/` and `biocypher-out/` in `build_dir`, and return the warnings."""
    from biotope.export.job import ExportJob
    from biotope.export.schema import write_schema

    findings, config = Findings(), read_config(project, build_dir)
    names = _chosen(config, names, findings)
    if not config.is_own:
        write_config(build_dir, next(filter(None, map(_dbms_of, names)), "csv"))
    output = build_dir / OUTPUT
    output.mkdir(exist_ok=True)
    write_schema(store.catalog, (build_dir / CONFIG).parent, output)
    for name in names:
        module, _, variant = name.partition(":")
        with tempfile.TemporaryDirectory(dir=build_dir) as folder:
            job = ExportJob(name, variant, store, project, config, Path(folder), findings)
            import_module(f"biotope.export.{module}" + ".target" * (module == "biocypher")).write(job)
            _deliver(job, output)
    return findings.warnings


def _chosen(config: BioCypherConfig, given: Sequence[str], findings: Findings) -> list[str]:
    """The targets to write, once they and the user's settings for them are checked."""
    names = list(dict.fromkeys(given)) or [_target_of(config)]
    check_targets(names)
    if config.is_own:
        from biotope.export.config_sections import check_sections

        systems = {name: dbms for name in names if (dbms := _dbms_of(name))}
        check_sections(config, systems, findings)
        if config.dbms and config.dbms not in systems.values():
            message = f"'{config.dbms}' is not written, since --target overrides it."
            findings.warn(message, config.place("biocypher", "dbms"))
        findings.stop_on_errors()
    return names


def _dbms_of(name: str) -> str | None:
    """BioCypher's name for a target, if it has one."""
    module, _, variant = name.partition(":")
    return variant if module == "biocypher" else module if module in ("csv", "neo4j") else None


def _target_of(config: BioCypherConfig) -> str:
    known = {dbms: name for name in reversed(NAMES) if (dbms := _dbms_of(name))}
    dbms = config.dbms or "csv"
    if dbms not in known:
        raise BiotopeError(f"unknown dbms '{dbms}'. {nearest(dbms, known)}", config.place("biocypher", "dbms"))
    return known[dbms]


def _deliver(job: ExportJob, output: Path) -> None:
    """Move a target's files to the output or, if another target took one of their names, to a folder in it."""
    from biotope.export.names import folded

    files = sorted(job.folder.iterdir())
    taken = {folded(path.name) for path in output.iterdir()}
    if clash := next((path.name for path in files if folded(path.name) in taken), None):
        output /= job.target.replace(":", "-")
        output.mkdir()
        job.warn(f"another target wrote {clash}, so this one's files are in {OUTPUT}/{output.name}/.")
    for path in files:
        path.rename(output / path.name)
