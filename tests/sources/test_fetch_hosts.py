"""`fetch`, against servers on loopback that behave as the documentation of each kind of host says."""

import base64
import gzip
import hashlib
import io
import json
import os
import threading
import zipfile
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from biotope.core.errors import BiotopeError
from biotope.core.project import Project

TABLE = b"id\na\nb\n"
ROWS = [{"id": "a"}, {"id": "b"}]
LOGIN = b"<!DOCTYPE html>\n<html><form>Log in</form></html>"


def remote(data, url, **terms):
    data.describe([data.file("f", contentUrl=url, **terms)], t=[data.field("id", "f")])


def publish(data, site, path, name, distribution, resource):
    """Serve a manifest with the record set `t`."""
    record_set = {"@id": "t", "field": [data.field("id", resource)]}
    site.files[path] = json.dumps(
        {"@type": "sc:Dataset", "name": name, "distribution": distribution, "recordSet": [record_set]}
    ).encode()


def guarded(header, value, content):
    def answer(ask):
        if ask.headers[header] != value:
            ask.send(401)
        elif isinstance(content, str):
            ask.send(302, Location=content)
        else:
            ask.send_file(content)

    return answer


@pytest.fixture
def fetched(project, read_records):
    return lambda name: (
        read_records(Project.find(project.root), project.root / f".biotope/datasets/fetched/{name}.jsonld", "t").rows
    )


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (lambda ask: ask.send(200, TABLE[:5], sized=False), "size_mismatch"),
        (lambda ask: ask.send(200, LOGIN, Content_Type="text/plain"), "unexpected_web_page"),
        (lambda ask: ask.send(202), "download_failed"),
        (lambda ask: ask.send(503), "download_failed"),
        (lambda ask: ask.send(200, gzip.compress(TABLE)[:-6], Content_Encoding="gzip"), "download_failed"),
    ],
)
def test_what_is_not_the_file_leaves_the_earlier_one(data, project, site, answer, code):
    site.files["t.csv"] = lambda ask: ask.send(200, TABLE, Content_Type="text/html")
    remote(data, f"{site.url}/t.csv", contentSize="7 B")
    project.run("fetch")
    site.files["t.csv"] = answer
    assert [each["code"] for each in project.run("fetch", "--force", "--json", code=1).json["findings"]] == [code]
    assert data.rows() == ROWS


def test_a_download_is_retried_and_resumed_also_by_the_next_command(data, project, site):
    answers = [
        lambda ask: ask.send(429, Retry_After=0),
        lambda ask: ask.send_file(TABLE, cut=2),
        lambda ask: ask.send_file(TABLE, cut=2),
        lambda ask: ask.send(404),
        lambda ask: ask.send_file(TABLE),
    ]
    site.files["t.csv"] = lambda ask: answers.pop(0)(ask)
    remote(data, f"{site.url}/t.csv")
    project.run("fetch", code=1)
    project.run("fetch")
    assert [asked.headers["Range"] for asked in site.log] == [None, None, "bytes=2-", "bytes=4-", "bytes=4-"]
    assert data.rows() == ROWS


def test_two_versions_are_not_spliced(data, project, site):
    answers = [lambda ask: ask.send_file(b"id\nx\ny\n", cut=5), lambda ask: ask.send_file(TABLE)]
    site.files["t.csv"] = lambda ask: answers.pop(0)(ask)
    remote(data, f"{site.url}/t.csv")
    project.run("fetch")
    assert data.rows() == ROWS


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz"])
def test_cookies_cross_a_redirect_and_only_the_packing_for_transport_is_undone(data, project, site, name):
    packed = gzip.compress(TABLE)
    site.files[name] = lambda ask: ask.send(302, Location="/real", Set_Cookie="seen=1")
    site.files["real"] = lambda ask: ask.send(
        200 if ask.headers["Cookie"] == "seen=1" else 403, packed, Content_Encoding="gzip"
    )
    remote(data, f"{site.url}/{name}", sha256=hashlib.sha256(packed if name.endswith(".gz") else TABLE).hexdigest())
    project.run("fetch")
    assert data.rows() == ROWS


@pytest.mark.parametrize("path", ["out/", "out"])
def test_a_web_folder_is_left_alone(data, project, site, path):
    site.files |= {"out": "/out/", "out/": b"<html><title>Index of /out</title></html>"}
    data.write("t.csv", TABLE)
    files = {"@type": "cr:FileSet", "@id": "set", "containedIn": {"@id": "f"}, "includes": "*.csv"}
    data.describe([data.file("f", contentUrl=f"{site.url}/{path}"), files], t=[data.field("id", "set")])
    told = project.run("fetch").err
    assert "skipped" in told and data.rows() == ROWS
    (project.root / "data/d/t.csv").unlink()
    project.write(f"{told.split()[-1].rstrip('.')}/t.csv", TABLE)
    assert data.rows() == ROWS


