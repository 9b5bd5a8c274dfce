import shutil
from collections import Counter

MAPPING = """
    croissant: .biotope/datasets/data/test-uniprot.jsonld
    lookups:
      eco:
        croissant: .biotope/datasets/data/gaf-eco-mapping.jsonld
        record_set: gaf-eco-mapping
        where: reference = 'Default'
        key: code
        value: eco
        missing: fail
    entities:
      protein: {record_set: test-uniprot, id: db_object_id}
      term: {record_set: test-uniprot, id: go_id}
    relations:
      annotation:
        record_set: test-uniprot
        where: NOT negated
        label: relation
        source: {entity: protein, field: db_object_id}
        target: {entity: term, field: go_id}
        properties:
          evidence: {field: evidence_code, lookup: eco, merge: collect}
          rows: {field: go_id, merge: count}
"""


def test_go_annotations_take_one_relation_slot_and_the_eco_lookup(project, shared):
    data = shutil.copytree(shared / "corpus/formats/gaf", project.root / "data", copy_function=shutil.copyfile)
    project.run("add", "data/test-uniprot.gaf")
    project.run("add", "data/gaf-eco-mapping.txt", "--comment", "#", "--columns", "code,reference,eco")
    project.write("mappings/goa.mapping.yaml", MAPPING)
    project.build()

    def rows(name, comment):
        return [line.split("\t") for line in (data / name).read_text().splitlines() if line and line[0] != comment]

    eco = {code: eco for code, reference, eco in rows("gaf-eco-mapping.txt", "#") if reference == "Default"}
    annotations = [row for row in rows("test-uniprot.gaf", "!") if "NOT" not in row[3].split("|")]
    counts = Counter((row[1], row[3], row[4]) for row in annotations)
    evidence = {
        edge: sorted({eco[row[6]] for row in annotations if (row[1], row[3], row[4]) == edge}) for edge in counts
    }
    assert len({label for _, label, _ in counts}) > 1
    assert project.edges() == [(*edge, {"evidence": evidence[edge], "rows": counts[edge]}) for edge in sorted(counts)]
