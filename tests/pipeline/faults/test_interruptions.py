"""Kills, full disks, Ctrl-C and a second command."""

import os
import re
import resource
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pipeline.faults import hazards
from pipeline.faults.harness import DEADLINE, Process, cap, contents, debris, genes, results

import biotope
from biotope.core.files import temporary_folder

BUILD = "build", "--target", "jsonl", "--force"
KILLS = int(os.environ.get("BIOTOPE_TEST_SEEDS", "7"))
SLOW_STEP = "claims_0_gene"


def listing(folder):
    """The names of the files, less the digests in them, which change with the program's own files."""
    return sorted(re.sub("[0-9a-f]{24}", "", name) for name in contents(folder))


@pytest.mark.parametrize("can_exchange", [True, False], ids=["swap", "two renames"])
def test_a_killed_build_leaves_the_last_one_or_the_new_one(lab, can_exchange):
    folder, first = lab.root / "build", lab.root.parent / "first"
    lab.build()
    lab.write("build/notes.txt", "mine")
    old = contents(shutil.copytree(folder, first))
    lab.write("data/lab/genes.csv", genes("new"))
    whole = Process(*BUILD, prepare=(hazards.killed_at, None, can_exchange)).wait()
    new, names = results(folder), listing(folder)
    events = [line for line in whole.text.splitlines() if line.startswith("@")]
    assert whole.code == 0 and len(events) > 50
    renames = [n for n, event in enumerate(events) if event == "@os.rename"]
    spread = [renames[-1] + 12] + [(len(events) - 1) * n // (KILLS - 1) for n in range(KILLS)]
    seen = set()
    for moment in spread if can_exchange else [renames[-2], renames[-1], renames[-1] + 3]:
        shutil.rmtree(folder)
        shutil.copytree(first, folder)
        assert Process(*BUILD, prepare=(hazards.killed_at, moment, can_exchange)).wait().code == -signal.SIGKILL
        left = folder if can_exchange or folder.exists() else lab.root / ".build.old"
        is_old = contents(left) == old
        assert is_old or (results(left), listing(left)) == (new, names), moment
        seen.add((left.name, is_old))
        lab.build()
        assert (results(folder), listing(folder), debris(lab.root)) == (new, names, [])
    assert seen == {("build", True), ("build", False)} | (set() if can_exchange else {(".build.old", True)})


def test_a_file_that_cannot_grow_fails_the_build_alone(lab):
    lab.build()
    lab.write("data/lab/genes.csv", genes("new", 5000))
    before = contents(lab.root / "build")
    for size in (2_000, 30_000, 200_000):  # a table of claims, of the graph, and a target's file
        run = Process(*BUILD, prepare=(cap, resource.RLIMIT_FSIZE, size)).wait()
        assert run.code == 1 and "limit on a file's size" in run.text and "{" not in run.text, run.text
        assert (contents(lab.root / "build"), debris(lab.root)) == (before, [])
    lab.build()
    assert len(lab.nodes()) == 5000


def test_a_full_disk_fails_the_build_alone(lab, tmp_path):
    disk, private = tmp_path / "disk", ["unshare", "--map-root-user", "--mount"]
    disk.mkdir()
    if not shutil.which("unshare") or subprocess.run([*private, "mount", "-t", "tmpfs", "tmpfs", disk]).returncode:
        pytest.skip("no tmpfs can be mounted here")
    command = [*private, sys.executable, "-m", "pipeline.faults.full_disk", lab.root, disk]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=DEADLINE)
    assert run.returncode == 0, run.stderr
    assert (
        len(re.findall("the disk is full|No space left on device", run.stdout)) == len(run.stdout.splitlines()) > 2
    ), run.stdout


@pytest.fixture
def slow_build(lab, remap, tmp_path):
    """Start a build over an earlier one, and return it once it is in a query that would take many minutes."""
    lab.build()
    lab.write("data/lab/genes.csv", "id,name,next\ng," + ",".join(["|".join(map(str, range(3000)))] * 2) + "\n")
    slow = "levenshtein(repeat($a, 8), repeat($b, 8))"
    slow = " + ".join(slow.replace("8", str(count)) for count in range(8, 14))
    scan = 'scan: {explode: {a: name, b: next}, split: "|"}'
    remap("properties: {name: name}", f'{scan}\n    properties: {{n: {{expr: "{slow}"}}}}')
    os.mkfifo(pipe := tmp_path / "pipe")
    reader, started = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), []

    def start(*arguments):
        started.append(Process(*BUILD, *arguments, prepare=(hazards.announcing, SLOW_STEP, pipe)))
        assert select.select([reader], [], [], DEADLINE)[0], started[0].wait().text
        time.sleep(0.5)
        return started[0]

    yield start
    os.close(reader)
    for process in started:
        process.kill()


def test_a_second_command_is_refused_and_ctrl_c_stops_the_first(lab, slow_build):
    before = contents(lab.root / "build")
    first = slow_build()
    assert "another biotope command is changing this project" in lab.build(code=1).err
    assert "another biotope command" in lab.run("add", "data/lab", "--force", code=1).err
    assert sorted(debris(lab.root)) == [".biotope/tmp", ".build.lock", ".build.new"]
    with biotope.Graph(lab.root) as graph:
        assert graph.metrics["nodes"] == {"gene": 3}
    os.kill(first.pid, signal.SIGINT)
    assert first.wait(seconds=2 * max(1, os.getloadavg()[0] / os.cpu_count())).code == 130
    assert (contents(lab.root / "build"), debris(lab.root)) == (before, [])


def test_the_next_build_clears_the_temp_dir_of_a_killed_one(lab, remap, slow_build, tmp_path):
    spill = tmp_path / "spill"
    lab.write("../spill/other.txt", "not ours")
    first = slow_build("--temp-dir", spill)
    first.kill()
    assert first.wait().code == -signal.SIGKILL
    assert len(list(spill.iterdir())) > 1
    remap("name: name", "")
    lab.build("--temp-dir", spill)
    assert ([path.name for path in spill.iterdir()], debris(lab.root)) == (["other.txt"], [])


def test_a_temporary_folder_that_is_in_use_is_left_alone(tmp_path):
    with temporary_folder(tmp_path) as first:
        with temporary_folder(tmp_path) as second:
            assert first.is_dir() and second.is_dir()
        assert first.is_dir() and not second.exists()
    assert list(tmp_path.iterdir()) == []
