"""Random graphs with awkward ids, values, property names and terms read back equal from every target."""

import datetime
import random

import pytest
from export.graphs import Sample
from export.readers import READERS

PIECES = [
    *"\"'\\,;|\t\n\r #%&<>=`$(){}[]:*?/.~^@+-\0\x01\x1f\x7f\x85\xa0\u2028\ufeff\uffff",
    *["\r\n", '""', '\\"', "\\n", "]]>", "&amp;", "%41", "$(touch x)", "'); DROP TABLE t;--", "NULL", "NaN", "true"],
    *["a", "B", "007", "é", "e\u0301", "東", "😀", "ß", "http://example.org/"],
]
# What a target cannot hold, and warns of or refuses.
UNFIT = {"graphml": "\0\x01\x1f\uffff", "kgx": "\t\n\r\0", "biocypher:sqlite": "\0"}
NAMES = ["id", "ID", "source", "label", "node_id", "category", "item", "key", "order", "_id", "_n", "x", "X"]


def random_graph(seed, unfit=""):
    chance = random.Random(seed)
    pieces = [piece for piece in PIECES if not set(piece) & set(unfit)]

    def text(least=0):
        return "".join(chance.choices(pieces, k=chance.randint(least, 4)))

    def listed(make):
        return lambda: [make() for _ in range(chance.randint(0, 3))]

    scalars = [
        text,
        lambda: chance.choice([0, -1, 9007199254740993, 2**63 - 1, -(2**63)]),
        lambda: chance.choice([0.1, 1.0, -2.5, 1 / 3, 123456.789]),
        lambda: chance.random() < 0.5,
        lambda: datetime.date(chance.choice([1, 1969, 2024, 9999]), 2, 28),
    ]
    makers = [*scalars, *map(listed, scalars)]

    def rows():
        names = [*NAMES, *(f"p{text(1)}".replace("\0", "") for _ in range(12))]
        columns = dict(zip(chance.sample(names, 16), [*makers, *[text, listed(text)] * 3], strict=True))
        while True:
            yield {name: make() for name, make in columns.items() if chance.random() < 0.8}

    node_rows, edge_rows = {"gene": rows(), "drug": rows()}, {"acts_on": rows(), "like": rows()}
    ids = list(dict.fromkeys([*pieces, *(text(1) for _ in range(80))]))
    nodes = {id_: (label := chance.choice(list(node_rows)), next(node_rows[label])) for id_ in ids}
    edges = [(id_, label, chance.choice(ids[:5]), next(edge_rows[label])) for id_ in ids * 2 for label in edge_rows]
    terms = {label: f"{label} {text(1)} t" for label in [*node_rows, *edge_rows]}
    return Sample(nodes, edges, terms, ancestors={"gene": ("feature", "bio_entity")}, parts=1 + seed % 2)


def cases():
    """Neo4j and BioCypher take seconds to start, so they get one seed."""
    for target in READERS:
        seeds = range(1 if target.startswith(("neo4j", "biocypher")) else 3)
        marks = [pytest.mark.consumers] if target.startswith("neo4j") else []
        yield from (pytest.param(target, seed, marks=marks) for seed in seeds)


@pytest.mark.parametrize(("target", "seed"), list(cases()))
def test_any_text_reads_back(tmp_path, target, seed):
    READERS[target].require()
    graph = random_graph(seed, UNFIT.get(target, ""))
    out, warnings = graph.export(tmp_path / "Zoë's [graph], *$1", target)
    moved = out.rename(out.with_name("moved out"))
    READERS[target](graph).assert_same(moved, warnings)
