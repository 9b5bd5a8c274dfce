"""Properties that are resolved in groups give what one table of all claims gives."""

from pipeline.faults.harness import results

import biotope
from biotope.merge.resolve import groups


def test_groups_give_the_same_graph_conflicts_and_warnings(project, monkeypatch):
    for n in range(3):
        rows = f"id,name,own\ng1,name {n},a\ng1,again,b\ng{n + 2},other,c\n"
        slot = f"entities: {{gene: {{record_set: genes, id: id, properties: {{name: name, own{n}: own}}}}}}"
        project.source(f"s{n}", {"genes.csv": rows}, slot)
    project.write("schemas/test_priorities.properties", "Gene = s2, *")
    project.write("schemas/curation.yaml", "- {node: g1, set: {own1: z}, reason: a typo}")

    def build():
        with biotope.build(project.root, force=True, on_conflict="warn") as built:
            return (results(built.build_dir), built.warnings), {step.name for step in built.steps}

    whole, _ = build()
    for limit, value in (("_SPARSE", 0), ("_CELLS_PER_GROUP", 0), ("_MOST_JOINS", 2)):
        monkeypatch.setattr(groups, limit, value)
    grouped, steps = build()
    assert "gene_group_3_winners" in steps
    assert grouped == whole
