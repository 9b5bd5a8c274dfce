"""DuckDB's failures, in biotope's words."""

import subprocess
import sys

import pytest

from biotope.engine.base import EngineError, Settings
from biotope.engine.duckdb import DuckDB


@pytest.mark.parametrize(
    ("statement", "code", "words"),
    [
        ("COPY (FROM range(99999)) TO '/dev/full' (FORMAT csv, USE_TMP_FILE false)", "disk_full", "the disk is full"),
        ("SELECT list(n) FROM range(100000000) t(n)", "out_of_memory", "out of memory"),
        ("FROM read_parquet('gone.parquet')", "missing_file", "gone.parquet is missing"),
        ("FROM read_parquet('cut.parquet')", "damaged_file", "cut.parquet is damaged"),
        ("SELECT CAST('File too large' AS INTEGER)", "step_failed", "Could not convert string 'File too large'"),
    ],
)
def test_a_failure_has_a_code_and_one_plain_line(tmp_path, monkeypatch, statement, code, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.parquet").write_text("PAR1 and then nothing more")
    with DuckDB(tmp_path, Settings(1, "20MB")) as engine, pytest.raises(EngineError, match=words) as error:
        engine.run("try", statement)
    assert error.value.findings[0].code == code
    assert "\n" not in str(error.value) and "Error" not in str(error.value)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize(("kilobytes", "status"), [(400_000, 1), (1_100_000, 0)])
def test_a_limit_on_address_space_gives_a_build_or_one_line(project, kilobytes, status):
    project.source("lab", {"t.csv": "id\ng1\n"}, "entities:\n  gene: {record_set: t, id: id}\n")
    command = f'ulimit -v {kilobytes}; exec "$0" -m biotope build --threads 64'
    run = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)
    assert (run.returncode, len(run.stderr.splitlines())) == (status, status), run.stderr
    assert not status or "ulimit -v" in run.stderr
