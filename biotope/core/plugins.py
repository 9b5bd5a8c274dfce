"""Load the formats and targets that installed packages add through entry points. A project can add none."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

from biotope.core.errors import Finding

FORMATS, TARGETS = "biotope.formats", "biotope.targets"

_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Plugins(Generic[_Kind]):
    """The plug-ins of one group, by the names of their entry points.

    `broken` has an error for each that cannot be used. Raise it only when a user asks for that name, so that a broken
    package stops no other work.
    """

    loaded: dict[str, _Kind]
    broken: dict[str, Finding]
    packages: dict[str, str]  # the package and version that each comes from, such as `biotope-bed 1.2`


def load_plugins(group: str, kind: type[_Kind], built_in: frozenset[str] = frozenset()) -> Plugins[_Kind]:
    """Import a group's plug-ins. Each names an instance of `kind`, or a subclass, which is called without arguments."""
    plugins = Plugins[_Kind]({}, {}, {})
    for entry in sorted(entry_points(group=group), key=lambda entry: (entry.name, _package(entry))):
        try:
            if entry.name in built_in or entry.name in plugins.packages:
                raise ValueError(f"{plugins.packages.get(entry.name, 'biotope')} has that name already")
            plugins.packages[entry.name] = _package(entry)
            plugins.loaded[entry.name] = _instance(entry, kind)
        except Exception as error:  # noqa: BLE001 - importing another package can raise anything
            plugins.loaded.pop(entry.name, None)
            plugins.broken[entry.name] = plugin_failure(entry.name, _package(entry), "cannot be loaded", error)
    return plugins


def plugin_failure(name: str, package: str, what: str, error: Exception) -> Finding:
    """The error for an exception in a plug-in's code. `what` follows its name, as in `cannot be loaded`."""
    cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
    message = f"the plug-in '{name}' of {package} {what}: {cause}. Upgrade or uninstall that package."
    return Finding(message, code="broken_plugin", facts={"plugin": name, "package": package, "cause": cause})


def plugin_versions() -> list[tuple[str, str, str, str]]:
    """Each installed plug-in's group, name, object and package with version, for a cache key. None is imported."""
    installed = entry_points()
    entries = (entry for group in (FORMATS, TARGETS) for entry in installed.select(group=group))
    return sorted((entry.group, entry.name, entry.value, _package(entry)) for entry in entries)


def _package(entry: EntryPoint) -> str:
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module


def _instance(entry: EntryPoint, kind: type[_Kind]) -> _Kind:
    named = entry.load()
    plugin = named() if isinstance(named, type) and issubclass(named, kind) else named
    if not isinstance(plugin, kind):
        raise TypeError(f"{entry.value} is no {kind.__name__}")
    return plugin
