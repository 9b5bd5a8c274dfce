"""Run in a mount namespace of its own: copy the project to a small tmpfs, and build with less and less room."""

import shutil
import subprocess
import sys
from pathlib import Path

from pipeline.faults.harness import contents, debris, genes

import biotope

project, disk = map(Path, sys.argv[1:])
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
root = shutil.copytree(project, disk / "project")
biotope.build(root).close()
(root / "data/lab/genes.csv").write_text(genes("new", 2000))
before = contents(root / "build")
for room in range(0, 4 << 20, 70_000):
    (disk / "ballast").unlink(missing_ok=True)
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - room))
    try:
        biotope.build(root).close()
    except (biotope.BiotopeError, OSError) as error:
        sys.stdout.write(f"{error}\n")
        assert contents(root / "build") == before
        assert debris(root) == []
    else:
        break
assert any(b"new 1999" in data for data in contents(root / "build/biocypher-out").values())
