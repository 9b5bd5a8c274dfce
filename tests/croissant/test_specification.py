"""What Croissant 1.1 asks of a reader, and the copy that other readers load."""

import math
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from biotope.core.errors import BiotopeError


def file_set(name, **terms):
    return {"@type": "cr:FileSet", "@id": name, **terms}


def test_patterns_know_unicode(data):
    data.write("t.csv", "v\nMüller_٣\u00a0x\n")
    patterns = {
        r"(\w+)": "Müller_٣",
        r"(\p{L}+)": "Müller",
        r"([^\W\d_]+)": "Müller",
        r"\D+(\d)": "٣",
        r"\S+\s([\w]+)": "x",
    }
    fields = [
        data.field(f"f{n}", "t.csv", extract={"column": "v"}, transform=[{"regex": each}])
        for n, each in enumerate(patterns)
    ]
    data.describe([data.file("t.csv")], t=fields)
    assert list(data.rows()[0].values()) == list(patterns.values())


def test_a_declared_type_accepts_its_usual_spellings(data, project):
    data.write("t.csv", "b,i,f,at,code\n1,3.0,NaN,02.01.2024 03:04:05.120,3.5\n0,4,1.5,,4\n")
    types = {"b": "sc:Boolean", "i": "sc:Integer", "f": "sc:Float", "code": "sc:Integer"}
    moment = data.field("at", "t.csv", "sc:DateTime", transform=[{"format": "dd.MM.yyyy HH:mm:ss.SSS"}])
    data.describe([data.file("t.csv")], t=[*(data.field(name, "t.csv", of) for name, of in types.items()), moment])
    read = data.read()
    first, second = read.rows
    assert math.isnan(first.pop("f"))
    assert first == {"b": True, "i": 3, "code": "3.5", "at": datetime(2024, 1, 2, 3, 4, 5, 120_000)}
    assert (second["b"], second["f"], read.warnings.count("is declared")) == (False, 1.5, 1)
    project.write(
        "mappings/m.yaml",
        f"croissant: {data.MANIFEST}\nentities:\n  x: {{record_set: t, id: code, properties: [b, i, f]}}\n",
    )
    project.build()
    assert project.nodes()["4"][1] == {"b": False, "i": 4, "f": 1.5}


def test_file_sets(data):
    for name in ("in/a.csv", "in/b.csv", "in/old.csv"):
        data.write(name, f"id\n{name}\n")
    data.write("list.txt", "in/b.csv\n\nin/absent.txt\n")
    lines = {"fileObject": {"@id": "list.txt"}, "transform": {"readLines": True, "unArchive": True}}
    sets = [
        file_set("rooted", includes="/in/*.csv", excludes="/in/old.*"),
        file_set("narrowed", containedIn={"@id": "rooted"}, includes="*/a.csv"),
        file_set("whole", containedIn={"@id": "rooted"}),
        file_set("listed", containedIn=lines, includes="*.csv"),
    ]
    data.describe(
        [data.file("list.txt"), *sets], **{f"of_{each['@id']}": [data.field("id", each["@id"])] for each in sets}
    )
    read = {each["@id"]: [row["id"][3] for row in data.rows(f"of_{each['@id']}")] for each in sets}
    assert read == {"rooted": ["a", "b"], "narrowed": ["a"], "whole": ["a", "b"], "listed": ["b"]}


def test_constants_arrays_and_lines(data):
    data.write("t.jsonl", '{"tags": ["a", "b"]}\n')
    point = [{"name": "x", "dataType": "sc:Integer"}, {"name": "y", "dataType": "sc:Text"}]
    data.describe(
        [data.file("t.jsonl")],
        t=[
            data.field("tags", "t.jsonl", isArray=True, arrayShape="(-1,)"),
            {"name": "scale", "dataType": "sc:Text", "value": "it's 1-5"},
            {"name": "sizes", "dataType": "sc:Integer", "isArray": True, "value": [1, 2]},
            {"name": "point", "subField": point, "value": '{"x": 1}'},
        ],
        text=[data.field("line", "t.jsonl", extract={"fileProperty": "content"}, transform=[{"readLines": True}])],
    )
    assert data.rows() == [{"tags": ["a", "b"], "scale": "it's 1-5", "sizes": [1, 2], "point": {"x": 1, "y": None}}]
    assert data.rows(fields=["scale"]) == [{"scale": "it's 1-5"}]
    assert data.rows("text") == [{"line": '{"tags": ["a", "b"]}'}]


def test_arff_is_refused_by_name(data):
    data.write("t.arff", "@relation t\n@attribute id string\n@data\na\n")
    data.describe([data.file("t.arff", encodingFormat="text/plain")], t=[data.field("id", "t.arff")])
    with pytest.raises(BiotopeError, match="does not read ARFF"):
        data.rows()


@pytest.mark.slow
def test_mlcroissant_loads_the_portable_copy(data, project):
    import mlcroissant

    for name, text in {"c.csv": "id,n\na,1\n", "t.tsv": "id\tn\na\t1\n", "odd.csv": "id;n\na;1\n"}.items():
        data.write(name, text)
    data.write("l.jsonl", '{"id": "a", "n": 1}\n')
    data.write("j.json", '[{"id": "a", "n": 1}]')
    pq.write_table(pa.table({"id": ["a"], "n": [1]}), data.write("p/part-0.parquet", b""))
    project.write("data/one.csv", "id,n\na,1\n")
    project.run("add", "data/d", "data/one.csv")
    told = project.run("portable", "data/d", "--json").json
    assert [each["facts"]["record_set"] for each in told["findings"]] == ["j", "odd"]
    single = project.run("portable", "data/one.csv", "--json").json
    for path, names in [(told["manifest"], "ctlp"), (single["manifest"], ["one"])]:
        for name in names:
            (record,) = mlcroissant.Dataset(project.root / path).records(name)
            assert list(record.values()) == [b"a", 1], name
    assert project.run("check").err == ""
