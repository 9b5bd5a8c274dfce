"""Read `schemas/prefixes.yaml`, and respell the ids of claims with it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, RootModel

from biotope.core.errors import BiotopeError, Findings, Place
from biotope.core.project import Project
from biotope.core.yamlfile import Document, read_yaml
from biotope.engine.base import Engine
from biotope.mapping.model import StrictModel
from biotope.model.prefixes import ANY_ENDING, PREFIXES_FILE, Prefix, PrefixMap
from biotope.sql.query import select, subquery, with_steps
from biotope.sql.quoting import literal, one_of

_FEW_SPELLINGS = 40  # up to this many, trying each on every id is quicker than first asking which ones occur
_STEM = "^[^:]*(:(//[^/]*)?)?"  # of `GO:1` it is `GO:`, and of `https://omim.org/entry/1` it is `https://omim.org`


def _prefix(text: str) -> str:
    if not re.fullmatch(r"[^\s:*]+", text):
        raise ValueError(f"{text!r:.60} is no prefix. Write it without a colon, a space or a *, as in `prefix: OMIM`.")
    return text


def _synonym(text: str) -> str:
    if ":" in text:
        raise ValueError(f"{text!r:.60} is no prefix. Leave out the colon, or list it under uri_prefix_synonyms.")
    if not re.fullmatch(r"[^*]+\*?", text):
        raise ValueError(f"{text!r:.60} is no synonym. Give a prefix, or its beginning and one * at the end.")
    return text


def _uri(text: str) -> str:
    if not text.strip() or text.endswith(ANY_ENDING):
        raise ValueError("expected all that comes before the local id, without a *, as in https://omim.org/entry/")
    return text


_Uri = Annotated[str, AfterValidator(_uri)]


class PrefixEntry(StrictModel):
    """One prefix, and the other ways in which sources spell it."""

    prefix: Annotated[str, AfterValidator(_prefix)] = Field(description="The spelling that the graph uses.")
    prefix_synonyms: list[Annotated[str, AfterValidator(_synonym)]] = Field(
        default=[], description="Other prefixes, in any letter case. One that ends in * stands for all that begin so."
    )
    uri_prefix: _Uri | None = Field(default=None, description="What the prefix stands for in a URI.")
    uri_prefix_synonyms: list[_Uri] = Field(default=[], description="Other beginnings of ids with this prefix.")
    pattern: str | None = Field(default=None, description="Not used. Bioregistry's maps have it.")


class PrefixesFile(RootModel[list[PrefixEntry]]):
    """An extended prefix map, which gives every id one spelling."""

    model_config = ConfigDict(defer_build=True)


def read_prefixes(project: Project, findings: Findings) -> PrefixMap:
    """The project's prefix map, which is empty without the file. Faults go to `findings`."""
    path = project.root / PREFIXES_FILE
    with findings.catching():
        if path.exists():
            return _parsed(read_yaml(project.permit(path), PREFIXES_FILE), findings)
    return PrefixMap()


def _parsed(document: Document, findings: Findings) -> PrefixMap:
    if not isinstance(document.data, list | None):
        raise BiotopeError(
            "expected a list, with an entry such as `- {prefix: OMIM, prefix_synonyms: [MIM]}` for each prefix.",
            document.place(),
            code="invalid_value",
            key="",
        )
    entries: list[Prefix] = []
    owners: dict[tuple[bool, str], tuple[int, Place]] = {}
    for index in range(len(document.data or ())):
        if not (entry := document.parse(PrefixEntry, findings, index)):
            continue
        for key, spelling in _spellings(entry):
            is_uri, place = key.startswith("uri"), document.place(index, key)
            owner, first = owners.setdefault((is_uri, spelling if is_uri else spelling.lower()), (index, place))
            if owner != index:
                findings.error(
                    f"'{spelling}' is listed on line {first.line} too, and can stand for only one prefix. Remove one.",
                    place,
                    code="repeated_entry",
                    spelling=spelling,
                    first_line=first.line,
                )
        entries.append(
            Prefix(entry.prefix, tuple(entry.prefix_synonyms), entry.uri_prefix, tuple(entry.uri_prefix_synonyms))
        )
    return PrefixMap(tuple(entries))


