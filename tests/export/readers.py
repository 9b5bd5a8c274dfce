"""Read each target back with its real consumer, and say what that consumer should give for a graph."""

import ast
import csv
import datetime
import functools
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

import networkx as nx
import pyarrow.parquet as pq
import pytest

from biotope.export.names import file_stem, pascal_case

HERE = Path(__file__).parent
KGX_PROVENANCE = ("provided_by", "knowledge_source", "primary_knowledge_source", "supporting_data_source")
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"


def installed(variable, program):
    if not os.environ.get(variable):
        pytest.skip(f"{program} is not installed: source .ci/consumers.sh, which sets {variable}")
    return os.environ[variable]


def require_biocypher():
    if not find_spec("biocypher"):  # importing it would make a log folder
        pytest.skip("the extra `biocypher` is not installed")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done


def json_lines(path):
    return json.loads(b"[" + b",".join(path.read_bytes().splitlines()) + b"]")


class Reader:
    """`read` yields (label, id or ends, properties). `label` and `value` give what should come back; None is absent."""

    def __init__(self, graph):
        self.graph = graph

    @staticmethod
    def require():
        """Skip the test if the consumer is not installed."""

    def label(self, label):
        return label

    def name(self, name):
        return name

    def value(self, value):
        return value

    def assert_same(self, out, warnings=""):
        """A property may have another name only if a warning says so."""
        renames = re.findall(r"the property ('.*'|\".*\") of (\w+) is written as ('.*'|\".*\"): its name", warnings)
        names = {(label, ast.literal_eval(old)): ast.literal_eval(new) for old, label, new in renames}
        elements = [(label, [id_], row) for id_, (label, row) in self.graph.nodes.items()]
        elements += [(label, [source, target], row) for source, label, target, row in self.graph.edges]
        labels = {label: self.label(label) for label in {element[0] for element in elements}}
        wanted = _counted(
            (
                labels[label],
                identity,
                {self.name(names.get((label, n), n)): self.value(v) for n, v in row.items() if v is not None},
            )
            for label, identity, row in elements
        )
        found = _counted(self.read(out))
        if wanted != found:
            missing, extra = sorted(wanted.items() - found.items()), sorted(found.items() - wanted.items())
            pytest.fail(f"wanted {missing[:2]}\n found {extra[:2]}")


def _counted(elements):
    """By `repr`, which tells 1 from 1.0 and True. A plain dict, since a Counter compares slowly."""
    return dict(
        Counter(
            repr((label, *identity, sorted([item for item in row.items() if item[1] is not None])))
            for label, identity, row in elements
        )
    )


def _plain(value):
    """Dates as text."""
    if isinstance(value, list):
        return list(map(_plain, value))
    return str(value) if isinstance(value, datetime.date) else value


