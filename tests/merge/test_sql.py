"""The merge's SQL has the users' own names in it, which must not collide with its own."""

import re

import pytest

import biotope

NAMES = ["value", "claim", "node", "order", "Name", "name", "name__claim", "_element", "kind", "element", "label"]


@pytest.mark.parametrize("twin", ["", f" b2,k,{','.join('y' * len(NAMES))}"], ids=["by_join", "by_aggregate"])
def test_properties_may_have_the_names_of_the_merges_columns(project, mine, twin):
    columns = ",".join(f"c{n}" for n in range(len(NAMES)))
    for source, value, more in (("a", "x", ""), ("b", "y", twin)):
        cells = ",".join(f"{value}{'' if value == 'y' else n}" for n in range(len(NAMES)))
        genes, binds = f"id,vertex,{columns} {source}1,k,{cells}{more}", f"s,t,{columns} {source}1,gone,{cells}"
        mapped = ", ".join(f"{name}: c{n}" for n, name in enumerate(NAMES))
        mapping = f"""
            entities:
              gene: {{record_set: genes, id: id, properties: {{vertex: vertex, {mapped}}}}}
            relations:
              binds:
                record_set: binds
                source: {{entity: gene, field: s}}
                target: {{entity: gene, field: t}}
                key: []
                properties: {{{mapped}}}
            """
        project.source(source, {"genes.csv": genes.replace(" ", "\n"), "binds.csv": binds.replace(" ", "\n")}, mapping)
    mine.keys(a="Gene.key = vertex")
    values = {name: f"x{n}" for n, name in enumerate(NAMES)}
    with biotope.build(targets=["jsonl"], orphans="stub") as graph:
        explained = (
            graph.explain("b1")["properties"][1:],
            graph.explain("b1", "binds", "gone")["edges"][0]["properties"],
        )
    assert values.items() <= project.nodes()["a1"][1].items()
    assert project.edges() == [("a1", "binds", "gone", values)]
    for properties in explained:
        assert {each["name"]: (each["value"], each["losers"][0]["value"]) for each in properties} == {
            name: (value, "y") for name, value in values.items()
        }


def test_steps_name_their_properties_and_slots(mine):
    mine.source("a", gene="id,symbol,name a1,A,x", binds="source,target a1,gone")
    mine.source("b", gene="id,symbol,name b1,A,y b2,A,z")
    mine.keys(a="Gene.key = symbol")
    mine.priorities("Gene = b, a")
    steps = {step.name: step for step in biotope.build(targets=["jsonl"]).steps}
    assert re.search(r'arg_min\("?name\b', steps["gene_winners"].sql)
    assert steps["gene_winners"].about == "mappings/a.mapping.yaml:1, mappings/b.mapping.yaml:1 gene"
    assert "WHERE (_no_source OR _no_target)" in steps["binds_orphans"].sql
    assert not [name for name, step in steps.items() if re.search(r"\b(\d{15,}|v0)\b", step.sql)]
