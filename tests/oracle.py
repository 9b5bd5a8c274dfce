"""The rules of merging in plain Python: slow, short, and sharing no code with the package."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations

import networkx as nx


@dataclass(frozen=True, eq=False)
class Claim:
    """What one row says about a node (`ends` holds its id) or an edge (`ends` holds two)."""

    position: tuple  # mapping file, slot, row
    mapping: str
    source: str
    label: str
    ends: tuple
    values: dict
    listed_at: int = 0  # in a list of slots, each of which counts as a file


@dataclass
class Rules:
    parents: dict = field(default_factory=dict)  # class: its direct parents
    references: dict = field(default_factory=dict)  # property: the class it points at
    collected: frozenset = frozenset()
    aggregates: dict = field(default_factory=dict)  # property: count, sum, min or max
    symmetric: frozenset = frozenset()
    relations: dict = field(default_factory=dict)  # relation: (source class, target class, key or None)
    keys: dict = field(default_factory=dict)  # source: [(class, fields)]
    priorities: dict | None = None  # (class, field or None): sources; None without a file
    alignments: list = field(default_factory=list)  # (a, b), each (mapping, entity, property)
    orphans: str = "drop"
    on_conflict: str = "fail"


@dataclass
class Expected:
    """`nodes` and `edges` have the shapes of the `project` fixture's. They mean nothing if there are `failures`."""

    failures: set
    nodes: dict
    edges: list
    conflicts: int
    orphaned: int


def look_up(lookup, value):
    """The ids that a value gives. `lookup` has `rows` of (first key, second key, id), `missing` and `ambiguous`."""
    hits = next(filter(None, ({row[2] for row in lookup["rows"] if row[key] == value} for key in (0, 1))), set())
    if not hits:
        return [value] if lookup["missing"] == "keep" else []
    return sorted(hits) if len(hits) == 1 or lookup["ambiguous"] == "all" else []


def lineage(rules, name):
    return {name}.union(*(lineage(rules, parent) for parent in rules.parents.get(name, ())))


def related(rules, one, other):
    return one in lineage(rules, other) or other in lineage(rules, one)


def own_entry(rules, name, prop):
    entries = rules.priorities or {}
    return entries.get((name, prop), entries.get((name, None)))


def ambiguous(rules):
    """Whether a class and its ancestor rank one field differently."""
    entries = rules.priorities or {}
    return any(
        related(rules, one, other) and len({own_entry(rules, one, prop), own_entry(rules, other, prop)} - {None}) > 1
        for one, prop in entries
        for other, _ in entries
    )


def entry(rules, labels, prop):
    names = sorted(set().union(*(lineage(rules, label) for label in labels)))
    return next(filter(None, (own_entry(rules, name, prop) for name in names)), None)


def rank(sources, source):
    sources = sources or ()
    return next((sources.index(name) for name in (source, "*") if name in sources), len(sources))


def aligned(rules, a, b):
    return any(
        (a.mapping, a.label) == left[:2]
        and (b.mapping, b.label) == right[:2]
        and a.values.get(left[2]) is not None
        and a.values.get(left[2]) == b.values.get(right[2])
        for left, right in rules.alignments
    )


def records(rules, claims, name, fields):
    """What a key compares: each claim and, where a source spreads the fields over slots, each id's first values."""
    found = [claim for claim in claims if name in lineage(rules, claim.label) and claim.values.keys() & fields]
    spreading = {claim.source for claim in found if not claim.values.keys() >= set(fields)}
    united = {}
    for claim in found:
        if claim.source in spreading:
            values = united.setdefault((claim.source, claim.ends), replace(claim, values={})).values
            values |= {prop: value for prop, value in claim.values.items() if values.get(prop) is None}
    return found + list(united.values())


def identities(rules, claims):
    """The sets of ids that are one node each."""
    graph = nx.Graph()
    graph.add_nodes_from(claim.ends[0] for claim in claims)

    def equal(prop, one, other):
        if one is None or other is None:
            return False
        both_nodes = prop in rules.references and one in graph and other in graph
        return nx.has_path(graph, one, other) if both_nodes else str(one) == str(other)

    def links():
        for name, fields in {(name, tuple(fields)) for keys in rules.keys.values() for name, fields in keys}:
            for a, b in combinations(records(rules, claims, name, fields), 2):
                listed = (name, list(fields)) in rules.keys.get(a.source, []) + rules.keys.get(b.source, [])
                if listed and all(equal(prop, a.values.get(prop), b.values.get(prop)) for prop in fields):
                    yield a.ends[0], b.ends[0]

    graph.add_edges_from((a.ends[0], b.ends[0]) for a in claims for b in claims if aligned(rules, a, b))
    known = None
    while known != graph.number_of_edges():
        known = graph.number_of_edges()
        graph.add_edges_from(list(links()))
    return list(nx.connected_components(graph))


def most_specific(rules, members):
    """The classes that could be the node's label. The `b` side of an alignment gives way to its `a` side."""
    labels = {claim.label for claim in members}
    labels -= {b[1] for a, b in rules.alignments if a[1] != b[1] and a[1] in labels}
    return [label for label in labels if not any(label in lineage(rules, other) - {other} for other in labels)]