def test_a_copy_put_where_the_error_says_is_read(data, project):
    remote(data, "s3://bucket/t.csv")
    with pytest.raises(BiotopeError) as refusal:
        data.rows()
    project.write(f"{refusal.value.findings[0].facts['folder']}/mine.csv", TABLE)
    assert data.rows() == ROWS


def test_hugging_face(data, project, site, start_site, monkeypatch, fetched):
    store, repository, revision = start_site(), "datasets/lab/genes", "refs%2Fconvert%2Fparquet"
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    monkeypatch.setenv("HF_TOKEN", "hush\n")

    def commit(**ids):
        entries = [
            {"type": "directory", "path": "default", "size": 0},
            {"type": "file", "path": "README.md", "size": 1},
        ]
        for name, value in ids.items():
            pq.write_table(pa.table({"id": [value]}), table := io.BytesIO())
            path, body = f"default/train/{name}.parquet", table.getvalue()
            entries.append(
                {"type": "file", "path": path, "size": len(body), "lfs": {"oid": hashlib.sha256(body).hexdigest()}}
            )
            store.files[name] = body
            site.files[f"{repository}/resolve/{revision}/{path}"] = guarded(
                "Authorization", "Bearer hush", f"{store.url}/{name}?sig=1"
            )
        site.files[f"api/{repository}/tree/{revision}"] = lambda ask: (
            ask.send(200, json.dumps(entries[3:]).encode())
            if "cursor" in ask.path
            else ask.send(200, json.dumps(entries[:3]).encode(), Link=f'<{site.url}{ask.path}&cursor=2>; rel="next"')
        )

    commit(one="a", two="b")
    root = data.file("repo", contentUrl=f"{site.url}/{repository}/tree/{revision}", encodingFormat="git+https")
    files = {"@type": "cr:FileSet", "@id": "set", "containedIn": {"@id": "repo"}, "includes": "default/*/*.parquet"}
    publish(data, site, f"api/{repository}/croissant", "Genes", [root, files], "set")
    second = store.files.pop("two")
    project.run("fetch", f"{site.url}/api/{repository}/croissant", code=1)
    with pytest.raises(BiotopeError, match="biotope fetch"):  # and not half of the rows
        fetched("genes")
    store.files["two"] = second
    assert "hush" not in project.run("fetch").text
    assert fetched("genes") == ROWS and "Already there" in project.run("fetch").out
    commit(one="a", three="c")
    project.run("fetch", "--update")
    assert fetched("genes") == [{"id": "a"}, {"id": "c"}]
    assert [asked.path for asked in store.log] == [f"/{name}?sig=1" for name in ("one", "two", "two", "three")]
    assert not any(asked.headers["Authorization"] for asked in store.log)


