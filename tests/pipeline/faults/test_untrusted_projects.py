"""A project from a stranger reads and writes nothing outside itself, and runs no code."""

import csv
import json
import os
import shutil
import subprocess
import sys

import pytest
from pipeline.faults.harness import contents, genes, results

SECRET = "xyzzy"


@pytest.fixture
def outside(lab, tmp_path):
    """A folder beside the project. Afterwards it must be as it was, and the project must hold nothing of it."""
    folder = tmp_path / "outside"
    for name in ("secret.csv", "graph.json", "nodes/gene.parquet", "biocypher_config.yaml", "tmp/file"):
        lab.write(f"../outside/{name}", genes(SECRET))
    before = contents(folder)
    yield folder
    assert contents(folder) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["outside", "project"]
    assert not [name for name, data in contents(lab.root).items() if SECRET.encode() in os.fsencode(data)]


def refusal(project):
    text = project.build(code=1).text
    assert SECRET not in text
    return text


def link(path, target):
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_expressions_see_only_the_row(lab, remap, outside):
    file = outside / "secret.csv"
    for text in (
        f"(SELECT max(name) FROM '{file}')",
        f"read_text('{file}')",
        f"name IN (FROM read_csv('{file}'))",
        f"[x FOR x IN (SELECT list(name) FROM '{file}')]",
        f"name) FROM genes; COPY (SELECT 1) TO '{file}'; SELECT (1",
        f"name /* /* */ ' */ || (SELECT max(name) FROM \"{file}\") -- '",
        f"E'\\'' || (SELECT max(name) FROM \"{file}\") -- '",
        f"$$'$$ || (SELECT max(name) FROM \"{file}\") -- '",
        "getenv('HOME')",
        "current_setting('temp_directory')",
    ):
        remap("name: name", f"name: {{expr: {json.dumps(text)}}}")
        assert "lab.mapping.yaml:6" in refusal(lab), text


def test_names_and_constants_stay_text(lab, remap, outside):
    text = f"x\"'); COPY (SELECT 1) TO '{outside}/new'; -- \\"
    quoted = json.dumps(text)
    remap("name: name", f"{quoted}: {{value: {quoted}}}, ../../../up: {{field: id, split: {quoted}}}")
    lab.write(".biotope/project.yaml", f"name: {quoted}\n")
    lab.build("--target", "csv")
    assert lab.nodes()["g0"][1] == {text: text, "../../../up": ["g0"]}


def test_labels_and_tags_and_paths(lab, remap, outside):
    manifest = ".biotope/datasets/data/lab.jsonld"
    for old, new, message in (
        ("  gene:", "  ../../../outside/gene:", "not a valid name"),
        ("  near:", f"  {outside}/near:", "not a valid name"),
        ("name: name", "../../up: {entity: gene, field: next}", "letters, digits and underscores"),
        ("name: name", "up: {entity: ../../../outside/x, field: next}", "outside/x"),
        ("id: id", f"id: !!python/object/apply:os.mkdir [{outside}/new]", "lab.mapping.yaml:5"),
        ("id: id", "id: !!python/name:os.getcwd", "lab.mapping.yaml:5"),
        (manifest, "../outside/secret.csv", "--allow-outside"),
        (manifest, f"{outside}/secret.csv", "--allow-outside"),
        ("id: id", "id: id\n    nmap: ../outside/secret.csv", "--allow-outside"),
    ):
        remap(old, new)
        assert message in refusal(lab), new


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("mappings/more.yaml", "secret.csv"),
        ("schemas/model.yaml", "secret.csv"),
        ("schemas/model.xml", "secret.csv"),
        ("schemas/targets.yaml", "secret.csv"),
        ("schemas/lab_keys.properties", "secret.csv"),
        ("schemas/x_priorities.properties", "secret.csv"),
        ("alignment.yaml", "secret.csv"),
        ("data/lab/genes.csv", "secret.csv"),
        (".biotope", "."),
        (".biotope/project.yaml", "secret.csv"),
        (".biotope/.lock", "secret.csv"),
        (".biotope/datasets/data/lab.jsonld", "secret.csv"),
        ("build", "."),
        ("build/graph", "."),
        ("build/graph/graph.json", "graph.json"),
        ("build/config", "."),
        ("build/config/biocypher_config.yaml", "biocypher_config.yaml"),
        ("build/cache.json", "secret.csv"),
        (".build.old/graph", "."),
        (".build.old/config", "."),
    ],
)
def test_a_link_that_leads_out_is_refused(lab, outside, name, target):
    link(lab.root / name, outside / target)
    assert f"--allow-outside {outside}" in refusal(lab)


