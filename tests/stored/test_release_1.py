"""Programs written against release 1.0 keep working: its flags, its Python calls, and the keys of its JSON.

`release-1.json` holds what `interface` gave when this file was run as a script, in an empty folder, with that release.
"""

import contextlib
import inspect
import io
import json
import re
import shutil
import sys
from pathlib import Path

import biotope
from biotope.cli import app

HERE = Path(__file__).parent
EDGE = ["ncbigene:7157", "gene_associated_with_disease"]
COMMANDS = [
    ["add", "data/genome", "--rebake"],
    ["check"],
    ["map", "inspect", "data/genome"],
    ["map", "preview"],
    ["build", "--target", "jsonl"],
    ["build", "--force", "--show-sql"],
    ["view", "--full"],
    ["explain", "ncbigene:7157"],
    ["query", "FROM edges"],
    ["explain", "unknown"],
    ["load", "data/genome", "--name", "lab"],
]


def flags(command, *words):
    for parameter in command.params:
        for name in (*parameter.opts, *parameter.secondary_opts):
            yield " ".join((*words, name)) if name.startswith("-") else " ".join((*words, "ARGUMENT"))
    for name, below in getattr(command, "commands", {}).items():
        yield from flags(below, *words, name)


def calls():
    members = {f"Graph.{name}": each for name, each in vars(biotope.Graph).items() if not re.match("_[^_]", name)}
    members |= {"build": biotope.build, "BiotopeError": biotope.BiotopeError.__init__}
    for name, member in members.items():
        if isinstance(member, property):
            yield name
        for position, each in enumerate(inspect.signature(member).parameters.values() if callable(member) else ()):
            place = "keyword" if each.kind == each.KEYWORD_ONLY else position
            yield f"{name}({place}: {each.name}{'' if each.default is each.empty else f' = {each.default!r}'})"


def keys(value, path):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from keys(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif value is not None:
        yield f"{path}: {type(value).__name__}"


def printed(*arguments):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())) as out, contextlib.suppress(SystemExit):
        app.main([*arguments, "--json"])
    out.seek(0)
    return json.load(out)


def interface(root):
    """Every flag, argument and JSON key, on the stored project of release 1.0. `root` is the working directory."""
    shutil.unpack_archive(HERE / "graph-1.zip", root)
    offered = {*flags(app.command), *calls()}
    for command in COMMANDS:
        offered.update(keys(printed(*command), " ".join(command)))
    target = printed("explain", EDGE[0])["edges"][0]["nodes"][0]
    offered.update(keys(printed("explain", *EDGE, target), "explain an edge"))
    offered.update(keys(json.loads((root / "build/biocypher-out/build_metrics.json").read_bytes()), "metrics"))
    return offered


def test_all_that_release_1_offered_is_still_offered(project):
    assert set(json.loads((HERE / "release-1.json").read_bytes())) - interface(project.root) == set()


if __name__ == "__main__":
    json.dump(sorted(interface(Path.cwd())), sys.stdout, indent=0)