def _text(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


class Jsonl(Reader):
    value = staticmethod(_plain)

    def read(self, out):
        yield from ((n["label"], [n["id"]], n["properties"]) for n in json_lines(out / "nodes.jsonl"))
        yield from ((e["label"], [e["source"], e["target"]], e["properties"]) for e in json_lines(out / "edges.jsonl"))


class Csv(Reader):
    def label(self, label):
        return self.graph.term(label)

    def value(self, value):
        return _plain(value) if isinstance(value, list) else str(value) or None

    def read(self, out):
        for label, lists in self.graph.lists().items():
            with (out / f"{file_stem(self.label(label))}.csv").open(encoding="utf-8", newline="") as file:
                header, *rows = csv.reader(file)
            is_node = header[1] == "node_id"
            start, end = (3, -2) if is_node else (5, None)
            for index, row in enumerate(rows):
                assert row[0] == str(index)
                cells = zip(header[start:end], row[start:end], lists, strict=True)
                values = {name: ast.literal_eval(cell) if is_list else cell for name, cell, is_list in cells if cell}
                yield row[start - 1], row[1:2] if is_node else row[2:4], values


class Parquet(Reader):
    def read(self, out):
        for folder, identity in (("nodes", ["id"]), ("edges", ["source", "target"])):
            for file in (out / folder).glob("*.parquet"):
                for row in pq.read_table(file).to_pylist():
                    yield file.stem, [row.pop(column) for column in identity], row


class Graphml(Reader):
    """Values are compared as text, since a name that has two types is written so. `test_layouts.py` checks types."""

    def value(self, value):
        is_list = isinstance(value, list)
        return json.dumps(_plain(value), ensure_ascii=False, separators=(",", ":")) if is_list else _text(value)

    def read(self, out):
        graph = nx.read_graphml(out / "graph.graphml", force_multigraph=True)
        for id_, row in graph.nodes(data=True):
            row.pop("label", None)  # the caption
            yield row.pop("node_label"), [id_], {name: _text(value) for name, value in row.items()}
        for *ends, row in graph.edges(data=True):
            yield row.pop("label"), ends, {name: _text(value) for name, value in row.items()}


class Rdf(Reader):
    @staticmethod
    def require():
        pytest.importorskip("pyoxigraph")

    def value(self, value):
        return sorted(set(value if isinstance(value, list) else [value])) or None

    def read(self, out):
        import pyoxigraph

        parsers = {"integer": int, "double": float, "boolean": "true".__eq__, "date": datetime.date.fromisoformat}
        store, subjects = pyoxigraph.Store(), defaultdict(lambda: defaultdict(list))
        store.bulk_load(path=out / "graph.nt", format=pyoxigraph.RdfFormat.N_TRIPLES)
        for subject, predicate, term, _ in store:
            kind = term.datatype.value.rpartition("#")[2] if isinstance(term, pyoxigraph.Literal) else ""
            subjects[subject.value][predicate.value].append(parsers.get(kind, str)(term.value))

        @functools.cache
        def local(iri):
            return unquote(iri.partition("/")[2])

        ids = {
            iri: id_ for iri, facts in subjects.items() for id_ in facts.get("http://purl.org/dc/terms/identifier", [])
        }
        described = {facts[f"{RDF}predicate"][0] for facts in subjects.values() if f"{RDF}predicate" in facts}
        for iri, facts in subjects.items():
            row = {local(name): sorted(values) for name, values in facts.items() if ":property/" in name}
            if f"{RDF}predicate" in facts:
                source, relation, target = (facts[RDF + part][0] for part in ("subject", "predicate", "object"))
                assert target in subjects[source][relation]
                yield local(relation), [ids[source], ids[target]], row
            elif iri in ids:
                yield local(facts[f"{RDF}type"][0]), [ids[iri]], row
            for relation in facts.keys() - described:
                if ":relation/" in relation:
                    yield from ((local(relation), [ids[iri], ids[target]], {}) for target in facts[relation])


class Ladybug(Reader):
    @staticmethod
    def require():
        pytest.importorskip("ladybug")

    def label(self, label):
        return pascal_case(self.graph.term(label))

    def read(self, out):
        import ladybug

        with ladybug.Database(out / "graph.lbug", read_only=True) as database, ladybug.Connection(database) as cypher:
            for table, kind in cypher.execute("CALL show_tables() RETURN name, type").get_all():
                pattern = (
                    f"(x:`{table}`) RETURN x" if kind == "NODE" else f"(a)-[x:`{table}`]->(b) RETURN x, a.id, b.id"
                )
                for row, *ends in cypher.execute(f"MATCH {pattern}").get_all():
                    own = {name: value for name, value in row.items() if name not in ("_ID", "_LABEL", "_SRC", "_DST")}
                    yield table, ends or [own.pop("id")], own


class Neo4jCsv(Reader):
    @staticmethod
    def require():
        return installed("BIOTOPE_TEST_NEO4J", "Neo4j")

    def label(self, label):
        return sorted(pascal_case(self.graph.term(name)) for name in (label, *self.graph.ancestors.get(label, ())))

    def value(self, value):
        return None if value in ([], [""]) else _plain(value)

    def read(self, out):
        jars, home = self.require(), Path(tempfile.mkdtemp(dir=out.parent))
        java = (Path(jars) / "java").resolve()
        (home / "conf").mkdir()
        (home / "conf/neo4j.conf").write_text("dbms.usage_report.enabled=false\ndb.tx_log.preallocate=false\n")
        variables = {"NEO4J_HOME": home, "NEO4J_CONF": home / "conf", "NEO4J_JARS": jars}
        (home / "bin").mkdir()
        (home / "bin/neo4j-admin").symlink_to(HERE / "neo4j/neo4j-admin")
        run(out / "neo4j-admin-import-call.sh", "--max-off-heap-memory=256m", env=os.environ | variables, cwd=home)
        dump = [java, f"@{HERE}/neo4j/java-options", "-cp", f"{jars}/*:{jars}", "Dump", home, home / "graph.jsonl"]
        run(*dump, *out.glob("*.cypher"))
        self.indexed = set()
        for found in json_lines(home / "graph.jsonl"):
            if "indexed" in found:
                self.indexed.update(found["indexed"])
                continue
            row = found["properties"]
            if "type" in found:
                yield [found["type"]], [found["source"], found["target"]], row
            else:
                del row["preferred_id"]
                yield sorted(found["labels"]), [row.pop("id")], row


class Neo4jParquet(Neo4jCsv):
    def value(self, value):
        return None if value == "" else _plain(value)


class Sqlite(Reader):
    name = staticmethod(str.lower)

    @staticmethod
    def require():
        require_biocypher()
        if not shutil.which("sqlite3"):
            pytest.skip("the program sqlite3 is not installed")

    def label(self, label):
        return re.sub("[^a-z0-9]", "", self.graph.term(label).lower())

    def value(self, value):
        if isinstance(value, list):
            return list(map(_text, value))
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
            return int(value)  # as SQLite keeps it in a NUMERIC column
        return _text(value) or None if isinstance(value, str | bool | datetime.date) else value

    def read(self, out):
        assert not run(out / "sqlite.db-import-call.sh").stderr
        with closing(sqlite3.connect(out / "sqlite.db")) as database:
            for (table,) in database.execute("SELECT name FROM sqlite_master").fetchall():
                types = dict(database.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
                for cells in database.execute(f"SELECT * FROM {table}"):
                    row = {
                        name: _array(cell) if types[name].endswith("[]") else cell
                        for name, cell in zip(types, cells, strict=True)
                        if cell is not None
                    }
                    if row.pop("_LABEL", None):
                        assert row.pop("preferred_id") and row["_ID"] == row.pop("id")
                        yield table, [row.pop("_ID")], row
                    else:
                        del row["_ID"], row["_TYPE"]
                        yield table, [row.pop("_START_ID"), row.pop("_END_ID")], row


def _array(text):
    """The items of a PostgreSQL array."""
    items = re.findall(r'"((?:[^"\\]|\\.)*)"|([^,]+)', text[1:-1], re.DOTALL)
    return [bare or re.sub(r"\\(.)", r"\1", quoted, flags=re.DOTALL) for quoted, bare in items]


@functools.cache
def _letters(term):
    return re.sub(r"[\W_]", "", term.lower())


class KgxJsonl(Reader):
    """The files as they are. KGX's own reader, which tidies values, is tested apart."""

    value = staticmethod(_plain)

    def label(self, label):
        return _letters(self.graph.term(label))

    def read(self, out):
        return self.elements(json_lines(out / "kgx_nodes.jsonl") + json_lines(out / "kgx_edges.jsonl"))

    def elements(self, records):
        for row in records:
            row = {name: value for name, value in row.items() if name not in KGX_PROVENANCE}
            if "knowledge_level" in row:
                del row["id"], row["knowledge_level"], row["agent_type"]
                label, identity = row.pop("predicate"), [row.pop("subject"), row.pop("object")]
            else:
                label, identity = row.pop("category")[0], [row.pop("id")]
            yield _letters(label.removeprefix("biolink:")), identity, row


class KgxTsv(KgxJsonl):
    def value(self, value):
        return "|".join(map(_text, value if isinstance(value, list) else [value])) or None

    def read(self, out):
        for file in ("kgx_nodes.tsv", "kgx_edges.tsv"):
            header, *lines = (line.decode().split("\t") for line in (out / file).read_bytes().splitlines())
            rows = [{name: cell for name, cell in zip(header, cells, strict=True) if cell} for cells in lines]
            yield from self.elements(
                row | {"category": row["category"].split("|")} if "nodes" in file else row for row in rows
            )


class KgxOwn(KgxTsv):
    """KGX's own readers. They cut text at `|` and make lists of Biolink's lists, so values are compared joined."""

    @staticmethod
    def require():
        return installed("BIOTOPE_TEST_KGX_PYTHON", "KGX")

    def value(self, value):
        joined = super().value(value)
        return joined and joined.replace("\n", " ")

    def read(self, out):
        for row in map(json.loads, run(self.require(), HERE / "kgx_reader.py", *out.glob("kgx_*")).stdout.splitlines()):
            for label, identity, properties in self.elements([row]):
                yield label, identity, {name: self.value(value) for name, value in properties.items()}


READERS = {
    "csv": Csv,
    "jsonl": Jsonl,
    "parquet": Parquet,
    "graphml": Graphml,
    "rdf": Rdf,
    "kgx": KgxTsv,
    "kgx:jsonl": KgxJsonl,
    "ladybug": Ladybug,
    "neo4j": Neo4jCsv,
    "neo4j:parquet": Neo4jParquet,
    "biocypher:sqlite": Sqlite,
}
