"""`add URL --into FOLDER`, and `fetch` for what it recorded."""

import json
import shutil

import duckdb
import pytest


def add(data, site, *names, options=(), code=0):
    return data.project.run("add", *(f"{site.url}/{name}" for name in names), "--into", "data/d", *options, code=code)


def test_a_clone_gets_its_data_back_and_takes_a_new_version_only_when_asked(data, project, site):
    site.files |= {"t.csv": b"id\na\n", "u.csv": b"id\nx\n"}
    add(data, site, "t.csv", "u.csv")
    assert "left as it is" in add(data, site, "t.csv").out and len(site.log) == 2
    project.write("mappings/m.yaml", f"croissant: {data.MANIFEST}\nentities:\n  x: {{record_set: t, id: id}}\n")
    shutil.rmtree(project.root / "data")
    assert "data/d/t.csv is missing. Run `biotope fetch`" in project.build(code=1).err
    assert project.run("fetch").out.count("checksum verified") == 2
    assert project.run("check").err == ""

    site.files["t.csv"], before = b"id,n\na,1\nb,2\n", data.manifest
    assert "biotope fetch --update" in project.run("fetch", "--force", code=1).err
    assert data.rows() == [{"id": "a"}]
    site.log.clear()
    told = project.run("fetch", "--update", "--json").json
    assert [asked.status for asked in site.log] == [200, 304]
    assert [(each["name"], each["rows"], each["rows_before"]) for each in told["datasets"][0]["record_sets"]] == [
        ("t", 2, 1)
    ]
    assert data.manifest["recordSet"][1] == before["recordSet"][1]
    assert data.read().rows[1] == {"id": "b", "n": 2} and not data.read().warnings
    assert project.run("fetch", "--update").out.count("Unchanged") == 2


def test_an_update_says_that_the_version_is_the_old_one(data, project, site):
    site.files["t.csv"] = b"id\na\n"
    add(data, site, "t.csv", options=("--version", "May", "--name", "Lab"))
    assert project.run("fetch", "--update").err == ""
    site.files["t.csv"] = b"id\nb\n"
    assert "its version is still May" in project.run("fetch", "--update").err
    project.run("add", "data/d", "--rebake", "--version", "June")
    assert (data.manifest["version"], data.manifest["name"]) == ("June", "Lab")
    site.files["t.csv"] = b"id\nc\n"
    assert "--memory-limit 2GB" in project.run("fetch", "--update", "--memory-limit", "plenty", code=1).err


def test_flags_are_for_the_files_that_are_named_and_urls_outlive_force(data, project, site):
    site.files |= {"t.csv": b"id\nNA\n", "u.txt": b"! note\na\tNA\n"}
    add(data, site, "t.csv")
    (project.root / "data/d/t.csv").unlink()
    add(data, site, "u.txt", options=["--comment", "!", "--columns", "id,n", "--null-value", "NA"])
    project.run("fetch", "data/d")
    assert (data.rows("t"), data.rows("u")) == ([{"id": "NA"}], [{"id": "a", "n": None}])
    data.add("--force", "--header", code=None)
    assert [each["contentUrl"] for each in data.manifest["biotope:downloads"]] == [
        f"{site.url}/t.csv",
        f"{site.url}/u.txt",
    ]


def test_a_union_is_not_built_from_some_of_its_files(data, project, site):
    site.files |= {"jan.csv": b"id\na\n", "feb.csv": b"id\nb\n"}
    add(data, site, "jan.csv", options=["--union"])
    add(data, site, "feb.csv")
    (project.root / "data/d/jan.csv").unlink()
    with pytest.raises(Exception, match=r"jan\.csv is missing. Run `biotope fetch`"):
        data.rows("d")
    project.run("fetch")
    assert data.rows("d") == [{"id": "b"}, {"id": "a"}]


def test_a_file_that_is_there_is_not_replaced_unasked(data, project, site):
    site.files["t.csv"] = b"id\na\n"
    data.write("t.csv", "id\nmine\n")
    assert "is another file" in add(data, site, "t.csv", code=1).err
    add(data, site, "t.csv", options=["--force"])
    data.write("t.csv", "id\nmine\n")
    assert "left as it is" in project.run("fetch").err
    assert (data.rows(), len(site.log)) == ([{"id": "mine"}], 2)


def test_the_server_names_a_file_and_a_key_is_not_recorded(data, project, site):
    disposition = "attachment; filename*=UTF-8''..%2Fg%C3%A8nes.csv"
    site.files["get.php"] = lambda ask: ask.send(200, b"id\na\n", Content_Disposition=disposition)
    told = add(data, site, "get.php?id=7&apikey=hush")
    assert data.rows("gènes") == [{"id": "a"}]
    assert data.manifest["biotope:downloads"][0]["contentUrl"] == f"{site.url}/get.php?id=7"
    assert "hush" not in told.text + json.dumps(data.manifest)


@pytest.mark.parametrize(("manifest", "name"), [(".git/hooks", "pre-commit"), ("data/d", "../../x")])
def test_a_manifest_cannot_send_a_download_anywhere(project, site, manifest, name):
    downloads = [{"name": name, "contentUrl": f"{site.url}/t.csv"}]
    project.write(
        f".biotope/datasets/{manifest}.jsonld", json.dumps({"@type": "Dataset", "biotope:downloads": downloads})
    )
    project.run("fetch", code=1)
    assert site.log == []


def test_a_url_needs_a_folder(project, site):
    assert "--into" in project.run("add", f"{site.url}/t.csv", code=2).err
    assert "404" in project.run("add", f"{site.url}/t.csv", "--into", "data/d", code=1).err
    assert not (project.root / "data/d").exists()


def test_a_format_is_not_forced_on_the_folders_other_files(data, site):
    duckdb.sql("SELECT 1 AS id").write_parquet(str(data.write("t.parquet", b"")))
    data.add()
    site.files["sets.txt"] = b"WET\tna\tABX1\n"
    add(data, site, "sets.txt", options=("--format", "gmt"))
    assert (data.rows("t"), data.rows("sets")[0]["members"]) == ([{"id": 1}], ["ABX1"])
