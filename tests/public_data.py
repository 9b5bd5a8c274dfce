"""Public data, which is not part of this repository. BIOTOPE_SHARED names the folder that holds `corpus/`."""

import os
import shutil
from pathlib import Path

import pytest

NO_PUBLIC_DATA = "BIOTOPE_SHARED does not name the folder with the public corpus"
_FOLDER = Path(os.environ["BIOTOPE_SHARED"]).resolve() if os.environ.get("BIOTOPE_SHARED") else None


def public_data():
    """The folder that holds `corpus/`. Without it, the calling test is skipped."""
    return _FOLDER or pytest.skip(NO_PUBLIC_DATA)


def copy_tree(source, target):
    """Copy a folder's files without their modes, since the original may be read-only."""
    for file in filter(Path.is_file, source.rglob("*")):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
