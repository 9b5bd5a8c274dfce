"""Seeded random input: texts, files and manifests."""

import copy
import csv
import io
import json
import random

import duckdb
import openpyxl
import pytest

from biotope.core.errors import BiotopeError
from biotope.engine.duckdb import DuckDB
from biotope.formats.delimited.table import open_table
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile

PIECES = [
    *"ab1 ,;|\t\n\r\"'\\#=%$*[]{}<&\0é東😀\u00a0\u2028\u0085\ufeff",
    "\r\n",
    "NULL",
    "NA",
    "\\N",
    '""',
    "--",
    "_x000D_",
]
NOT_IN_XML = ("\0", "\r", "\r\n", "_x000D_")  # openpyxl writes the last as it is, and so as an escape


def texts(seed, without=()):
    rng, pieces = random.Random(seed), [piece for piece in PIECES if piece not in without]
    return [*pieces, *("".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(300)), "long " * 6000]


def delimited(rows, separator, encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def xlsx(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for row in book.active:
        for cell in row:
            cell.data_type = "s"
    book.save(saved)
    return saved.getvalue()


def objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


WRITERS = {
    "commas.csv": lambda rows: delimited(rows, ","),
    "semicolons.csv": lambda rows: delimited(rows, ";", "utf-16"),
    "untidy.csv": lambda rows: b"Title\n" + delimited(rows, ",") + b"# end\n",
    "tabs.tsv": lambda rows: delimited(rows, "\t"),
    "array.json": lambda rows: json.dumps(objects(rows)).encode(),
    "lines.jsonl": lambda rows: "\n".join(json.dumps(each, ensure_ascii=False) for each in objects(rows)).encode(),
    "book.xlsx": xlsx,
}


@pytest.mark.parametrize("name", [*WRITERS, "columns.parquet"])
def test_any_text_survives(data, name):
    values = texts(name, NOT_IN_XML if name.endswith("xlsx") else ())
    random.Random(name).shuffle(values)
    rows = [["id", "v", "w"], *([f"r{n}", value, values[-n]] for n, value in enumerate(values))]
    path = data.write(name, WRITERS.get(name, lambda rows: b"")(rows))
    if name not in WRITERS:
        query = "SELECT unnest($1) AS id, unnest($2) AS v, unnest($3) AS w"
        duckdb.connect().sql(query, params=list(map(list, zip(*rows[1:], strict=True)))).write_parquet(str(path))
    data.add()
    assert data.rows(name.partition(".")[0]) == objects(rows)


def outcome(engine, path, picked, limit):
    try:
        table = open_table(
            engine, DataFile(path, "t"), "t", Dialect(), pick=lambda layout: picked(layout.width), limit=limit
        )
        return engine.rows(
            "rows", f"SELECT {', '.join(table.columns)}, _row FROM {table.relation} ORDER BY _row"
        ), table.header
    except BiotopeError as error:
        assert error.findings[0].place.file == "t"
        return None


@pytest.mark.parametrize("seed", range(2))
def test_the_engine_reads_a_file_as_the_forgiving_reader_does(tmp_path, seed):
    """A limit always takes the forgiving reader; without one the engine is tried first."""
    rng, path, read = random.Random(seed), tmp_path / "t.csv", 0
    odd = [
        "",
        " ",
        "#",
        '"',
        '""',
        '"x"',
        ' "x"',
        '  "x"',
        '"a" "b"',
        '"x" ',
        '"a,b"',
        '"a\nb"',
        '"a\r\nb"',
        'a"b',
        '"a"b',
        "\\",
        "\t",
        "id",
    ]
    with DuckDB(tmp_path) as engine:
        for _ in range(60):
            separator, end, width = rng.choice(",,;\t"), rng.choice(["\n", "\n", "\r\n", "\r"]), rng.randint(1, 3)
            header = separator.join([rng.choice(["id", "id", '"i\nd"', "#id"]), "v", "w"][:width])
            lines = [*rng.choices(["# note", "", "Title", '# "', "é"], k=rng.choice([0, 0, 1, 2])), header]
            for n in range(rng.randint(1, 5)):
                cells = width + rng.choice([0] * 20 + [-1, 1])
                row = separator.join(rng.choice(odd) if rng.random() < 0.25 else f"x{n}" for _ in range(cells))
                lines.append(header if rng.random() < 0.03 else row)
            content = "".join(line + (end if rng.random() < 0.97 else "\n") for line in lines)
            path.write_bytes((content.rstrip("\r\n") if rng.random() < 0.2 else content).encode())
            picked = rng.choice([range, lambda width: [0], lambda width: [width - 1]])
            found = outcome(engine, path, picked, None)
            assert found == outcome(engine, path, picked, 1000), path.read_bytes()
            read += bool(found)
    assert read > 30


def mutated(rng, manifest):
    manifest, spots, waiting = copy.deepcopy(manifest), [], []
    waiting.append(manifest)
    while waiting:
        node = waiting.pop()
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            spots.append((node, key))
            if isinstance(node[key], dict | list) and key != "@context":
                waiting.append(node[key])
    junk = [None, True, -1, 10**30, 1.5, "", " ", "\0", "'\"", "../..", "/", "*", "(", "$[*]", "x" * 300, [], {}, [[]]]
    for node, key in rng.sample(spots, rng.randint(1, 2)):
        holder, other = rng.choice(spots)
        node[key] = copy.deepcopy(rng.choice(junk) if rng.random() < 0.6 else holder[other])
    return manifest


@pytest.fixture
def rich_manifest(data, project):
    data.write("t.csv", "Title\nid;n;day;tags\na;1,5;13/02/2024;x|y\n")
    data.write("u.jsonl", '{"id": "a", "at": {"pos": [1]}}\n')
    data.add("--null-value", "NA")
    manifest = data.manifest
    t, u = manifest["recordSet"]
    t["field"][3]["source"]["transform"] = [{"replace": "x/z"}, {"regex": "(.*)"}, {"separator": "|"}]
    t["field"][0]["references"] = {"field": {"@id": "u/id"}}
    t["field"].append({"@type": "cr:Field", "@id": "t/at", "name": "at", "source": {"field": {"@id": "u/at"}}})
    u["field"][0]["source"] = {"fileSet": {"@id": "set"}, "extract": {"jsonPath": "$.id"}}
    for field in (u["field"][1], *u["field"][1]["subField"]):
        field["source"] = {"fileSet": {"@id": "set"}, "extract": field["source"]["extract"]}
    manifest["distribution"] += [{"@type": "cr:FileSet", "@id": "set", "includes": "*.jsonl", "encodingFormat": "a/b"}]
    data.save(manifest)
    assert data.rows()[0]["tags"] == ["z", "y"] and data.rows()[0]["at"] == {"pos": [1]}
    mapping = "entities:\n  x: {record_set: t, id: id, properties: {n: n, day: day, tags: tags}}\n"
    project.write("mappings/m.yaml", f"croissant: {data.MANIFEST}\n{mapping}")
    return manifest


def test_a_mutated_manifest_gives_rows_or_a_clear_error(data, project, rich_manifest):
    rng, outcomes = random.Random(0), set()
    for turn in range(48):
        data.save(mutated(rng, rich_manifest))
        try:
            outcomes.add(bool(data.rows()))
        except BiotopeError as error:
            assert "in step" not in str(error), "the engine's own message"
            outcomes.add("refused")
        if turn % 12 == 0:
            for command in (["check"], ["add", "data/d", "--rebake"]):
                assert project.run(*command, code=None).code in (0, 1)
    assert outcomes >= {True, "refused"}
