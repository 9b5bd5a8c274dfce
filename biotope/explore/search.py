"""Find nodes by any of their terms: exact matches, then terms that begin with the text, then those with its words."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from biotope.explore.index import BETWEEN_WORDS, BLOCK, IndexedStore
from biotope.explore.nodes import Node, nodes_by_id
from biotope.explore.terms import Rank, folded
from biotope.model.prefixes import PrefixMap
from biotope.sql.quoting import literal

_TERMS_PER_HIT = 4  # several terms of one node may match
_BEGINNINGS = 5_000  # of the terms that begin with the text, this many are ranked
_EXACT, _BEGINS, _HAS_WORDS = range(3)
_MOST_WORDS, _MOST_RANGES = 12, 64


@dataclass(frozen=True)
class Hit(Node):
    field: str  # what matched, such as `symbol` or `other id`
    text: str
    exact: bool


@dataclass(frozen=True)
class Hits:
    results: list[Hit]
    more: bool


class _Match(NamedTuple):
    how: int
    rank: int
    node: str
    field: str
    text: str

    def order(self) -> tuple[bool, bool, int]:
        """Exact matches first. Among the rest, names go before other values, however they match."""
        return self.how != _EXACT, self.rank == Rank.VALUE, self.how


def search(store: IndexedStore, text: str, limit: int, label: str | None = None) -> Hits:
    text = text.strip()
    term: str = store.engine.row("term", f"SELECT {folded(literal(text))}")[0]
    of_label = f" AND label = {literal(label)}" if label else ""

    def matches(how: int, rows: str, order: str = "") -> list[_Match]:
        query = f"SELECT rank, node, field, text FROM {rows} {order} LIMIT {_TERMS_PER_HIT * (limit + 1)}"
        return [_Match(how, *row) for row in store.engine.rows("search", query)] if term else []

    other_case = f"text <> {literal(text)}"
    found: list[_Match] = []
    for spelling in dict.fromkeys([PrefixMap(store.catalog.prefixes).respelled(text), text]):
        equal = f"{store.terms()} WHERE term = {folded(literal(spelling))}{of_label}"
        found += matches(_EXACT, equal, f"ORDER BY rank, {other_case}, node, field")
    begins = f"{_begins_with('term', term)} AND term <> {literal(term)}{of_label}"
    first = f"(FROM {store.terms()} WHERE {begins} LIMIT {_BEGINNINGS})"
    found += matches(_BEGINS, first, "ORDER BY rank, strlen(term), term, node, field")
    is_curie = ":" in term and any(match.how == _EXACT and match.rank <= Rank.OTHER_ID for match in found)
    strong = {match.node for match in found if match.how == _EXACT or match.rank < Rank.VALUE}
    if (words := re.findall(r"[^\W_]+", term)[:_MOST_WORDS]) and not is_curie and len(strong) <= limit:
        in_blocks = _in_blocks_with(store, words)
        found += matches(_HAS_WORDS, f"{store.phrases()} WHERE ({in_blocks}) AND {_has_words(words)}{of_label}")
    best: dict[str, _Match] = {}
    for match in sorted(found, key=_Match.order):
        best.setdefault(match.node, match)
    shown = list(best.values())[:limit]
    nodes = nodes_by_id(store, (match.node for match in shown))
    hits = [Hit(**vars(nodes[m.node]), field=m.field, text=m.text, exact=m.how == _EXACT) for m in shown]
    return Hits(hits, more=len(best) > limit)


def _begins_with(column: str, start: str) -> str:
    """A range, which lets the engine skip row groups."""
    return f"{column} >= {literal(start)} AND {column} < {literal(start + chr(0x10FFFF))}"


def _in_blocks_with(store: IndexedStore, words: list[str]) -> str:
    """SQL for whether a phrase is in a block that has all the words, so that the other blocks are not read."""
    each = (f"SELECT DISTINCT block FROM {store.words()} WHERE {_begins_with('word', word)}" for word in words)
    blocks = sorted(block for (block,) in store.engine.rows("blocks", "\nINTERSECT\n".join(each)))
    if len(blocks) > _MOST_RANGES:
        return f"_n >= {blocks[0] * BLOCK}"
    return " OR ".join(f"_n >= {block * BLOCK} AND _n < {(block + 1) * BLOCK}" for block in blocks) or "FALSE"


def _has_words(words: list[str]) -> str:
    """SQL for whether each of the words begins a word of the term. The quick test spares most terms the exact one."""
    held = " AND ".join(f"contains(term, {literal(word)})" for word in sorted(words, key=len, reverse=True))
    starts = (literal(f"(^|{BETWEEN_WORDS}){word}") for word in words)
    return f"{held} AND {' AND '.join(f'regexp_matches(term, {start})' for start in starts)}"