def test_a_link_where_a_build_writes_is_replaced(lab, outside):
    lab.build()
    folders = ".biotope/tmp", ".build.new", ".build.old", "build/graph/nodes", "build/previous", "build/mine"
    files = "create_knowledge_graph.py", "config/schema_config.yaml", "biocypher-out/nodes.jsonl", "reports/orphans.csv"
    for name in folders:
        link(lab.root / name, outside)
    for name in files:
        link(lab.root / "build" / name, outside / "secret.csv")
    lab.build()
    assert len(lab.nodes()) == 3
    assert SECRET not in lab.run("view", code=None).text


def test_a_planted_cache_or_catalog_is_not_believed(lab, outside):
    lab.build()
    good = results(lab.root / "build")
    for name in ("cache.json", "graph/graph.json"):
        text = lab.read(f"build/{name}")
        assert '"claims/' in text
        lab.write(f"build/{name}", text.replace('"claims/', '"../../../outside/').replace('"gene"', '"../../gene"'))
        lab.write("schemas/lab_keys.properties", f"# {name}")
        lab.build()
        assert results(lab.root / "build") == good
    for junk in ("[" * 100_000, "[]", '{"seal": 1, "cache": null}'):
        lab.write("build/cache.json", junk)
        lab.build()


def test_a_pipe_is_not_waited_for(lab):
    os.mkfifo(lab.root / "mappings/pipe.yaml")
    assert "mappings/pipe.yaml: this is not a readable file" in refusal(lab)


def test_the_build_script_imports_nothing_from_its_folder(lab):
    lab.write("build/pydantic.py", "raise SystemExit('planted')")
    lab.build()
    run = subprocess.run([sys.executable, "build/create_knowledge_graph.py"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_other_files_in_the_out_folder_are_never_replaced(lab):
    for name in ("a/config", "b/config/schema_config.yaml", "c/reports/mine.txt"):
        lab.write(name, "mine")
        lab.build("--out", name[0], code=1)
        assert lab.read(name) == "mine"
    for folder in (".", ".biotope", ".biotope/tmp/x"):
        assert "Choose another --out" in lab.build("--out", folder, code=1).err


def test_text_stays_text_in_reports_and_exact_in_the_graph(project):
    rows = 'id,name,next,key\n=1+1,@SUM(A1),-2+3,k\n+A1,"\t=cmd, ""x""",-5,k\n'
    mapping = """
        entities:
          gene: {record_set: "=t", id: id, properties: {=name: name, key: key}}
        relations:
          near: {record_set: "=t", source: {entity: gene, field: id}, target: {entity: gene, field: next}}
    """
    project.source("=lab", {"=t.csv": rows.encode()}, mapping)
    project.write("schemas/=lab_keys.properties", "Gene.key = key")
    project.build()
    cells = {}
    for name in ("orphans", "conflicts", "duplicates"):
        with (project.root / f"build/reports/{name}.csv").open(newline="") as file:
            cells[name] = {cell for row in csv.reader(file) for cell in row}
    assert cells["orphans"] >= {"'-2+3", "-5", "'=lab"}
    assert cells["conflicts"] >= {"'@SUM(A1)", '\'\t=cmd, "x"', "'=name"}
    assert cells["duplicates"] >= {"'=1+1", "'+A1"}
    assert {cell for each in cells.values() for cell in each if cell.startswith(tuple("=+-@\t"))} == {"-5"}
    assert project.nodes() == {"+A1": ("gene", {"=name": "@SUM(A1)", "key": "k", "same_as": ["=1+1"]})}
