"""Find a target by its name: among the built-in ones, or those that installed packages add."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from biotope.core.errors import BiotopeError, Finding, Findings, UsageError, nearest
from biotope.export.target import Target

if TYPE_CHECKING:
    from biotope.export.job import ExportJob


@dataclass(frozen=True)
class BuiltInTarget(Target):
    """A target of this package. Its module loads only when it is written, so a build with nothing to do stays quick."""

    module: str
    variants: Sequence[str] = ("",)
    extra: str | None = None  # the optional package that it needs, and biotope's extra of that name

    def write(self, job: ExportJob) -> None:
        import_module(self.module).write(job)


class _PluginTarget(Target):
    """A plug-in's target, whose exceptions become errors that name its package."""

    def __init__(self, target: Target, package: str) -> None:
        self._target, self._package, self.variants = target, package, target.variants

    def write(self, job: ExportJob) -> None:
        from biotope.core.plugins import plugin_failure

        try:
            self._target.write(job)
        except (BiotopeError, MemoryError):
            raise
        except Exception as error:
            raise BiotopeError([plugin_failure(job.target, self._package, "failed", error)]) from error


BUILT_IN = {
    "csv": BuiltInTarget("biotope.export.csv"),
    "jsonl": BuiltInTarget("biotope.export.jsonl"),
    "parquet": BuiltInTarget("biotope.export.parquet"),
    "neo4j": BuiltInTarget("biotope.export.neo4j.files", ("", "csv", "parquet")),
    "ladybug": BuiltInTarget("biotope.export.ladybug", extra="ladybug"),
    "kgx": BuiltInTarget("biotope.export.kgx", ("", "tsv", "jsonl")),
    "rdf": BuiltInTarget("biotope.export.rdf"),
    "sssom": BuiltInTarget("biotope.export.sssom"),
    "graphml": BuiltInTarget("biotope.export.graphml"),
    "biocypher": BuiltInTarget(
        "biotope.export.biocypher.target",
        ("postgresql", "sqlite", "arangodb", "neo4j", "csv", "networkx", "rdf", "owl", "biopathnet"),
        extra="biocypher",
    ),
}


def by_full_name(targets: Mapping[str, Target]) -> dict[str, Target]:
    """The targets under each name that `--target` takes: `kgx`, `kgx:tsv` and `kgx:jsonl`."""
    return {f"{name}:{variant}".rstrip(":"): target for name, target in targets.items() for variant in target.variants}


def find_targets(names: Sequence[str]) -> dict[str, Target]:
    """The target of each name. One that is unknown, broken or not installed is refused.

    Plug-ins are imported only if a name is not built in.
    """
    known = by_full_name(BUILT_IN)
    if not set(names) <= set(known):
        known |= by_full_name(_plugin_targets(names))
    findings = Findings()
    for name in names:
        if name not in known:
            message = f"unknown target '{name}'. {nearest(name, known)}"
            findings.error(message, code="unknown_target", target=name, known=list(known))
    if findings.errors:
        raise UsageError(findings)
    for name in names:
        target = known[name]
        if isinstance(target, BuiltInTarget) and (extra := target.extra) and not find_spec(extra):
            message = (
                f"the target '{name}' needs the package {extra}. In biotope's folder, run: pip install '.[{extra}]'"
            )
            findings.error(message, code="missing_package", target=name, package=extra)
    findings.stop_on_errors()
    return {name: known[name] for name in names}


def _plugin_targets(wanted: Iterable[str]) -> dict[str, Target]:
    """The installed packages' targets. A broken one is an error only if it is wanted."""
    from biotope.core.plugins import TARGETS, load_plugins

    plugins = load_plugins(TARGETS, Target, frozenset(BUILT_IN))  # type: ignore[type-abstract]
    wanted_names = {name.partition(":")[0] for name in wanted} - set(BUILT_IN)
    broken: list[Finding] = [error for name, error in plugins.broken.items() if name in wanted_names]
    if broken:
        raise BiotopeError(broken)
    return {name: _PluginTarget(target, plugins.packages[name]) for name, target in plugins.loaded.items()}
