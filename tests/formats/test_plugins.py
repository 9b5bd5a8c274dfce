"""Formats that installed packages add."""

import gzip
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

DOCUMENTED = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/extending.md").read_text(), re.DOTALL)
PEAKS = b"track name=peaks\nchr1 5 10\n\nchr2 7 9\n"
MAPPING = """
    croissant: .biotope/datasets/data/d.jsonld
    entities:
      peak: {record_set: t, id: chrom, properties: {start: start, line: $row}}
"""
TREE = """
import pyarrow as pa
from biotope.formats import ArrowFormat, TableSpec

PARSED = []

class Tree(ArrowFormat):
    options = {"prefix": "What to put before each id."}

    def recognises(self, file):
        return file.start(5) == "!tree"

    def parse(self, file, options):
        PARSED.append(file.display_path)
        yield file.warning("the first line is left out.", 1, code="line_left_out")
        links = TableSpec("links", references={"child": ("terms", "id")})
        for line in list(file.lines())[1:]:
            child, parent = (options.get("prefix", "") + name for name in line.split())
            term = {"id": child, "about": {"size": len(child)}, "tags": [child, parent]}
            yield TableSpec("terms", key=("id",)), pa.RecordBatch.from_pylist([term])
            yield links, pa.RecordBatch.from_pylist([{"child": child, "parent": parent}])
"""
PAIRS = """
from biotope.formats import Format
from biotope.formats.lines import scan_text
from biotope.values.shape import Column, Shape

class Pairs(Format):
    suffixes = (".pairs",)

    def read(self, request):
        query = f"SELECT string_split(text, '=') AS parts, _file, _row FROM {scan_text(request)} WHERE text <> ''"
        columns = {"key": Column("parts[1]", Shape("text")), "size": Column("len(parts)", Shape("integer"))}
        return request.rows(request.engine.view(request.step, query), columns)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a package of one module as pip does: the module and its `dist-info`, in a folder on `sys.path`."""
    site, modules = tmp_path / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def install(name, source, version="1.0"):
        module = f"biotope_{name}"
        for old in site.glob(f"{module}-*.dist-info"):
            shutil.rmtree(old)
        if module not in modules:
            (site / f"{module}.py").write_text(source)
            modules.append(module)
        (info := site / f"{module}-{version}.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: biotope-{name}\nVersion: {version}\n")
        (info / "entry_points.txt").write_text(f"[biotope.formats]\n{name} = {module}:{name.title()}\n")
        monkeypatch.syspath_prepend(site)  # which clears the import system's caches
        return info

    yield install
    for module in modules:
        sys.modules.pop(module, None)


def parses(project):
    return sorted(path.parent.name for path in project.root.glob(".biotope/parsed/*/index.json"))


def test_the_documented_plugin_adds_and_builds_from_one_parse(install, data, project):
    info = install("bed", DOCUMENTED[1])
    data.write("t.bed.gz", gzip.compress(PEAKS))
    assert "t (t.bed.gz): 2 rows, 3 fields" in data.add().out
    assert data.manifest["distribution"][0]["biotope:format"] == "bed"
    first = parses(project)
    project.write("mappings/d.mapping.yaml", MAPPING)
    project.build()
    assert project.nodes() == {"chr1": ("peak", {"start": 5, "line": 2}), "chr2": ("peak", {"start": 7, "line": 4})}
    assert parses(project) == first
    assert len(first) == 1

    shutil.rmtree(info)
    assert "unknown format 'bed'" in project.build("--force", code=1).err


@pytest.mark.slow
def test_a_new_version_of_a_plugin_parses_and_builds_again(install, data, project):
    def build():
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-m", "biotope", "build", "--target", "jsonl"]
        return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout

    install("bed", DOCUMENTED[1])
    data.added("t.bed", PEAKS)
    project.write("mappings/d.mapping.yaml", MAPPING)
    build()
    first = parses(project)
    assert "Nothing changed" in build()
    install("bed", DOCUMENTED[1], "1.1")
    assert "Nothing changed" not in build()
    assert len(parses(project)) == 1
    assert parses(project) != first


