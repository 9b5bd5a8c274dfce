"""InterMine's own files, and 44 small merges with what InterMine 5.1.0 made of each."""

import json
import re
import shutil
from pathlib import Path

import networkx as nx
import pytest

PAGE = Path(__file__).parents[2] / "docs" / "from-intermine.md"

ERRORS = {
    "conflicting_values": " differ on ",
    "source_not_in_priority_list": "omits",
    "undefined_key_name": "_keyDefs.properties defines",
    "incompatible_classes": "a node has one label",
}

# Where a rule of ours gives another result: the words of the error, or each node's values and, after `>`, its edges.
DIFFERENT = {
    "higher-ranked-null-erases": ["N1", "1970 Ines i@a.example >N1"],
    "higher-ranked-null-first": ["1971 Ines"],
    "primitive-default-conflicts": ["3 Ines"],
    "keys-order-splits": ["1970 Ines i@x.example"],
    "subclass-key-misses-superclass-object": ["Ines"],
    "key-target-has-no-key": ["Oslo", "North >Oslo"],
    "losing-key-value-forgotten": ["555-02 N1"],
    "duplicates-in-one-source": ["Ines"],
    "first-source-duplicates-kept": ["1970 Ines"],
    "first-source-duplicates-fail-later": ["1970 Ines"],
    "later-source-new-duplicates": ["Abe", "Zed", "1970 Ines"],
    "bridge-of-one-sources-objects": ["555-01 N1"],
    "bridge-leaves-dangling-reference": ["555-01 N1", "Ines >555-01 N1", "Omar >555-01 N1"],
    "reference-to-missing-item": ["Ines"],
    "one-to-one-repointed": ["N1 >Omar", "S2 >Omar", "Ines >N1", "Omar >N1"],
    "one-to-many-side-ignored": ["Ines", "N1 >Ines"],
    "superclass-and-subclass-entries": ["1970 Ines"],
    "classes-accumulate": "a node has one label",
    "wildcard-disagreement-masked": "the sources under *",
    "unlisted-source-fills-null": "omits",
    "unknown-source-in-priorities": "unknown source 'ghost'",
    "keys-by-type-priorities-by-name": "unknown source 'roster'",
}


@pytest.fixture(scope="module")
def corpus(shared):
    return shared / "corpus" / "intermine"


@pytest.fixture(scope="module")
def scenarios(corpus):
    """Each scenario with its model."""
    files = [json.loads(path.read_text()) for path in sorted(corpus.glob("scenarios*.json"))]
    return [
        (case, file["model"]) for file in files for cases in file.values() if isinstance(cases, list) for case in cases
    ]


def model_xml(model):
    classes = ""
    for name, parts in model.items():
        members = [f'<attribute name="{field}" type="{kind}"/>' for field, kind in parts.get("attributes", {}).items()]
        for tag in "reference", "collection":
            members += [
                f'<{tag} name="{n}" referenced-type="{to["to"]}"/>' for n, to in parts.get(f"{tag}s", {}).items()
            ]
        classes += f'<class name="{name}" extends="{" ".join(parts.get("extends", ()))}">{"".join(members)}</class>'
    return f"<model>{classes}</model>"


def properties_text(entries):
    return "".join(f"{name} = {', '.join(items)}\n" for name, items in entries.items())


def members(model, kind):
    return {field: about["to"].lower() for parts in model.values() for field, about in parts.get(kind, {}).items()}


def write_source(mine, file, source, model):
    """A class becomes an entity, a reference a property with `entity:`, and a collection a relation."""
    references, collections = members(model, "references"), members(model, "collections")
    rows, slots, prefix = {}, {}, source["name"] + ":"
    for item in source["objects"]:
        fields = {name: prefix + value if name in references else value for name, value in item["fields"].items()}
        for label in map(str.lower, item["classes"]):
            rows.setdefault(label, []).append({"id": prefix + item["id"]})
            for name, value in fields.items():
                if name in collections:
                    ends = {"source": label, "target": collections[name]}
                    slots[f"has_{name}"] = {end: {"entity": entity, "field": end} for end, entity in ends.items()}
                    pairs = [{"source": prefix + item["id"], "target": prefix + target} for target in value]
                    rows.setdefault(f"has_{name}", []).extend(pairs)
                    continue
                rows[label][-1][name] = value
                if name in references:
                    pointers = slots.setdefault(label, {"properties": {}})["properties"]
                    pointers[name] = {"field": name, "entity": references[name]}
    tables = {}
    for label, found in rows.items():
        columns = list(dict.fromkeys(name for row in found for name in row))
        tables[label] = " ".join(
            [",".join(columns), *(",".join(str(row.get(c, "")) for c in columns) for row in found)]
        )
    mine.source(file, slots=slots, top={"source": source["name"]}, **tables)
    mine.keys(**{source.get("type", source["name"]): properties_text(source["keys"])})


