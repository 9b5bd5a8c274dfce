"""Reading classes, keys, priorities and alignments, and what is said of their faults before any row is read."""

import gzip
import random

import pytest

from biotope.core.errors import Findings
from biotope.core.project import Project
from biotope.engine.duckdb import DuckDB
from biotope.mapping.bind import bind_mappings
from biotope.rules.read import read_rules

MODEL = """<?xml version="1.0"?>
<model name="test">
  <class name="Feature"><attribute name="length" type="java.lang.Integer"/></class>
  <class name="org.example.Gene" extends="Feature java.lang.Object">
    <collection name="exons" referenced-type="Feature"/>
  </class>
</model>
"""
ALIGNMENT = """equivalences:
  - a: {mapping: a, node_type: gene}
    b: {mapping: b, node_type: gene}
    join_on: {a: symbol, b: name}
"""
KEYS, RANKS = "schemas/a_keys.properties", "schemas/test_priorities.properties"
PROJECT = (
    '<project><sources><source name="a" type="gff"/><source name="b" type="gff"/><source name="z"/></sources></project>'
)


@pytest.fixture(scope="module")
def mappings(tmp_path_factory):
    """Sources a and b. Both have genes with a symbol and a name; a's have more, and bind each other."""
    root = tmp_path_factory.mktemp("mappings").resolve()
    (root / "t.jsonld").write_text(
        '{"@type": "sc:Dataset", "distribution": [{"@type": "cr:FileObject", "@id": "t", "contentUrl": "t.csv",'
        ' "encodingFormat": "text/csv"}], "recordSet": [{"name": "t", "field": [{"name": "x", "dataType": "sc:Text",'
        ' "source": {"fileObject": {"@id": "t"}, "extract": {"column": "x"}}}]}]}'
    )
    gene = "croissant: t.jsonld\nentities:\n  gene: {record_set: t, id: x, properties: {symbol: x, name: x%s}}\n"
    binds = "relations:\n  binds: {record_set: t, source: {entity: gene, field: x}, target: {entity: gene, field: x}}"
    (root / "a.yaml").write_text(gene % ", band: x, synonyms: {field: x, split: ';'}" + binds)
    (root / "b.yaml").write_text(gene % "")
    findings = Findings()
    with DuckDB(root) as checker:
        bound = bind_mappings(Project(root), [root / "a.yaml", root / "b.yaml"], checker, findings)
    assert list(findings) == []
    return bound


@pytest.fixture
def read(project, mappings):
    def read(files):
        for name, content in files.items():
            project.write(name, content if isinstance(content, bytes) else content.encode())
        findings, alignment = Findings(), project.root / "alignment.yaml"
        rules = read_rules(Project.find(), mappings, alignment if alignment.exists() else None, findings)
        return rules, [f"{found.severity} {found}".replace("schemas/", "") for found in findings]

    return read


def listing(rules):
    return [(key.fields, [member.slot for member in key.members if member.lists_key]) for key in rules.keys]


@pytest.mark.parametrize(
    "content",
    [
        b"Gene.key = symbol, name",
        b"\xef\xbb\xbfGene.key=symbol,name,\r\n",
        b"! caf\xe9\r# two\r  GENE.key : symbol , \\\r  name \r",
        "Gene.key\tsymbol, name\r\n".encode("utf-16"),
        "\xa0Gene.key\xa0=\xa0symbol,\xa0name\n".encode(),
        b"Gene.key = symbol, name\nGene.key = symbol, name\nGene = central",
    ],
)
def test_a_keys_file_is_read_as_people_save_it(read, content):
    rules, findings = read(
        {KEYS: content, "schemas/x_keyDefs.properties": "Gene.central = name, symbol\nGene.no = band"}
    )
    assert findings == []
    assert listing(rules) == [(("symbol", "name"), [0])]


def test_a_source_uses_its_types_keys_only_if_it_has_none(read):
    files = {KEYS: "Gene.key = symbol", "schemas/gff_keys.properties": "Gene.key = name", RANKS: "Gene = z, b, a"}
    rules, findings = read(files | {"schemas/project.xml": PROJECT})
    assert findings == []
    assert listing(rules) == [(("symbol",), [0]), (("name",), [2])]


