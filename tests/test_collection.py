"""Every test file runs. pytest passes over some folders, such as any called `build`, without a word."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_every_test_file_is_collected():
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-p", "no:cacheprovider"]
    listing = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    files = [path for path in ROOT.glob("tests/**/*.py") if "\ndef test_" in path.read_text("utf-8")]
    assert files
    # A file that skips as a whole, for want of an optional package, is named in the summary.
    assert [path for path in files if f"{path.relative_to(ROOT).as_posix()}:" not in listing] == []