def kept_id(rules, members):
    sources = entry(rules, {claim.label for claim in members}, None)
    pairs = [(a, b) for a in members for b in members if aligned(rules, a, b)]
    joining = [b for a, b in pairs if a.ends != b.ends]
    leading = [a for a, b in pairs if any(aligned(rules, a, other) for other in joining)] or members
    return min((rank(sources, claim.source), claim.position[0], claim.listed_at, claim.ends[0]) for claim in leading)[3]


class Merger:
    def __init__(self, rules, node_claims):
        self.rules, self.failures, self.conflicts = rules, set(), 0
        self.final, self.members, self.labels = {}, {}, {}
        for ids in identities(rules, node_claims):
            members = [claim for claim in node_claims if claim.ends[0] in ids]
            kept, (label, *rivals) = kept_id(rules, members), most_specific(rules, members)
            if rivals:
                self.failures.add("unrelated classes")
            self.final |= dict.fromkeys(ids, kept)
            self.members[kept], self.labels[kept] = members, label

    def follow(self, id_):
        return self.final.get(id_, id_)

    def settle(self, members, prop):
        """The claim whose value wins, and that value."""
        given = [(claim, claim.values[prop]) for claim in members if claim.values.get(prop) is not None]
        if aggregate := self.rules.aggregates.get(prop):
            return None, {"count": len, "sum": sum, "min": min, "max": max}[aggregate]([value for _, value in given])
        if prop in self.rules.collected:
            return given[0][0], sorted({value for _, value in given})
        if prop in self.rules.references:
            given = [(claim, self.follow(value)) for claim, value in given]
        sources = entry(self.rules, {claim.label for claim in members}, prop)
        given.sort(key=lambda pair: (rank(sources, pair[0].source), pair[0].position))
        self.conflicts += len({value for _, value in given}) > 1
        firsts = {claim.source: value for claim, value in reversed(given)}
        unlisted = {value for source, value in firsts.items() if source not in (sources or ())}
        merged = len({claim.source for claim in members}) > 1
        if merged and self.rules.priorities is not None and self.rules.on_conflict == "fail":
            if sources and "*" not in sources and unlisted:
                self.failures.add("unlisted source")
            elif len(unlisted) > 1:
                self.failures.add("wildcard" if sources else "no entry")
        return given[0]

    def settled(self, members):
        props = {prop for claim in members for prop, value in claim.values.items() if value is not None}
        props |= {prop for claim in members for prop in claim.values if self.rules.aggregates.get(prop) == "count"}
        return {prop: self.settle(members, prop) for prop in props}

    def is_a(self, id_, name):
        return any(name in lineage(self.rules, claim.label) for claim in self.members.get(id_, ()))

    def nodes(self):
        """The nodes, and the edges that their references make, as (edge, its ends with their declared classes)."""
        nodes, edges = {}, []
        for id_, members in self.members.items():
            properties = {}
            for prop, (winner, value) in self.settled(members).items():
                if prop in self.rules.references:
                    edges.append(((id_, f"{winner.label}_{prop}", value, {}), {(value, self.rules.references[prop])}))
                else:
                    properties[prop] = value
            if others := sorted({claim.ends[0] for claim in members} - {id_}):
                properties["same_as"] = others
            nodes[id_] = (self.labels[id_], properties)
        return nodes, edges

    def edges(self, claims):
        groups = defaultdict(list)
        for claim in claims:
            key = self.rules.relations[claim.label][2]
            counted = {(p, v) for p, v in claim.values.items() if v is not None and (key is None or p in key)}
            counted = frozenset((p, v) for p, v in counted if p not in {*self.rules.collected, *self.rules.aggregates})
            order = sorted if claim.label in self.rules.symmetric else list
            groups[claim.label, *order(map(self.follow, claim.ends)), counted].append(claim)
        for (label, source, target, _), members in groups.items():
            properties = {prop: value for prop, (_, value) in self.settled(members).items()}
            ends = set(zip((source, target), self.rules.relations[label], strict=False))
            yield (source, label, target, properties), ends


def expect(rules, claims):
    """The graph that these claims must give, or the reasons why the build must fail."""
    if ambiguous(rules):
        return Expected({"ambiguous priorities"}, {}, [], 0, 0)
    claims = sorted(claims, key=lambda claim: claim.position)
    node_claims = [claim for claim in claims if len(claim.ends) == 1]
    merger = Merger(rules, node_claims)
    if merger.failures:
        return Expected(merger.failures, {}, [], 0, 0)
    nodes, candidates = merger.nodes()
    candidates += merger.edges([claim for claim in claims if len(claim.ends) == 2])
    edges, orphaned, stubs = [], 0, defaultdict(set)
    for edge, ends in candidates:
        lacking = {(id_, name) for id_, name in ends if not merger.is_a(id_, name)}
        mendable = rules.orphans == "stub" and not any(id_ in nodes for id_, _ in lacking)
        orphaned += bool(lacking) and not mendable
        if mendable:
            for id_, name in lacking:
                stubs[id_].add(name)
        if not lacking or mendable or rules.orphans == "keep":
            edges.append(edge)
    nodes |= {id_: (max(names, key=lambda name: len(lineage(rules, name))), {}) for id_, names in stubs.items()}
    if orphaned and rules.orphans == "fail":
        merger.failures.add("orphans")
    edges.sort(key=lambda edge: (*edge[:3], json.dumps(edge[3], sort_keys=True)))
    return Expected(merger.failures, nodes, edges, merger.conflicts, orphaned)