def test_classes_of_xml_and_yaml_unite(read):
    additions = '<classes><class name="Gene" extends="Marker"/><class name="Marker"/></classes>'
    yaml = "classes:\n  feature: {is_a: BioEntity}\n  bio_entity:\n"
    files = {"schemas/core.xml": MODEL, "schemas/a_additions.xml": additions, "schemas/model.yaml": yaml}
    rules, findings = read(files | {RANKS: "BioEntity.symbol = a, b\nGene.symbol = a, b\nGene.length = b, *"})
    assert findings == []
    assert [found.label for found in rules.model.lineage("gene")] == ["gene", "marker", "feature", "bio_entity"]


def test_ancestors_may_differ_if_no_mapped_class_has_both(read):
    files = {"schemas/model.yaml": "classes: {gene: {is_a: one}, other: {is_a: [one, two]}}", RANKS: "One = a\nTwo = b"}
    assert read(files)[1] == []


def test_files_of_editors_and_other_tools_are_passed_over(read):
    names = ["._a_keys.properties", "a_keys.properties~", "README.md", "schema_config.yaml"]
    assert read({f"schemas/{name}": b"\0\5\26" for name in names})[1] == []


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
CHAIN = "".join(f'<class name="C{n + 1}" extends="C{n}"/>' for n in range(300))
FAULTS = [
    (
        {KEYS: "\n# c\nGene.a = \\\n symbol\nGene.b = symbl"},
        "error a_keys.properties:5: Gene.b: Gene has no field 'symbl'. Did you mean 'symbol'?",
    ),
    (
        {KEYS: "Geen.key = symbol"},
        "warning a_keys.properties:1: unknown class 'Geen', so the key is ignored. Did you mean 'Gene'?",
    ),
    ({KEYS: "Gene.key = synonyms"}, "error a_keys.properties:1: Gene.key: 'synonyms' is a list"),
    ({KEYS: "Gene.key = symbol, binds"}, "error a_keys.properties:1: Gene.key: 'binds' is a relation"),
    (
        {KEYS: "Gene.key = exons", "schemas/m.xml": MODEL},
        "error a_keys.properties:1: Gene.key: 'exons' is a collection",
    ),
    ({KEYS: "Binds.key = x"}, "error a_keys.properties:1: 'Binds' is a relation"),
    ({KEYS: "Gene.key ="}, "error a_keys.properties:1: Gene.key: the key names no field"),
    ({KEYS: "Gene = symbol"}, "error a_keys.properties:1: no *_keyDefs.properties defines Gene.symbol. To define"),
    ({KEYS: "Gene.key = symbol # main"}, "A comment needs a line of its own"),
    ({KEYS: "Gene.key = symbol; name"}, "Separate names with commas"),
    ({KEYS: 'Gene.key = "symbol"'}, "Leave out quotes"),
    ({KEYS: "Gene.key = \\users"}, "error a_keys.properties:1: Invalid \\u escape"),
    (
        {KEYS: "Gene.key = name\nGene.key = symbol"},
        "warning a_keys.properties:2: Gene.key is given again, so line 1 is ignored",
    ),
    (
        {KEYS: "Drug.key = name", "schemas/model.yaml": "classes: {drug: }"},
        "warning a_keys.properties:1: no mapping has a drug",
    ),
    ({KEYS: "#" * 2_000_001}, "error a_keys.properties: the file is larger than the limit"),
    ({KEYS: gzip.compress(b"#" * 2_000_001)}, "error a_keys.properties: the file is larger than the limit"),
    ({"schemas/b_keys.properties": "Gene.key = band"}, "warning b_keys.properties:1: Gene.key matches nothing for b"),
    (
        {"schemas/A_keys.properties": ""},
        "warning A_keys.properties: no source is called 'A', so these keys are unused. Did you mean 'a'?",
    ),
    ({"schemas/class_keys.properties": "Gene = symbol"}, "warning class_keys.properties: no source is called"),
    ({"schemas/a_keys.properties.txt": ""}, "warning a_keys.properties.txt: the file is not used"),
    ({"schemas/prefixes.YAML": ""}, "warning prefixes.YAML: the file is not used"),
    ({"schemas/derived.yml": ""}, "warning derived.yml: the file is not used"),
    ({"schemas/expect.yaml.txt": ""}, "warning expect.yaml.txt: the file is not used"),
    ({"schemas/priorities.properties": ""}, "warning priorities.properties: the file is not used"),
    ({"schemas/keys/a_keys.properties": ""}, "warning keys/a_keys.properties: the file is not used"),
    ({f"schemas/{n}_keyDefs.properties": f"Gene.key = {n}" for n in ("band", "name")}, "Gene.key is also defined at"),
    ({RANKS: "Geen = a"}, "error test_priorities.properties:1: unknown class 'Geen'. Did you mean 'Gene'?"),
    (
        {RANKS: "Gene.nme = a"},
        "error test_priorities.properties:1: Gene.nme: Gene has no field 'nme'. Did you mean 'name'?",
    ),
    ({RANKS: "Gene = a, bb"}, "error test_priorities.properties:1: Gene: unknown source 'bb'. Did you mean 'b'?"),
    ({RANKS: "Gene = a b"}, "Separate names with commas"),
    ({RANKS: "Gene = *, a, *"}, "error test_priorities.properties:1: Gene lists '*' twice"),
    ({RANKS: "Gene"}, "error test_priorities.properties:1: Gene lists no source"),
    ({RANKS: "Gene = a, b\ngene = b, a"}, "error test_priorities.properties:2: gene is also ranked at"),
    (
        {RANKS: "Gene.exons = a", "schemas/m.xml": MODEL},
        "error test_priorities.properties:1: Gene.exons is a collection",
    ),
    (
        {RANKS: "Feature = a, b\nGene.name = b, a", "schemas/m.xml": MODEL},
        "error test_priorities.properties:2: `Gene.name = b, a` and `Feature = a, b`",
    ),
    ({RANKS: "One = a\nTwo = b", "schemas/model.yaml": "classes: {gene: {is_a: [one, two]}}"}, "both hold for Gene"),
    ({RANKS: "Feature = a", "schemas/model.yaml": "classes: ["}, "error model.yaml:1: not valid YAML"),
    ({"schemas/model.yaml": "classes:\n  gene: {is_a: x}\n  x: {is_a: gene}"}, "the classes inherit in a circle"),
    (
        {"schemas/model.yaml": "classes:\n  gene: {isa: x}"},
        "error model.yaml:2: classes.gene.isa: unknown key 'isa'. Did you mean 'is_a'?",
    ),
    (
        {"schemas/model.yaml": "classes:\n  gene:\n    is_a: x, y"},
        "error model.yaml:2: classes.gene: 'x, y' is no class name",
    ),
    (
        {"schemas/model.yaml": "classes:\n  genes: {is_a: x}"},
        "warning model.yaml:2: classes.genes: 'genes' is named nowhere else. Did you mean 'gene'?",
    ),
    ({"schemas/model.yaml": "classes:\n  feature:\n  gene: {is_a: featrue}"}, "Did you mean 'feature'?"),
    ({"schemas/m.xml": MODEL.replace("</model>", "")}, "error m.xml:8: not valid XML"),
    (
        {"schemas/m.xml": '<model>\n<class extends="Gene"/></model>'},
        "error m.xml:2: <class> needs the attribute 'name'",
    ),
    (
        {"schemas/m.xml": '<model><class name="Gene" extends="Lost"/></model>'},
        "warning m.xml:1: the parent class 'Lost'",
    ),
    ({"schemas/m.xml": '<model><Class name="Gene"/></model>'}, "warning m.xml:1: <Class> is ignored"),
    (
        {"schemas/m.xml": MODEL, "schemas/n.xml": MODEL.replace("Integer", "String")},
        "error n.xml:3: Feature.length is an attribute of String here",
    ),
    (
        {"schemas/m.xml": f'<!DOCTYPE m [<!ENTITY e0 "ha">{LAUGHS}]><model name="&e10;"/>'},
        "error m.xml:1: XML entities",
    ),
    (
        {"schemas/m.xml": '<!DOCTYPE m [<!ENTITY e SYSTEM "other.txt">]><model>&e;</model>'},
        "error m.xml:1: XML entities",
    ),
    ({"schemas/m.xml": '<!DOCTYPE model SYSTEM "other.dtd"><model/>'}, "error m.xml:1: XML entities"),
    ({"schemas/m.xml": "<a>" * 50_000 + "</a>" * 50_000}, "warning m.xml:1: the file is not used"),
    ({"schemas/m.xml": f'<model>{CHAIN}<class name="C0"/></model>'}, "more ancestors than the limit of 200"),
    (
        {"alignment.yaml": ALIGNMENT.replace("mapping: b", "mapping: bb")},
        "error alignment.yaml:3: equivalences.0.b.mapping: no mapping 'bb'. Did you mean 'b'?",
    ),
    ({"alignment.yaml": ALIGNMENT.replace("gene", "Gene", 1)}, "a binds no entity 'Gene'. Did you mean 'gene'?"),
    (
        {"alignment.yaml": ALIGNMENT.replace("b: name", "b: band")},
        "error alignment.yaml:4: equivalences.0.join_on.b: gene has no property 'band'",
    ),
    ({"alignment.yaml": ALIGNMENT.replace("symbol", "synonyms")}, "'synonyms' is a list"),
    (
        {"alignment.yaml": ALIGNMENT.replace("mapping: b", "mapping: a").replace("symbol", "name")},
        "both sides are the same",
    ),
    (
        {"alignment.yaml": ALIGNMENT + "    kind: similarity"},
        "warning alignment.yaml:2: equivalences.0: a similarity merges nothing",
    ),
]