def _spellings(entry: PrefixEntry) -> Iterator[tuple[str, str]]:
    """Each spelling in an entry, with its key."""
    yield "prefix", entry.prefix
    yield from (("prefix_synonyms", name) for name in entry.prefix_synonyms)
    if entry.uri_prefix:
        yield "uri_prefix", entry.uri_prefix
    yield from (("uri_prefix_synonyms", uri) for uri in entry.uri_prefix_synonyms)


def respelling(prefixes: PrefixMap, columns: Sequence[str], ids: Sequence[str], rows: str) -> tuple[str, str]:
    """Two queries that give the `columns` of `rows`, with those among `ids` respelled. The second reads `prefixed`."""
    heads = {column: f"_prefix_{number}" for number, column in enumerate(ids)}
    lowered = (f"lower({_up_to_colon(column)}) AS {head}" for column, head in heads.items())
    respelled = (f"{_respelled(prefixes, c, heads[c])} AS {c}" if c in heads else c for c in columns)
    return select(["*", *lowered], rows), select(respelled, "prefixed")


def _up_to_colon(text: str) -> str:
    """The prefix with its colon; empty if there is none."""
    return f"left({text}, instr({text}, ':'))"


def _respelled(prefixes: PrefixMap, text: str, head: str) -> str:
    rest, names = f"substr({text}, length({_up_to_colon(text)}))", defaultdict(list)
    for name, prefix in prefixes.by_name.items():
        names[prefix].append(f"{name}:")
    cases = [
        *(
            f"starts_with({text}, {literal(uri)}) THEN {literal(f'{prefix}:')} || substr({text}, {len(uri) + 1})"
            for uri, prefix in prefixes.by_uri.items()
        ),
        *(f"{one_of(head, own)} THEN {literal(prefix)} || {rest}" for prefix, own in names.items()),
        *(
            f"starts_with({head}, {literal(start)}) THEN {literal(prefix)} || {rest}"
            for start, prefix in prefixes.by_start.items()
        ),
    ]
    return "CASE" + "".join(f"\n    WHEN {case}" for case in cases) + f"\n    ELSE {text}\n  END"


def narrowed(prefixes: PrefixMap, engine: Engine, step: str, claims: str, ids: Sequence[str]) -> PrefixMap:
    """The part of a large map that can apply to the columns `ids` of a query. Bioregistry's has thousands of URIs."""
    if len(prefixes.by_name) + len(prefixes.by_uri) <= _FEW_SPELLINGS:
        return prefixes
    uri_heads = {uri: f"{uri.partition(':')[0].lower()}:" for uri in prefixes.by_uri if ":" in uri}
    heads = {*(f"{name}:" for name in prefixes.by_name), *uri_heads.values()}
    stems = select([f"regexp_extract(unnest([{', '.join(ids)}]), {literal(_STEM)}) AS stem"], subquery(claims))
    steps = {"stems": stems, "distinct_stems": select(["DISTINCT stem"], "stems", where="contains(stem, ':')")}
    listed = select(["stem"], "distinct_stems", where=one_of(f"lower({_up_to_colon('stem')})", sorted(heads)))
    seen = {stem for (stem,) in engine.rows(step, with_steps(steps, listed))}
    seen_names = {stem.partition(":")[0].lower() for stem in seen}

    def occurs(uri: str) -> bool:
        return uri not in uri_heads or any(uri.startswith(stem) or stem.startswith(uri) for stem in seen)

    entries = []
    for entry in prefixes.entries:
        names = tuple(n for n in entry.prefix_synonyms if n.endswith(ANY_ENDING) or n.lower() in seen_names)
        uris = tuple(uri for uri in (entry.uri_prefix, *entry.uri_prefix_synonyms) if uri and occurs(uri))
        if names or uris or entry.prefix.lower() in seen_names:
            entries.append(replace(entry, prefix_synonyms=names, uri_prefix=None, uri_prefix_synonyms=uris))
    return PrefixMap(tuple(entries))