def test_a_file_may_give_several_tables_with_keys_references_and_options(install, data, project):
    install("tree", TREE)
    data.write("t.txt", "!tree\nb a\nc b\n")
    assert "t.txt:1: the first line is left out" in data.add("--option", "prefix=T:").err
    terms, links = data.manifest["recordSet"]
    assert terms["key"] == [{"@id": "t_terms/id"}]
    assert links["field"][0]["references"] == {"field": {"@id": "t_terms/id"}}
    assert data.read("t_terms", limit=1).rows == [{"id": "T:b", "about": {"size": 3}, "tags": ["T:b", "T:a"]}]
    assert "left out" in data.read("t_links").warnings
    project.run("check")
    parsed = sys.modules["biotope_tree"].PARSED
    assert parsed == ["data/d/t.txt"]

    data.write("t.txt", "!tree\nz y\n")
    data.add("--rebake")
    assert data.rows("t_links") == [{"child": "T:z", "parent": "T:y"}]
    assert (len(parsed), len(parses(project))) == (2, 1)

    next(project.root.glob(".biotope/parsed/*/1.parquet")).write_bytes(b"cut")
    assert data.rows("t_links", ["child"]) == [{"child": "T:z"}]
    assert "no option 'prefx'. prefix: What to put" in data.add("--option", "prefx=T:", code=None).err


def test_a_member_of_an_archive_is_parsed_once(install, data, project):
    install("bed", DOCUMENTED[1])
    with zipfile.ZipFile(data.write("all.zip", b""), "w") as archive:
        archive.writestr("t.bed", PEAKS)
    member = data.file("t.bed", containedIn="all.zip") | {"biotope:format": "bed"}
    data.describe([data.file("all.zip"), member], t=[data.field("chrom", "t.bed")])
    assert data.rows() == [{"chrom": "chr1"}, {"chrom": "chr2"}]
    first = parses(project)
    data.rows()
    assert parses(project) == first


def test_a_format_may_be_sql_over_lines(install, data):
    install("pairs", PAIRS)
    assert data.added("t.pairs", "a=1\n\nb=2=3\n") == [{"key": "a", "size": 2}, {"key": "b", "size": 3}]


def test_a_manifest_without_a_format_keeps_its_reading(install, data):
    data.added("t.bed", "chrom\tstart\tend\nchr1\t5\t10\n")
    manifest = data.manifest
    del manifest["distribution"][0]["biotope:format"]
    data.save(manifest)
    install("bed", DOCUMENTED[1])
    data.add("--rebake")
    assert data.rows() == [{"chrom": "chr1", "start": 5, "end": 10}]


def test_a_malformed_file_names_its_line_and_stops_no_other(install, data, project):
    install("bed", DOCUMENTED[1])
    data.write("bad.bed", "chr1 5 10\nchr1 five 10\n")
    data.write("t.bed", PEAKS)
    assert "bad.bed:2: expected a chromosome" in data.add(code=1).err
    assert (len(data.rows()), len(parses(project))) == (2, 1)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "cannot be loaded: ModuleNotFoundError"),
        ("Bed = 1", "biotope_bed:Bed is no Format"),
        (DOCUMENTED[1].replace("int(cells[1])", "1 // 0"), "failed on this file: ZeroDivisionError"),
        (DOCUMENTED[1].replace('"_line": number', '"_line": 1'), "_line must rise"),
    ],
    ids=["import", "kind", "exception", "lines"],
)
def test_a_broken_plugin_is_a_finding(install, data, source, cause):
    install("bed", source)
    data.write("t.bed", PEAKS)
    (finding,) = data.add("--format", "bed", "--json", code=1).json["findings"]
    assert finding["code"] == "broken_plugin"
    assert "biotope-bed 1.0" in finding["message"]
    assert cause in finding["message"]


def test_a_plugin_that_cannot_be_loaded_stops_no_other_file(install, data):
    install("bed", "import no_such_module")
    data.write("t.csv", "id,n\na,1\n")
    assert "warning: the plug-in 'bed'" in data.add().err
    assert data.rows() == [{"id": "a", "n": 1}]
