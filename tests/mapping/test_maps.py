"""`nmap:` and `dupmap:` on a slot."""

import pytest

import biotope

MAPPING = """
    entities:
      marker:
        record_set: digest
        nmap: marker.nmap
        dupmap: schemas/marker.dupmap
        id: code
        properties: {platform: platform_id}
"""
PLATFORMS = "platform_id,name,version\n1,KASP,1\n2,GBS,1\n3,GBS,2\n"


@pytest.fixture
def tsv(project):
    """Write a file whose lines are given with `|` for a tab."""
    return lambda name, *lines: project.write(name, "\n".join([*lines, ""]).replace("|", "\t").encode())


@pytest.fixture(autouse=True)
def maps(tsv):
    tsv("schemas/marker.nmap", "platform_name,v|platform_id|platform|name,version|platform_id|", "absent|x|y|z|id|")
    tsv("schemas/marker.dupmap", "name|name|text", "platform_id|platform_id|integer")


def digest(*rows):
    return "\n".join(["code,name,platform_name,v", *rows, ""])


def platforms(project):
    return {node: properties.get("platform") for node, (_, properties) in project.nodes().items()}


def test_ids_are_looked_up_and_duplicates_skipped(project):
    rows = digest("a,007,KASP,1", "b,7,KASP,1", "c,007,KASP,01", "d,007,GBS,2", "e,old,GBS,1", "f,bare,,")
    files = {"digest.csv": rows, "platform.csv": PLATFORMS, "marker.csv": "name,platform_id\nold,2\n"}
    project.source("lab", files, MAPPING)
    err = project.build().err
    assert platforms(project) == {"a": 1, "b": 1, "d": 3, "f": None}
    assert "skipped 2 duplicates: 1 of an earlier row, 1 of a row of marker" in err
    assert "platform_id is null for 1 row with no platform_name" in err


def test_a_name_that_matches_nothing_or_several_rows_stops_the_build(project):
    rows = "code,name,platform_name\na,m,KASP\nb,m,GBS\nc,m,kasp\n"
    project.source("lab", {"digest.csv": rows, "platform.csv": PLATFORMS}, MAPPING)
    err = project.build(code=1).err
    assert "schemas/marker.nmap:1: no platform_id for 2 rows" in err
    assert "data/lab/digest.csv row 2: platform_name 'GBS' matches 2 rows of platform" in err
    assert "row 3: platform_name 'kasp' matches no row of platform" in err
    with pytest.raises(biotope.BiotopeError) as raised:
        biotope.build()
    (error,) = (finding for finding in raised.value.findings if finding.severity == "error")
    assert (error.code, error.facts["count"]) == ("unmatched_name", 2)
    assert [(example["file"], example["row"]) for example in error.facts["examples"]] == [
        ("data/lab/digest.csv", 2), ("data/lab/digest.csv", 3),
    ]  # fmt: skip


def test_a_table_of_another_manifest_and_changes_to_it_or_to_the_map(project, tsv):
    project.source("lab", {"digest.csv": digest("a,m,KASP,1", "b,m,GBS,1")}, MAPPING)
    assert "marker.nmap:1: no manifest has a record set 'platform'" in project.run("check", code=1).err
    project.write("data/terms/platform.csv", PLATFORMS)
    project.run("add", "data/terms")
    project.build()
    assert platforms(project) == {"a": 1, "b": 2}
    project.write("data/terms/platform.csv", PLATFORMS.replace("1,KASP", "19,KASP"))
    project.build()
    assert platforms(project) == {"a": 19, "b": 2}
    tsv("schemas/marker.dupmap", "name|name|text")
    project.build()
    assert platforms(project) == {"a": 19}
    project.write("data/more/platform.csv", PLATFORMS)
    project.run("add", "data/more")
    assert "2 record sets are called 'platform'" in project.run("check", code=1).err


def test_an_unchanged_build_does_nothing_until_another_file_would_be_read(project, tsv):
    project.source("lab", {"digest.csv": digest("a,m,GBS,2"), "platform.csv": PLATFORMS}, MAPPING)
    project.build()
    assert platforms(project) == {"a": 3}
    assert biotope.build(targets=["jsonl"]).steps == []
    tsv("marker.nmap", "v|platform_id|platform|platform_id|version|")  # comes before the one in schemas/
    project.build()
    assert platforms(project) == {"a": 1}
    project.write("data/more/marker.csv", "name,platform_id\nm,1\n")  # the dupmap's table, in a new manifest
    project.run("add", "data/more")
    assert "1 of a row of marker" in project.build().err


def test_faults_of_the_maps_are_found_without_rows(project, tsv):
    project.source("lab", {"digest.csv": digest("a,m,KASP,1"), "platform.csv": PLATFORMS}, MAPPING)
    tsv("schemas/marker.nmap", "platform_name|platform_id|platform|nam|platform_id|")
    tsv("schemas/marker.dupmap", "nme|name|text")
    err = project.run("check", code=1).err
    assert "marker.nmap:1: platform has no column 'nam'. Did you mean 'name'?" in err
    assert "marker.dupmap:1: digest has no column 'nme'. Did you mean 'name'?" in err
    mapping = project.read("mappings/lab.mapping.yaml")
    for name, message in {"../outside.nmap": "outside the project", "markr.nmap": "there is no map file"}.items():
        project.write("mappings/lab.mapping.yaml", mapping.replace("marker.nmap", name))
        assert message in project.run("check", code=1).err
