#!/usr/bin/env bash
# Install the package outside the checkout, from a wheel and from a git URL, and run the tutorial with each.
# Run it from the root, with pytest and uv on the PATH: .ci/release.sh FOLDER
set -euo pipefail
uv build --quiet --wheel --out-dir "$1/dist"

try() {
    python -m venv --without-pip "$1"
    uv pip install --quiet --python "$1/bin/python" "$2"
    BIOTOPE_TEST_BIN=$1/bin pytest -q -p no:cacheprovider tests/test_docs.py -k tutorial
}

try "$1/wheel" "$1"/dist/*.whl
try "$1/git" "git+file://$PWD@$(git rev-parse HEAD)"
