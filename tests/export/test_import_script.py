"""What `neo4j-admin-import-call.sh` asks of neo4j-admin. `test_consumers.py` runs it with the real one."""

import re

from export.graphs import Sample

SCRIPT = "neo4j-admin-import-call.sh"
CONFIG = "build/config/biocypher_config.yaml"


def test_no_term_or_path_becomes_shell_code(tmp_path, calls, monkeypatch):
    terms = {"a": "$(touch ran) `touch ran`", "b": "../../x'; touch ran #", "c": "東\n京", "d": "-rf"}
    graph = Sample({label: (label, {}) for label in terms}, [("a", "binds", "b", {})], terms)
    out, _ = graph.export(tmp_path, "neo4j")
    moved = out.rename(tmp_path / "-Zoë's $(touch ran) folder")
    monkeypatch.chdir(tmp_path)
    ((_, folder, arguments),) = calls(f"./{moved.name}/{SCRIPT}")
    inputs = [argument for argument in arguments if argument.startswith(("--nodes=", "--relationships="))]
    files = [file for argument in inputs for file in argument.partition("=")[2].split(",")]
    assert folder == str(moved) and len(files) == 10
    assert all(re.fullmatch(r"\./\w+-\w+\.csv", file, re.ASCII) and (moved / file).is_file() for file in files)
    assert not list(tmp_path.rglob("ran"))


def test_arguments_go_on_to_the_importer_and_replace_its_options(farm, calls):
    farm.run("build", "--target", "neo4j")
    extra = ["--overwrite-destination=false", "--report-file", "my report.txt"]
    ((_, _, arguments),) = calls(farm.out / SCRIPT, *extra, NEO4J_DATABASE="seeds")
    assert arguments[:7] == ["database", "import", "full", "seeds", *extra]
    assert "--overwrite-destination=true" not in arguments and "--delimiter=," in arguments


def test_the_importer_comes_from_neo4j_home_and_never_from_the_project(farm, calls, tmp_path):
    farm.write("bin/neo4j-admin", "#!/bin/sh\nexit 9\n").chmod(0o755)
    farm.run("build", "--target", "neo4j")
    assert len(calls(farm.out / SCRIPT)) == 1
    (tmp_path / "neo 4j").mkdir()
    calls.programs.rename(tmp_path / "neo 4j/bin")
    assert len(calls(farm.out / SCRIPT, NEO4J_HOME=str(tmp_path / "neo 4j"))) == 1


def test_the_users_settings_reach_the_script_as_words(farm, calls):
    farm.write(
        CONFIG,
        """
        biocypher: {dbms: neo4j}
        neo4j:
          database_name: seeds
          delimiter: '\\t'
          wipe: false
          import_call_additional_options: --threads 2 --report-file=$(pwd);id
        """,
    )
    farm.run("build")
    ((_, _, arguments),) = calls(farm.out / SCRIPT, "--threads=4")
    assert arguments[3:-3] == [
        "seeds",
        "--threads=4",
        "--delimiter=U+0009",
        "--array-delimiter=;",
        '--quote="',
        "--report-file=$(pwd);id",
    ]
    assert (farm.out / "Grower-header.csv").read_text() == ":ID\tid\tpreferred_id\t:LABEL"
