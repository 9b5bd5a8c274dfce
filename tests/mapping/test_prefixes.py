import json

import pytest

from biotope.model.prefixes import Prefix, PrefixMap

OBO = "http://purl.obolibrary.org/obo/"
ENTRIES = [
    {"prefix": "OMIM", "prefix_synonyms": ["MIM"], "uri_prefix": "https://omim.example/entry/"},
    {"prefix": "SCTID", "prefix_synonyms": ["SNOMED_*"]},
    {"prefix": "VET", "prefix_synonyms": ["SNOMED_VET*"]},
    {"prefix": "obo", "uri_prefix": OBO, "pattern": "^.+$"},
    {"prefix": "HP", "uri_prefix": f"{OBO}HP_", "uri_prefix_synonyms": ["HP_"]},
]
SPELLINGS = {
    "mim:1": "OMIM:1",
    "Omim:2:b": "OMIM:2:b",
    "https://omim.example/entry/3": "OMIM:3",
    "snomed_2024:4": "SCTID:4",
    "snomed_vet_1:5": "VET:5",
    f"{OBO}HP_6": "HP:6",
    f"{OBO}GO_7": "obo:GO_7",
    "HP_8": "HP:8",
    "mim": "mim",
    "snomed_9": "snomed_9",
    "mimic:10": "mimic:10",
}
MAPPING = """
    entities:
      disease:
        record_set: t
        id: id
        properties: {raw: id, parent: {entity: disease, value: "MIM:1"}}
"""


@pytest.mark.parametrize("unused", [0, 50], ids=["small map", "large map"])
def test_ids_and_references_are_respelled_and_properties_are_not(project, unused):
    others = [{"prefix": f"P{n}", "uri_prefix": f"https://example.org/{n}/"} for n in range(unused)]
    project.write("schemas/prefixes.yaml", json.dumps(ENTRIES + others))
    project.source("d", {"t.csv": "id,n\n" + "".join(f"{written},1\n" for written in SPELLINGS)}, MAPPING)
    project.build("--target", "rdf")
    assert project.nodes() == {kept: ("disease", {"raw": written}) for written, kept in SPELLINGS.items()}
    assert {target for _, _, target, _ in project.edges()} == {"OMIM:1"}
    assert f"<{OBO}HP_8> " in project.read("build/biocypher-out/graph.nt")

    project.write("schemas/prefixes.yaml", "- {prefix: MIM}")
    project.build()
    assert "MIM:1" in project.nodes()


def test_python_respells_as_sql_does():
    entries = ({key: value for key, value in entry.items() if key != "pattern"} for entry in ENTRIES)
    prefixes = PrefixMap(tuple(Prefix(**entry) for entry in entries))
    assert {written: prefixes.respelled(written) for written in SPELLINGS} == SPELLINGS


def test_all_faults_of_the_file_come_with_their_lines(project):
    project.write(
        "schemas/prefixes.yaml",
        """
        - {prefix: OMIM, prefix_synonyms: [MIM]}
        - {prefix: mim}
        - {prefix: "HP:"}
        - {prefix: GO, synonyms: [go]}
        """,
    )
    text = project.run("check", code=1).text
    assert all(f"prefixes.yaml:{line}" in text for line in (2, 3, 4))
    assert "'mim' is listed on line 1 too" in text


def test_the_lines_that_view_suggests_mend_the_orphans(project):
    rows = f"id,parent\nHP:1,hp:2\nHP:2,HP_1\nOMIM:3,MIM:4\nOMIM:4,{OBO}HP_1\n"
    relation = "is_a: {record_set: t, source: {entity: term, field: id}, target: {entity: term, field: parent}}"
    project.source("d", {"t.csv": rows}, f"entities: {{term: {{record_set: t, id: id}}}}\nrelations:\n  {relation}")
    lines = {}
    for _ in range(4):
        project.build()
        groups = project.run("view", "--json").json["orphans"]
        suggested = filter(None, (cause["suggested_line"] for group in groups for cause in group["causes"]))
        lines |= {line.split(",")[0].rstrip("}"): line for line in suggested}
        project.write("schemas/prefixes.yaml", "\n".join(lines.values()))
    assert "- {prefix: OMIM, prefix_synonyms: [MIM]}" in lines.values()
    assert project.metrics()["orphaned_count"] == 0