@pytest.mark.parametrize(("files", "words"), FAULTS, ids=[words[-40:] for _, words in FAULTS])
def test_a_fault_is_reported_once_with_its_place_and_mend(read, files, words):
    findings = read(files)[1]
    assert len(findings) == 1, findings
    assert words in findings[0]


def test_a_link_out_of_the_project_is_not_followed(project, read):
    outside = project.root.parent / "outside"
    outside.write_text("Secret = x")
    (project.root / "schemas").mkdir()
    for name in ("a_keys.properties", "x_priorities.properties", "m.xml", "model.yaml"):
        (project.root / "schemas" / name).symlink_to(outside)
    findings = read({})[1]
    assert ["--allow-outside" in found for found in findings] == [True] * 4


def test_check_needs_only_schemas(project):
    (project.root / ".biotope/project.yaml").unlink()
    (project.root / ".biotope").rmdir()
    project.write("schemas/model.yaml", "classes: {gene: {is_a: [feature]}}")
    project.write(KEYS, "Feature.key = symbol")
    project.write(RANKS, "Gene.name = a, *")
    assert project.run("check").err == ""
    project.write(RANKS, "Gene.name = a, b\nFeature = b, a\nDrug = a")
    assert project.run("check", code=1).err.count("error:") == 4


def test_a_build_reports_the_faults_of_all_files_before_it_reads_a_row(project, mine):
    mine.source("a", gene="id,parent,same_as g,g,x", binds="source,target g,g", slots={"binds": {"key": ["score"]}})
    mine.source("b", locus="id,code,band l,x,y", slots={"locus": {"properties": {"parent": "band"}}})
    mine.keys(a="Gene.key = nothing")
    mine.priorities("Gene = c")
    mine.align(("a.gene.same_as", "b.locus.code"))
    project.write("data/a/gene.csv", b'\xff"')
    text = project.build(code=1).err
    for words in (
        "no field 'nothing'",
        "unknown source 'c'",
        "no property 'score'",
        "'same_as' holds",
        "a reference at",
    ):
        assert words in text
    assert text.count("error:") == 5


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (KEYS, "# keys\nGene.key = symbol, \\\n name\nFeature = central\n"),
        ("schemas/x_keyDefs.properties", "Feature.central = band\n"),
        (RANKS, "Feature = a, *, b\nGene.name = a, *, b\n"),
        ("schemas/model.yaml", "classes:\n  gene: {is_a: [feature, marker]}\n  marker:\n    is_a: feature\n"),
        ("schemas/core.xml", MODEL),
        ("schemas/project.xml", PROJECT),
        ("alignment.yaml", ALIGNMENT),
    ],
)
def test_a_mutated_file_gives_rules_or_findings_with_a_place(read, name, text):
    whole = {
        "schemas/core.xml": MODEL,
        KEYS: "Feature = central",
        "schemas/x_keyDefs.properties": "Feature.central = band",
    }
    assert read(whole | {name: text})[1] == []
    dice = random.Random(name)
    pieces = [
        b"",
        b"\0",
        b"\xff",
        b"\\u",
        b"\n",
        b"gene",
        b"Gene.",
        b"binds",
        *(bytes([c]) for c in b"*.,=:\"'<>&[]{}_ -!"),
    ]
    for _ in range(40):
        content = bytearray(text.encode())
        for _ in range(dice.randint(1, 3)):
            start = dice.randrange(len(content) + 1)
            content[start : start + dice.choice([0, 1, 4, 12])] = dice.choice(pieces)
        assert [
            found
            for found in read({name: bytes(content)})[1]
            if not found.split()[1].partition(":")[0].endswith(("properties", "ml"))
        ] == []