def as_graph(nodes, edges):
    """A many-to-many link counts once, whichever side gave it."""
    graph = nx.DiGraph()
    graph.add_nodes_from((id_, {"is": node}) for id_, node in nodes.items())
    for source, name, target in edges:
        source, name, target = (target, "branches", source) if name == "suppliers" else (source, name, target)
        graph.add_edge(source, target, names=graph.get_edge_data(source, target, {"names": set()})["names"] | {name})
    return graph


def intermines_graph(objects, model):
    """`staff` is left out: InterMine derives it from `branch`."""
    linking, nodes, edges = members(model, "references") | members(model, "collections"), {}, []
    for item in objects:
        values = {name: value for name, value in item["fields"].items() if name not in linking}
        nodes[item["id"]] = "+".join(item["classes"]).lower(), values
        for name in item["fields"].keys() - values.keys() - {"staff"}:
            targets = item["fields"][name]
            edges += [(item["id"], name, target) for target in ([targets] if isinstance(targets, str) else targets)]
    return as_graph(nodes, edges)


def our_graph(project):
    nodes = project.nodes()
    for _, properties in nodes.values():
        properties.pop("same_as", None)
    return as_graph(nodes, [(source, label.partition("_")[2], target) for source, label, target, _ in project.edges()])


def described(graph):
    values = {id_: " ".join(sorted(map(str, node[1].values()))) for id_, node in graph.nodes(data="is")}
    return sorted(" >".join([values[id_], *sorted(values[target] for target in graph[id_])]) for id_ in graph)


@pytest.mark.parametrize("number", range(44))
def test_a_scenario_gives_intermines_result_or_is_listed(project, mine, scenarios, number):
    case, model = scenarios[number]
    project.write("schemas/model.xml", model_xml(model))
    project.write("schemas/test_keyDefs.properties", properties_text(case.get("central_keys", {})))
    mine.priorities(properties_text(case["priorities"]))
    listed = "".join(f'<source name="{s["name"]}" type="{s.get("type", s["name"])}"/>' for s in case["sources"])
    project.write("schemas/project.xml", f"<project><sources>{listed}</sources></project>")
    for index, source in enumerate(case["sources"]):
        write_source(mine, f"s{index}", source, model)
    run, expect = project.build(code=None), case["expect"]

    if run.code:
        agrees = ERRORS.get(expect.get("error"), "\0") in run.err
    else:
        agrees = "objects" in expect and nx.is_isomorphic(
            our_graph(project), intermines_graph(expect["objects"], model), dict.__eq__, dict.__eq__
        )
    assert agrees == (case["id"] not in DIFFERENT), (case["id"], run.text)
    if isinstance(ours := DIFFERENT.get(case["id"]), str):
        assert run.code == 1
        assert ours in run.err
    elif ours:
        assert described(our_graph(project)) == sorted(ours), case["id"]


def test_the_docs_list_exactly_the_scenarios_that_differ(scenarios):
    ids = {case["id"] for case, _ in scenarios}
    assert len(ids) == 44
    assert ids & set(re.findall(r"`([\w-]+)`", PAGE.read_text())) == set(DIFFERENT)
    assert f"{44 - len(DIFFERENT)} give InterMine's result" in PAGE.read_text()


@pytest.mark.parametrize(
    ("patterns", "found"),
    [
        (["bio-model/merged-example/*"], []),
        (
            ["bio-model/*.*", "bio-sources/*"],
            [("warning", "unknown class 'Region'"), ("warning", "unknown class 'NcRNA'")],
        ),
        (
            ["bio-model/*.*", "bio-sources/*.xml", "alliancemine/*.*"],
            [("error", "Publication has no field 'pubXrefId'"), ("error", "Publication has no field 'citation'")],
        ),
        (
            ["testmodel/*"],
            [("warning", "testmodel_data.xml:2: the file is not used"), ("error", "testsource5_keys.properties:1: ")],
        ),
    ],
    ids=["merged-example", "bio-sources", "alliancemine", "testmodel"],
)
def test_check_reads_real_files_in_a_project_with_only_schemas(project, corpus, patterns, found):
    shutil.rmtree(project.root / ".biotope")
    for path in (path for pattern in patterns for path in corpus.glob(pattern)):
        project.write(f"schemas/{path.name}", path.read_bytes())
    lines = project.run("check", code=int("error" in dict(found))).err.splitlines()
    assert len(lines) == len(found), lines
    for line, (severity, words) in zip(lines, found, strict=True):
        assert line.startswith(severity)
        assert words in line
