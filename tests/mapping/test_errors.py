"""A wrong mapping is refused before any row is read, with its line, its cause and the mend."""

import pytest

ROW = '{"id": "a", "symbol": "x", "tags": ["t"], "place": {"town": "Cork"}, "parts": [{"n": 1}]}\n'
END = "{entity: gene, field: id}"
FAULTS = {
    "record_set: genez, id: id": "Did you mean 'genes'?",
    "record_set: genes, id: symbl": "Did you mean 'symbol'?",
    "record_set: genes, id: id, propertes: {}": "Did you mean 'properties'?",
    "record_set: genes, id: {feild: id}": "Did you mean 'field'?",
    "record_set: genes": "lacks id",
    "id: id": "lacks record_set",
    "record_set: genes, id: {field: id, transform: curie}": "'as_curie'",
    "record_set: genes, id: {field: id, transform: as_curie}": "needs `args: {prefix",
    "record_set: genes, id: {transform: hash_id}": "needs `args: {fields",
    "record_set: genes, id: {transform: hash_id, args: {fields: [idd]}}": "no field 'idd'",
    "record_set: genes, id: {field: id, value: x}": "not field and value",
    "record_set: genes, id: {use: nothing}": "no selector 'nothing'",
    "record_set: genes, id: $item": "no `scan: {explode",
    "record_set: genes, id: place.twon": "Did you mean 'town'?",
    "record_set: genes, id: parts.n": "is a list",
    "record_set: genes, scan: {explode: tags}, id: $item.title": "no member 'title'",
    "record_set: genes, scan: {explode: {tag: tags}}, id: $tga": "Did you mean '$tag'?",
    "record_set: genes, scan: {explode: symbol}, id: $item": "split",
    "record_set: genes, scan: {explode: tags, split: ','}, id: $item": "a list already",
    "record_set: genes, scan: {explode: {row: tags}}, id: id": "cannot name an axis",
    "record_set: genes, scan: rows, id: id": "expected 'row'",
    "record_set: genes, scan: {explode: tags}, id: id, where: $item = 't'": "before they are exploded",
    "record_set: genes, id: id, where: symbl = 'x'": "Did you mean 'symbol'?",
    "record_set: genes, id: id, where: tags": "expected a condition",
    "record_set: genes, id: {expr: uper(id)}": "Did you mean 'upper'?",
    "record_set: genes, id: id, properties: {p: place}": "cannot be a struct",
    "record_set: genes, id: id, properties: {p: parts}": "a list of structs",
    "record_set: genes, id: id, properties: {p: {value: {a: 1}}}": "a constant is",
    "record_set: genes, id: id, properties: {p: {field: id, entity: e00x}}": "no entity 'e00x'",
    "record_set: genes, id: id, properties: {../p: {field: id, entity: e0}}": "becomes an edge label",
}


def test_each_fault_gives_one_error_on_its_line_all_in_one_run(project):
    slots = "".join(f"  e{number}: {{{slot}}}\n" for number, slot in enumerate(FAULTS))
    project.source("d", {"genes.jsonl": ROW}, f"entities:\n{slots}")
    errors = [found for found in project.build("--json", code=1).json["findings"] if found["severity"] == "error"]
    by_line = {line: [e["message"] for e in errors if e["line"] == line] for line in range(3, 3 + len(FAULTS))}
    for (slot, expected), messages in zip(FAULTS.items(), by_line.values(), strict=True):
        assert len(messages) == 1, (slot, messages)
        assert expected in messages[0], slot
    assert not (project.root / "build").exists()


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        (f"record_set: genes, source: {END}", "lacks target"),
        (f"record_set: genes, source: {END}, target: {{field: id}}", "names no entity"),
        (f"record_set: genes, source: {END}, target: {{entity: gen, field: id}}", "Did you mean 'gene'?"),
        (f"record_set: genes, source: {END}, target: {END}, key: [n]", "no property 'n'"),
        (f"record_set: genes, source: {END}, target: id", "Write `{entity: ENTITY, field: id}`"),
    ],
)
def test_faults_of_a_relation(project, relation, expected):
    mapping = f"entities:\n  gene: {{record_set: genes, id: id}}\nrelations:\n  near: {{{relation}}}\n"
    project.source("d", {"genes.jsonl": ROW}, mapping)
    (line,) = project.build(code=1).err.splitlines()
    assert "d.mapping.yaml:5" in line
    assert expected in line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("entities: {}\n", "croissant: the key is missing"),
        ("croissant: .biotope/datasets/data/e.jsonld\n", "Did you mean '.biotope/datasets/data/d.jsonld'?"),
        ("croissant: x\nnodes: []\n", "d.mapping.yaml:2: nodes: 'nodes' and 'edges' are the format before"),
        ("croissant: x\nentities:\n  Gene: {}\n", "d.mapping.yaml:3: entities.Gene: 'Gene' is not a valid name"),
        ("croissant: x\nentities:\n\tgene: {}\n", "d.mapping.yaml:3: not valid YAML"),
        ("croissant: x\ncroissant: y\n", "d.mapping.yaml:2: the key 'croissant' is given twice, first on line 1"),
        ("- a\n", "a mapping has the keys"),
        ("", "a mapping has the keys"),
        ("a: !!python/object/apply:os.getcwd []\nb: !!python/name:os.getcwd ''\n", "not valid YAML"),
        ("a: " + "[" * 5000, "levels of nesting"),
        ("a: &a [*a]\n", "with its aliases expanded"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)), "aliases expanded"),
        ("#" * 2_000_001, "larger than the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_of_a_file(project, text, expected):
    project.source("d", {"genes.jsonl": ROW}, "")
    project.write("mappings/d.mapping.yaml", text.encode())
    assert expected in project.build(code=1).err


def test_yaml_anchors_and_merges_work(project):
    mapping = """
        entities:
          gene: &gene {record_set: genes, id: id, properties: {symbol: symbol}}
          town: {<<: *gene, id: place.town}
    """
    project.source("d", {"genes.jsonl": ROW}, mapping)
    project.build()
    assert project.nodes() == {"a": ("gene", {"symbol": "x"}), "Cork": ("town", {"symbol": "x"})}


def test_a_declared_name_must_be_bound_or_deferred(project):
    project.write(".biotope/project.yaml", "name: t\nrequired_entities: [Gene, drug]\nrequired_relations: [is near]\n")
    mapping = "entities:\n  gene: {record_set: genes, id: id}\n  drug: {scan: row}\n"
    mapping += "relations:\n  is_near: {deferred: true}\n"
    project.source("d", {"genes.jsonl": ROW}, mapping)
    (line,) = project.build(code=1).err.splitlines()
    assert "project.yaml:2" in line
    assert "'drug'" in line
