"""A user's own `biocypher_config.yaml`, and the graph through BioCypher's writers."""

import pickle
import socket

import pytest
from export.graphs import Sample
from export.readers import require_biocypher

CONFIG = "build/config/biocypher_config.yaml"
ONTOLOGY = """
@prefix : <https://x.example/farm#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Entity a owl:Class ; rdfs:label "entity" .
:Person a owl:Class ; rdfs:label "person" ; rdfs:subClassOf :Entity .
:Grower a owl:Class ; rdfs:label "grower" ; rdfs:subClassOf :Person .
:SeedLot a owl:Class ; rdfs:label "seed lot" ; rdfs:subClassOf :Entity .
:Supplies a owl:Class ; rdfs:label "supplies" ; rdfs:subClassOf :Entity .
"""
WITH_ONTOLOGY = "biocypher:\n  head_ontology: {url: '%s', root_node: entity}\nneo4j: {file_format: csv}\n"


@pytest.fixture
def listener():
    """The address of a port on which the test fails if anything connects."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield f"127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_generated_file_follows_the_target(farm):
    farm.run("build", "--target", "neo4j")
    assert "dbms: neo4j" in farm.read(CONFIG)
    farm.run("build")
    assert "dbms: csv" in farm.read(CONFIG) and (farm.out / "grower.csv").is_file()


def test_an_edited_file_is_kept_and_chooses_the_target(farm):
    farm.run("build")
    own = "# mine\nbiocypher: {dbms: Neo4j}\nneo4j: {file_format: Parquet, quote_character: }\n"
    farm.write(CONFIG, own)
    farm.run("build")
    assert (farm.out / "Grower-part000.parquet").is_file()
    assert "'neo4j' is not written, since --target overrides it" in farm.build().text
    assert farm.read(CONFIG) == own


def test_settings_that_a_build_passes_over_are_reported(farm, listener, tmp_path):
    farm.write(
        CONFIG,
        f"""
        biocypher:
          dbms: neo
          offline: false
          output_directory: {tmp_path}/elsewhere
          head_ontology: {{url: 'http://{listener}/x.ttl', root_node: entity}}
        neo4j: {{uri: 'bolt://{listener}', wipee: false}}
        """,
    )
    text = farm.run("build").text
    for expected in ("offline: true", "output_directory", "reads no ontology", "Did you mean 'wipe'?"):
        assert expected in text
    assert (farm.out / "Grower-header.csv").is_file() and not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("biocypher: {dbms: neo5j}", "Did you mean 'neo4j'?"),
        ("biocypher: neo4j", "expected keys and values"),
        ("- biocypher", "expected sections"),
        ("biocypher: {dbms: neo4j}\nneo4j: {database_name: 'x; touch ran'}", "biocypher_config.yaml:2"),
        ("biocypher: {dbms: neo4j}\nneo4j: {import_call_file_prefix: '$(touch ran)'}", "expected a path"),
        ("biocypher: {dbms: neo4j}\nneo4j: {import_call_additional_options: '--a \"b'}", "quotation"),
        ("biocypher: {dbms: neo4j}\nneo4j: {file_format: avro}", "unknown format 'avro'"),
        ("biocypher: !!python/name:os.system ''", "biocypher_config.yaml:1"),
    ],
)
def test_a_wrong_setting_is_refused(farm, config, message):
    farm.write(CONFIG, config)
    assert message in farm.run("build", code=1).text


def test_an_ontology_is_never_downloaded_or_read_from_outside(farm, listener, tmp_path):
    require_biocypher()
    (tmp_path / "outside.ttl").write_text(ONTOLOGY)
    for url, message in ((f"http://{listener}/x.ttl", "downloads nothing"), ("../outside.ttl", "--allow-outside")):
        farm.write(CONFIG, WITH_ONTOLOGY % url)
        assert message in farm.run("build", "--target", "biocypher:neo4j", code=1).text


def test_biocypher_follows_a_local_ontology_and_stays_offline_and_inside(farm, listener, tmp_path):
    require_biocypher()
    farm.write("schemas/farm.ttl", f"{ONTOLOGY}<https://x.example/farm> owl:imports <http://{listener}/more.ttl> .")
    farm.write(
        CONFIG,
        f"""
        biocypher:
          offline: false
          log_directory: {tmp_path}/logs
          cache_directory: {tmp_path}/cache
          output_directory: {tmp_path}/out
          head_ontology: {{url: schemas/farm.ttl, root_node: entity}}
        neo4j: {{uri: 'bolt://{listener}', file_format: csv, shell: {tmp_path}/shell}}
        """,
    )
    farm.run("build", "--target", "biocypher:neo4j")
    assert "Grower;Person;Entity" in (farm.out / "Grower-part000.csv").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["project"]


def test_the_postgresql_script_takes_settings_as_text_and_no_message_has_the_password(farm, calls):
    require_biocypher()
    farm.write(CONFIG, "biocypher: {dbms: postgres}\npostgres: {user: 'a $(touch ran)', password: 's3cret`touch ran`'}")
    assert "s3cret" not in farm.run("build").text
    (script,) = farm.out.glob("*-import-call.sh")
    made = calls(script)
    assert len(made) == 6 and all("a $(touch ran)" in arguments for _, _, arguments in made)
    assert not list(farm.root.rglob("ran"))


def test_a_value_that_biocypher_alters_is_reported(tmp_path):
    require_biocypher()
    graph = Sample({"a": ("gene", {"note": "one\ntwo", "n": 1}), "b": ("gene", {})})
    out, warnings = graph.export(tmp_path, "biocypher:networkx")
    assert "'note' has a line break, which BioCypher replaces with a space" in warnings
    assert "'n' is null, so BioCypher turns the whole column into floats" in warnings
    written = pickle.loads((out / "networkx_graph.pkl").read_bytes()).nodes["a"]
    assert (written["note"], repr(float(written["n"]))) == ("one two", "1.0")
