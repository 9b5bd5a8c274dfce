"""`fetch`, against a server of our own on loopback."""

import base64
import hashlib
import json

import pytest

from biotope.core.project import Project
from biotope.sources.fetch.downloader import downloading
from biotope.sources.fetch.files import fetch_files

TABLE = b"id\na\n"


@pytest.fixture
def server(site):
    site.files["t.csv"] = TABLE
    return site


def remote(data, server, name="t.csv", **terms):
    data.describe([data.file("f", contentUrl=f"{server.url}/{name}", **terms)], t=[data.field("id", "f")])


def downloads(project):
    return [path.name for path in (project.root / "data/fetched").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({"sha256": hashlib.sha256(TABLE).hexdigest()}, "checksum verified"),
        ({"md5": base64.b64encode(hashlib.md5(TABLE).digest()).decode()}, "checksum verified"),
        ({"sha256": "main"}, "the manifest has no checksum"),
    ],
)
def test_only_fetch_downloads_and_only_once(data, project, server, terms, said):
    remote(data, server, **terms)
    project.write("mappings/m.yaml", f"croissant: {data.MANIFEST}\nentities:\n  x: {{record_set: t, id: id}}\n")
    assert f"biotope fetch {data.MANIFEST}" in project.build(code=1).err
    assert server.log == []
    assert said in project.run("fetch").out
    assert "Already there" in project.run("fetch", data.MANIFEST).out
    assert len(server.log) == 1
    assert data.rows() == [{"id": "a"}]


def test_a_wrong_checksum_keeps_the_last_good_file(data, project, server):
    remote(data, server, sha256=hashlib.sha256(TABLE).hexdigest())
    project.run("fetch")
    server.files["t.csv"] = b"id\nb\n"
    assert "It was not kept" in project.run("fetch", "--force", code=1).err
    assert (downloads(project), data.rows()) == (["t.csv"], [{"id": "a"}])


@pytest.mark.parametrize(("name", "said"), [("absent.csv?token=secret", "404"), ("cut.csv", "5 of 15 bytes")])
def test_a_failed_download_leaves_nothing(data, project, server, name, said):
    server.files["cut.csv"] = lambda ask: ask.send(200, TABLE * 3, cut=5)
    remote(data, server, name)
    told = project.run("fetch", code=1).text
    assert said in told and "secret" not in told
    assert downloads(project) == []


def test_redirects_are_followed_on_the_web_only(data, project, server):
    server.files |= {"moved": "/t.csv", "local": project.write("own.csv", "id\nb\n").as_uri()}
    remote(data, server, "moved")
    project.run("fetch")
    assert data.rows() == [{"id": "a"}]
    remote(data, server, "local")
    project.run("fetch", code=1)
    assert downloads(project) == ["t.csv"]


def test_a_url_does_not_choose_where_its_file_goes(data, project, server):
    server.files["..%2F..%2F..%2Fx.csv"] = TABLE
    remote(data, server, "..%2F..%2F..%2Fx.csv")
    (file,) = project.run("fetch", "--json").json["files"]
    assert file["path"].startswith("data/fetched/d/") and len(downloads(project)) == 1


def test_progress_counts_up_to_the_size(data, project, server):
    server.files["t.csv"], seen = bytes(3_000_000), []
    remote(data, server)
    with downloading(Project.find(project.root), lambda *step: seen.append(step)) as downloader:
        fetch_files(downloader, data.path)
    assert len(seen) > 2 and seen == sorted(seen) and seen[-1] == ("t.csv", 3_000_000, 3_000_000)


@pytest.mark.parametrize("url", ["SERVER/t.csv", "t.csv"], ids=["absolute", "beside the manifest"])
def test_a_manifest_is_fetched_with_its_files(data, project, server, read_records, url):
    data.describe([data.file("f", contentUrl=url.replace("SERVER", server.url))], t=[data.field("id", "f")])
    server.files["census.json"] = json.dumps(data.manifest).encode()
    project.run("fetch", f"{server.url}/census.json")
    path = project.root / ".biotope/datasets/fetched/census.jsonld"
    assert read_records(Project.find(project.root), path, "t").rows == [{"id": "a"}]
