from biotope.core.yamlfile import read_yaml


def source(project, name, entity, table):
    properties = ", ".join(f"{column}: {column}" for column in table.split("\n")[0].split(",")[1:])
    project.source(
        name, {"t.csv": table}, f"entities: {{{entity}: {{record_set: t, id: k, properties: {{{properties}}}}}}}"
    )


def proposals(project, *names):
    return project.run("propose-alignment", *names, "--json").json["equivalences"]


def test_values_decide_not_names_and_the_result_builds(project):
    source(project, "a-genes", "gene", "k,ens_id,name\nh:1,E1,one\nh:2,E2,two\nh:3,E3,three\n")
    source(project, "proteins", "protein", "k,gene,name\nu:9,E1,nine\nu:8,E2,eight\n")
    before = project.read("mappings/proteins.mapping.yaml")
    printed = project.run("propose-alignment", "a-genes", "proteins", "--stdout").out
    assert not (project.root / "alignment.yaml").exists()
    assert "Review it" in project.run("propose-alignment").out
    assert project.read("alignment.yaml") == printed
    (found,) = read_yaml(project.root / "alignment.yaml", "").data["equivalences"]
    assert found == {
        "a": {"mapping": "a-genes", "node_type": "gene"}, "b": {"mapping": "proteins", "node_type": "protein"},
        "kind": "same_node", "join_on": {"a": "ens_id", "b": "gene"}, "confidence": 0.75,
        "reason": "2 values in common, such as 'E1': 67% of a-genes.gene.ens_id and 100% of proteins.protein.gene",
    }  # fmt: skip
    assert project.read("mappings/proteins.mapping.yaml") == before
    assert not (project.root / "build").exists()
    project.build()
    assert {key: found[1].get("same_as") for key, found in project.nodes().items()} == {
        "h:1": ["u:9"], "h:2": ["u:8"], "h:3": None,
    }  # fmt: skip
    assert proposals(project, "proteins", "a-genes")[0]["a"]["mapping"] == "proteins"


def test_counters_and_categories_merge_nothing(project):
    source(project, "a", "gene", "k,id,species\n" + "".join(f"g{n},{n},human\n" for n in range(9)))
    source(project, "b", "drug", "k,id,species\n" + "".join(f"d{n},{n},human\n" for n in range(9)))
    (found,) = proposals(project)
    assert (found["kind"], found["join_on"]["a"]) == ("similarity", "id")
    assert "by chance" in found["reason"]


def test_a_number_matches_its_text_and_repeats_lower_the_confidence(project):
    source(project, "a", "gene", "k,entrez\na1,7157\na2,672\na3,675\na4,675\n")
    source(project, "b", "gene", "k,entrez\nb1,7157\nb2,672\nb3,675\nb4,none\n")
    (found,) = proposals(project)
    assert found["confidence"] == round(0.85 * 3 / 4, 2)
    assert "a.gene.entrez has 3 values on 4 nodes" in found["reason"]


def test_what_ids_or_keys_join_already_is_not_proposed(project):
    source(project, "a", "gene", "k,symbol\ng1,TP53\n")
    source(project, "b", "gene", "k,symbol\ng1,TP53\n")
    source(project, "c", "gene", "k,symbol\nx1,TP53\n")
    assert [(found["a"]["mapping"], found["b"]["mapping"]) for found in proposals(project)] == [("a", "c"), ("b", "c")]
    project.write("schemas/c_keys.properties", "Gene.key = symbol")
    assert proposals(project) == []


def test_refusals(project):
    source(project, "a", "gene", "k,symbol\ng1,TP53\n")
    assert "two or more" in project.run("propose-alignment", "a", "mappings/a.mapping.yaml", code=2).err
    source(project, "b", "gene", "k,symbol\ng2,HBB\n")
    project.write("alignment.yaml", "mine")
    assert "--force" in project.run("propose-alignment", code=1).err
    assert project.read("alignment.yaml") == "mine"
    assert "0 proposals" in project.run("propose-alignment", "--force").out
    project.write("mappings/b.mapping.yaml", project.read("mappings/b.mapping.yaml").replace("id: k", "id: kk"))
    assert "b.mapping.yaml:2" in project.run("propose-alignment", "--stdout", code=1).err
