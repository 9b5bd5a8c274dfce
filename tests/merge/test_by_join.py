import random

import pytest

import biotope

MAPPING = """
entities:
  place: {record_set: genes, id: {field: place, transform: as_curie, args: {prefix: SOURCE}}, properties: {code: place}}
  gene:
    record_set: genes
    id: id
    properties:
      symbol: symbol
      name: name
      size: size
      tags: {field: tags, split: ";"}
      place: {entity: place, field: place, transform: as_curie, args: {prefix: SOURCE}}
"""


@pytest.mark.parametrize("priorities", ["Gene = c, a, b\nGene.name = b, *\nGene.tags = a", None])
def test_slots_side_by_side_give_what_the_general_way_gives(project, priorities):
    chance = random.Random(1)
    for source in "abc":
        cells = (["x", "y", ""], ["1", "2", ""], ["s;t", "t", ""], ["p", "q", ""])
        rows = [f"{source}{n},S{n},{','.join(map(chance.choice, cells))}" for n in range(60) if chance.random() < 0.7]
        table = "\n".join(["id,symbol,name,size,tags,place", *rows, f"{source}_last,{source},,,,\n"])
        project.source(source, {"genes.csv": table}, MAPPING.replace("SOURCE", source))
        project.write(f"schemas/{source}_keys.properties", "Gene.key_symbol = symbol\nPlace.key_code = code\n")
    if priorities:
        project.write("schemas/x_priorities.properties", priorities)

    def build():
        steps = {step.name for step in biotope.build(targets=["jsonl"], on_conflict="warn").steps}
        nodes = {id_: node for id_, node in project.nodes().items() if id_ != "a_last"}
        return "gene_losers" in steps, nodes, project.edges(), project.read("build/reports/conflicts.csv")

    was_general, *abreast = build()
    project.write("data/a/genes.csv", project.read("data/a/genes.csv") + "a_twin,a,,,,\n")  # two ids of one slot merge
    is_general, *general = build()
    assert (was_general, is_general) == (False, True)
    assert general == abreast
    assert project.metrics()["conflicts"] > 30
