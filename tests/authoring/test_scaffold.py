import json
import os
import re
from pathlib import Path

import pytest

from biotope.authoring.json_schema import MODELS, schema_text
from biotope.core.yaml_edit import flow_text
from biotope.core.yamlfile import read_yaml

FILE = "mappings/d.mapping.yaml"
ROOT = Path(__file__).parents[2]
AWKWARD = ["a\nentities: {x: }", "b\rc\x85d\u2028e", "null", "1e3", "a: b #c", "*a", '"q\\', "\x1b[2J", " é ", "😀"]


@pytest.fixture
def dataset(project):
    project.write("data/d/genes.csv", "gene_id,symbol\nG1,TP53\n")
    project.run("add", "data/d")
    project.run("map", "-e", "Gene product", "-e", "null", "-r", "codes for")
    return project


def test_a_scaffold_has_stubs_and_picks_nothing(dataset, monkeypatch):
    monkeypatch.chdir(dataset.root / "data")
    printed = dataset.run("map", "scaffold", "d", "--stdout").out
    assert not (dataset.root / "mappings").exists()
    dataset.run("propose-mapping", "d")
    assert dataset.read(FILE) == printed
    assert read_yaml(dataset.root / FILE, FILE).data == {
        "croissant": ".biotope/datasets/data/d.jsonld",
        "entities": {"gene_product": {"scan": "row"}, "null": {"scan": "row"}},
        "relations": {"codes_for": {"scan": "row"}},
    }
    assert re.search(r"# +gene_id +text", printed)
    assert "TP53" in printed


@pytest.mark.parametrize("out", [FILE, "drafts/a b/m.yaml"])
def test_the_json_schema_is_in_the_project_where_the_scaffold_says(dataset, out):
    dataset.run("map", "scaffold", "data/d", "-o", out)
    named = re.match(r"# yaml-language-server: \$schema=(.*)", dataset.read(out))[1]
    assert ((dataset.root / out).parent / named).read_text() == schema_text()


@pytest.mark.parametrize("existing", [FILE, "mappings/d.yaml"])
def test_no_mapping_is_overwritten_or_hidden_without_force(dataset, existing):
    dataset.write(existing, "mine")
    assert "--force" in dataset.run("map", "scaffold", "data/d", code=1).err
    assert [path.read_text() for path in (dataset.root / "mappings").iterdir()] == ["mine"]
    dataset.run("map", "scaffold", "data/d", "--force")
    assert "croissant:" in dataset.read(FILE)


def test_text_from_a_manifest_stays_in_comments(project):
    fields = [{"name": text, "description": text, "subField": {"name": text}} for text in AWKWARD]
    record_sets = [{"name": text, "description": text, "field": fields} for text in AWKWARD]
    record_sets.append({"name": "rows", "field": {"name": "v"}, "data": [{"v": text} for text in AWKWARD]})
    project.write("a: #b.json", json.dumps({"@type": "sc:Dataset", "recordSet": record_sets}))
    project.run("map", "scaffold", "a: #b.json", "-o", FILE, "--preview-rows", "20")
    assert read_yaml(project.root / FILE, FILE).data == {"croissant": "a: #b.json", "entities": {}, "relations": {}}
    assert project.read(FILE).replace("\n", "").isprintable()
    assert project.read(FILE).count("#   sample: ") == len(AWKWARD)


def test_a_name_is_shown_as_it_must_be_typed(project):
    names = [*AWKWARD, "plain name", "$item.id", ".biotope/x.jsonld", ".inf", "2020-01-01", "a, b", "x.", ""]
    path = project.write("names.yaml", f"[{', '.join(map(flow_text, names))}]".encode())
    assert read_yaml(path, "").data == names


def test_the_json_schema_takes_good_mappings_and_refuses_a_typo(dataset):
    jsonschema = pytest.importorskip("jsonschema")
    validator = jsonschema.Draft202012Validator(json.loads(schema_text()))
    dataset.run("map", "scaffold", "data/d")
    for path in [dataset.root / FILE, *(ROOT / "mappings").glob("*.yaml")]:
        validator.validate(read_yaml(path, "").data)
    assert not validator.is_valid({"croissant": "x", "entities": {"gene": {"recordset": "genes"}}})


@pytest.mark.parametrize("name", MODELS)
def test_the_generated_json_schema_is_up_to_date(name):
    path = ROOT / f"schemas/{name}.schema.json"
    if os.environ.get("BIOTOPE_WRITE_DOCS"):
        path.write_text(schema_text(name), "utf-8")
    assert path.read_text("utf-8") == schema_text(name)
