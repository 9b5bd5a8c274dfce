"""Random links, keys, vetoes and retired ids give the nodes that plain Python gives, in any order."""

import os
import random
from collections import defaultdict

import pytest

UNIQUE = ("M", "D")


def components(pairs):
    found = {}
    for a, b in pairs:
        joined = found.get(a, frozenset([a])) | found.get(b, frozenset([b]))
        found |= dict.fromkeys(joined, joined)
    return set(found.values())


class Oracle:
    def __init__(self, vetoes, retired):
        self.groups, self.vetoes, self.retired = {}, {frozenset(pair) for pair in vetoes}, retired

    def group(self, own):
        return self.groups.get(own, frozenset([own]))

    def marks(self, group):
        prefixes = {own.split(":")[0] for own in group if own not in self.retired} & set(UNIQUE)
        return prefixes | {veto for veto in self.vetoes if veto & group}

    def rank(self, links):
        for least in (3, 2, 1):
            support = defaultdict(set)
            for link in links:
                support[frozenset(map(self.group, link))].add(frozenset(link))
            pairs = [tuple(pair) for pair, own in support.items() if len(pair) == 2 and len(own) >= least]
            pairs = [(a, b) for a, b in pairs if not self.marks(a) & self.marks(b)]
            claimants = defaultdict(list)
            for a, b in pairs:
                for centre, other in ((a, b), (b, a)):
                    for mark in self.marks(other):
                        claimants[centre, mark].append((a, b))
            contested = {pair for own in claimants.values() if len(own) > 1 for pair in own}
            for groups in components(set(pairs) - contested):
                marks = [mark for group in groups for mark in self.marks(group)]
                if len(marks) == len(set(marks)):
                    self.groups |= dict.fromkeys(joined := frozenset().union(*groups), joined)


def expected_nodes(records, links):
    successors = defaultdict(set)
    for a, b in links["old"]:
        successors[a].add(b)
    single = {a: min(own) for a, own in successors.items() if len(own) == 1}
    circular = {own for chain in components(single.items()) if chain <= single.keys() for own in chain}
    oracle = Oracle(links["veto"], successors.keys() - circular)
    oracle.rank([pair for pair in single.items() if pair[0] not in circular])
    oracle.rank([(own, f"value {symbol}") for own, symbol in records if symbol])
    for sources in (["second"], ["first"], ["third", "fourth"]):
        oracle.rank([link for source in sources for link in links[source]])
    recorded, nodes = {own for own, _ in records}, {}

    def preference(own):
        prefix = UNIQUE.index(own[0]) if own[0] in UNIQUE else len(UNIQUE)
        is_successor = any(own == min(successors[old]) for old in oracle.retired)
        return own in oracle.retired, prefix, own not in recorded, own not in recorded and not is_successor, own

    for group in map(oracle.group, recorded):
        kept, *others = sorted((own for own in group if not own.startswith("value")), key=preference)
        nodes[kept] = sorted(others)
    return nodes


def random_graph(rng):
    """Many small islands, so that one build tries many shapes."""
    records, links = [], {name: [] for name in ("first", "second", "third", "fourth", "veto", "old")}
    for island in range(150):
        ids = [f"{rng.choice('MDOOU')}:{island}.{number}" for number in range(rng.randint(3, 12))]
        symbols = ["", "", f"s{island}", f"t{island}"]
        records += [(own, rng.choice(symbols)) for own in ids if rng.random() < 0.5]
        for name, most in zip(links, (9, 4, 5, 5, 1, 3), strict=True):
            links[name] += [tuple(rng.sample(ids, 2)) for _ in range(rng.randint(0, most))]
    successors = defaultdict(set)
    for a, b in links["old"]:
        successors[a].add(b)
    return records, links, {b for own in successors.values() if len(own) > 1 for b in own}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("BIOTOPE_LINK_SEEDS", "1"))))
def test_random_links_agree_with_the_oracle_in_any_order(project, seed):
    rng = random.Random(seed)
    records, links, shared_successors = random_graph(rng)
    records += [(own, "") for own in sorted(shared_successors)]
    expected = expected_nodes(records, links)
    project.write("schemas/identity.yaml", "disease: {prefixes: [M, D], unique: [M, D], links: [second, first]}")
    project.write("schemas/rec_keys.properties", "Disease.key = symbol")
    head = "croissant: .biotope/datasets/data/d.jsonld\n"
    entities = "entities: {disease: {record_set: rec, id: a, properties: {symbol: b}}}"
    project.write("mappings/rec.mapping.yaml", head + entities)
    for threads in (1, 4):
        for name, rows in {"rec": records, **links}.items():
            project.write(f"data/d/{name}.csv", "a,b\n" + "".join(f"{a},{b}\n" for a, b in rng.sample(rows, len(rows))))
        for number, name in enumerate(rng.sample(list(links), len(links))):
            kind = {"veto": "different", "old": "replaced_by"}.get(name, "same")
            slot = f"{{entity: disease, record_set: {name}, a: a, b: b, kind: {kind}}}"
            project.write(f"mappings/{number}.mapping.yaml", f"{head}source: {name}\nlinks: {{x: {slot}}}")
        project.run("add", "data/d", "--force")
        project.build("--threads", threads)
        assert {own: values.get("same_as", []) for own, (_, values) in project.nodes().items()} == expected
