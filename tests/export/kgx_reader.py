"""Run KGX offline, in its own environment.

kgx_reader.py FILE...            print the records that KGX's readers find, as JSON Lines
kgx_reader.py validate ARGS...   run `kgx validate`
"""

import gc
import json
import sys
from importlib.resources import files

import bmt
from linkml_runtime.utils.schemaview import SchemaView


def use_packaged_biolink():
    """KGX downloads the Biolink model and prefix maps when it is imported."""
    biolink = files("biolink_model")
    view = SchemaView(str(biolink / "schema/biolink_model.yaml"))

    def start(toolkit, *_, **__):
        toolkit.view, toolkit.pmap = view, {"predicate mappings": []}

    bmt.Toolkit.__init__ = start
    from kgx.config import jsonld_context_map

    jsonld_context_map["biolink"] = json.loads((biolink / "prefixmaps/biolink-model-prefix-map.json").read_text())
    for name in ("monarch_context", "obo_context"):
        context = files("prefixcommons") / f"registry/{name}.jsonld"
        jsonld_context_map[name] = json.loads(context.read_text())["@context"]


def records(path):
    from kgx.source import JsonlSource, TsvSource
    from kgx.transformer import Transformer

    extension = path.rpartition(".")[2]
    source = {"tsv": TsvSource, "jsonl": JsonlSource}[extension](Transformer())
    return (record[-1] for record in source.parse(path, extension))


if __name__ == "__main__":
    use_packaged_biolink()
    gc.freeze()
    if sys.argv[1] == "validate":
        from kgx.cli import cli

        cli()
    sys.stdout.writelines(json.dumps(record) + "\n" for path in sys.argv[1:] for record in records(path))
