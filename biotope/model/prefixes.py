"""A project's prefix map, which gives every id one spelling. `schemas/prefixes.yaml` declares it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

PREFIXES_FILE = "schemas/prefixes.yaml"
ANY_ENDING = "*"


@dataclass(frozen=True)
class Prefix:
    """One entry of the map. `graph.json` stores it under its fields' names, which are those of the file."""

    prefix: str
    prefix_synonyms: tuple[str, ...] = ()
    uri_prefix: str | None = None
    uri_prefix_synonyms: tuple[str, ...] = ()


@dataclass(frozen=True)
class PrefixMap:
    """Respells ids. A listed URI is tried first, then a listed prefix or synonym, then a synonym that ends in `*`.

    With `Prefix("OMIM", ("MIM",), "https://omim.org/entry/")`, `mim:1` and `https://omim.org/entry/1` are `OMIM:1`.
    """

    entries: tuple[Prefix, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.entries)

    @cached_property
    def by_uri(self) -> dict[str, str]:
        """The prefix that stands for each URI, the longest URI first."""
        pairs = ((uri, each.prefix) for each in self.entries for uri in (each.uri_prefix, *each.uri_prefix_synonyms))
        return _longest_first({uri: prefix for uri, prefix in pairs if uri})

    @cached_property
    def by_name(self) -> dict[str, str]:
        """The prefix for each of its spellings, in lower case."""
        return {name: prefix for name, prefix in self._names() if not name.endswith(ANY_ENDING)}

    @cached_property
    def by_start(self) -> dict[str, str]:
        """The prefix for each synonym that ends in `*`, without that, the longest first."""
        return _longest_first({name[:-1]: prefix for name, prefix in self._names() if name.endswith(ANY_ENDING)})

    @cached_property
    def uris(self) -> dict[str, str]:
        """The URI that each prefix expands to, if it has one."""
        return {each.prefix: each.uri_prefix for each in self.entries if each.uri_prefix}

    def respelled(self, text: str) -> str:
        """An id that someone typed, as the graph spells it. `mapping.prefixes` does the same in SQL."""
        for uri, prefix in self.by_uri.items():
            if text.startswith(uri):
                return f"{prefix}:{text.removeprefix(uri)}"
        name, colon, local_id = text.partition(":")
        starting = (prefix for start, prefix in self.by_start.items() if name.lower().startswith(start))
        listed = self.by_name.get(name.lower()) or next(starting, None)
        return f"{listed}:{local_id}" if listed and colon else text

    def _names(self) -> Iterator[tuple[str, str]]:
        return ((name.lower(), each.prefix) for each in self.entries for name in (each.prefix, *each.prefix_synonyms))


def _longest_first(by_text: dict[str, str]) -> dict[str, str]:
    return dict(sorted(by_text.items(), key=lambda pair: -len(pair[0])))
