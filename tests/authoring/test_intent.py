import io

INTENT = ".biotope/project.yaml"


def test_lists_append_once_and_can_be_cleared(project):
    project.run("map", "-p", "Who: grows?", "-e", "Seed lot", "-e", "grower", "-r", "supplies", "-s", "a register")
    project.run("map", "-e", "seed_lot", "-e", "no", "--clear-relations", "-r", "buys", "--notes", "007")
    assert project.run("map", "--json").json == {
        "name": "test", "purpose": "Who: grows?", "required_entities": ["Seed lot", "grower", "no"],
        "required_relations": ["buys"], "data_sources": ["a register"], "notes": "007",
    }  # fmt: skip
    project.run("map", "--clear-entities", "--clear-sources")
    shown = project.run("map", "--show").out
    assert "entities:\n" in shown
    assert "relations: buys" in shown


def test_the_file_keeps_its_comments_keys_and_line_ends(project):
    typed = "\ufeff# ours\r\nname: 'x'  # short\r\nowner: Ada\r\nrequired_entities:\r\n  - gene  # first\r\n"
    project.write(INTENT, typed.encode())
    project.run("map", "-e", "drug")
    assert project.read(INTENT) == typed + "  - drug\r\n"


def test_names_that_no_mapping_could_bind_are_refused_together(project):
    errors = project.run("map", "-e", "3d model", "-e", "gene", "-r", "Gene", code=2).err
    assert "'3d model'" in errors
    assert "too like the entity 'gene'" in errors
    assert project.read(INTENT) == "name: test\n"


def test_a_faulty_file_is_not_overwritten(project):
    project.write(INTENT, "name: x\nrequired_entities: gene\n")
    assert f"{INTENT}:2" in project.run("map", "-e", "drug", code=1).err
    assert project.read(INTENT) == "name: x\nrequired_entities: gene\n"


def test_flags_before_a_subcommand_are_not_ignored(project):
    assert "map preview" in project.run("map", "-e", "gene", "preview", code=2).err


def test_questions_lead_to_a_mapping_that_builds_and_can_be_resumed(project, monkeypatch):
    project.write("data/farm/lots.csv", "lot,grower: name,kg\n1,Ada,5\n2,Bo,7\n")
    project.run("add", "data/farm")
    first = ["Who grows?", "lot, grower", "grew", "lost", "lots", "lot", "lot", "kilo", "kg", "", ""]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(first) + "\n"))
    asked = project.run("map", "-c", "data/farm").out
    assert "Did you mean 'lots'" in asked
    second = ["lots", "grower: name", "", "", "lots", "grower", "grower: name", "lot", "lot", "lot", ""]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(second) + "\n"))
    project.run("map", "--mapping", "mappings/farm.mapping.yaml")
    project.build()
    assert project.nodes()["lot:1"] == ("lot", {"kg": 5})
    assert project.edges() == [("Ada", "grew", "lot:1", {}), ("Bo", "grew", "lot:2", {})]


def test_questions_add_the_slots_that_a_mapping_lacks(project, monkeypatch):
    project.source("farm", {"lots.csv": "lot\nA\n"}, "entities: {}  # mine\n")
    project.run("map", "-e", "lot")
    monkeypatch.setattr("sys.stdin", io.StringIO("lots\nlot\n\n\n"))
    project.run("map", "-c", "data/farm")
    project.build()
    assert project.nodes() == {"A": ("lot", {})}
    assert "# mine" in project.read("mappings/farm.mapping.yaml")