def test_kaggle(data, project, site, start_site, monkeypatch, fetched):
    store = start_site()
    for name, value in {"KAGGLE_API_ENDPOINT": site.url, "KAGGLE_USERNAME": "me", "KAGGLE_KEY": "hush"}.items():
        monkeypatch.setenv(name, value)
    for owner in ("ann", "bob"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("t.csv", f"id\n{owner}\n")
        store.files[owner], path = packed.getvalue(), f"api/v1/datasets/download/{owner}/cars"
        site.files[path] = guarded("Authorization", "Basic bWU6aHVzaA==", f"{store.url}/{owner}")
        md5 = base64.b64encode(hashlib.md5(packed.getvalue()).digest()).decode()
        whole = data.file(
            "archive.zip", contentUrl=f"{site.url}/{path}?datasetVersionNumber=1", md5=md5, contentSize="0.1 KB"
        )
        member = data.file("t.csv", containedIn={"@id": "archive.zip"})
        publish(data, site, f"datasets/{owner}/cars/croissant/download", "Car Prices", [whole, member], "t.csv")
        told = project.run("fetch", f"{site.url}/datasets/{owner}/cars/croissant/download", "--force", "--json").json
    other = told["manifests"][0].rpartition("/")[2].removesuffix(".jsonld")
    assert (fetched("car-prices"), fetched(other)) == ([{"id": "ann"}], [{"id": "bob"}])
    assert not any(asked.headers["Authorization"] for asked in store.log)


def test_dataverse(data, project, site, start_site, monkeypatch, fetched):
    store = start_site()
    store.files["blob"] = TABLE
    site.files["api/access/datafile/7"] = guarded("X-Dataverse-key", "hush", f"{store.url}/blob")
    file = data.file("f", contentUrl=f"{site.url}/api/access/datafile/7?format=original", contentSize="7")
    publish(data, site, "api/datasets/export", "Cars", [file | {"name": "cars.csv"}], "f")
    assert "needs a token" in project.run("fetch", f"{site.url}/api/datasets/export?exporter=croissant", code=1).err
    monkeypatch.setenv("DATAVERSE_SERVER", site.url)
    monkeypatch.setenv("DATAVERSE_KEY", "hush")
    assert "/cars.csv" in project.run("fetch").out
    assert fetched("cars") == ROWS and store.log[0].headers["X-Dataverse-key"] is None


def test_zenodo(data, project, site, monkeypatch):
    monkeypatch.setenv("BIOTOPE_TOKENS", f"elsewhere.example=other {site.url}=hush")
    file = {"@type": "DataDownload", "contentUrl": "../files/t.csv/content", "contentSize": 7}
    record = {"@context": f"{site.url}/context", "@type": "Dataset", "name": "Head scan", "distribution": [file]}
    site.files |= {"doi/json-ld": "/records/5/export/json-ld", "records/5/export/json-ld": json.dumps(record).encode()}
    site.files["records/5/files/t.csv/content"] = guarded("Authorization", "Bearer hush", TABLE)
    told = project.run("fetch", f"{site.url}/doi/json-ld", "--json").json
    assert told["manifests"] == [".biotope/datasets/fetched/head-scan.jsonld"]
    assert told["files"][0]["path"].endswith("/t.csv")
    project.run("check")
    assert len(site.log) == 3


def test_a_host_that_a_manifest_names_gets_no_secret(data, project, site, start_site, monkeypatch):
    monkeypatch.setenv("NETRC", str(project.write("netrc", "default login me password hush\n")))
    for name in ("HF_TOKEN", "KAGGLE_API_TOKEN", "ZENODO_TOKEN", "DATAVERSE_KEY"):
        monkeypatch.setenv(name, "hush")
    monkeypatch.setenv("BIOTOPE_TOKENS", f"{start_site().url}=hush")
    site.files |= {"moved": "/t.csv", "t.csv": TABLE}
    remote(data, f"{site.url}/moved")
    project.run("fetch")
    assert [(asked.headers["Authorization"], asked.headers["X-Dataverse-key"]) for asked in site.log] == [
        (None, None)
    ] * 2
    monkeypatch.setenv("BIOTOPE_TOKENS", "hush")
    assert "hush" not in project.run("fetch", code=1).text


@pytest.fixture
def ftp(tmp_path):
    (folder := tmp_path / "ftp" / "pub").mkdir(parents=True)
    starts = []

    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()

        def ftp_RETR(self, file):
            starts.append(self._restart_position)
            return super().ftp_RETR(str(folder / "start") if len(starts) == 1 else file)  # the first is cut short

    Handler.authorizer.add_anonymous(str(folder.parent))
    server, stop = FTPServer(("127.0.0.1", 0), Handler, ioloop=IOLoop()), threading.Event()

    def serve():
        while not stop.is_set():
            server.serve_forever(timeout=0.01, blocking=False, handle_exit=False)
        server.close_all()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield SimpleNamespace(url=f"ftp://127.0.0.1:{server.address[1]}/pub", folder=folder, starts=starts)
    stop.set()
    thread.join()


def test_an_ftp_site(data, project, ftp):
    (ftp.folder / "t.csv").write_bytes(TABLE)
    (ftp.folder / "start").write_bytes(TABLE[:4])
    os.utime(ftp.folder / "t.csv", (1e9, 1e9))
    project.run("add", f"{ftp.url}/t.csv", "--into", "data/d")
    assert "Unchanged" in project.run("fetch", "--update").out and ftp.starts == [0, 4]
    assert data.rows() == ROWS
    (ftp.folder / "t.csv").write_bytes(b"id\nx\ny\n")
    project.run("fetch", "--update")
    assert data.rows() == [{"id": "x"}, {"id": "y"}]
    told = project.run("add", ftp.url, f"{ftp.url}/absent.csv", "--into", "data/d", code=1).err
    assert "is a folder" in told and "550" in told
