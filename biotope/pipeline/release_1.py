"""Recognise the files of a build folder that has no list of them, as release 1.0 left it.

The names here are those that 1.0 wrote, and do not follow later releases.
"""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from biotope.export.names import file_stem, pascal_case

_PARTS = r"(/\.?(part-[^/]+|_SUCCESS[^/]*))?"  # Spark stores a table as a folder
_ALWAYS = (
    r"cache\.json|built_from\.json|create_knowledge_graph\.py|config/(schema|biocypher)_config\.yaml"
    r"|reports/(orphans|conflicts|duplicates)\.csv|biocypher-out/(schema_info\.yaml|build_metrics\.json)"
    rf"|graph/(aliases|matches|conflicts|duplicates|claims/[^/]*[0-9a-f]{{24}}-\d+(-\w+)?)\.parquet{_PARTS}"
)
# By the start of a target's name. LABEL is a type's label; Term and term are its term, as file names spell it.
_OUTPUTS = {
    "csv": r"{term}\.csv|import_pandas_csv\.py",
    "jsonl": r"(nodes|edges)\.jsonl",
    "parquet": r"(nodes|edges)/{LABEL}\.parquet",
    "neo4j": r"{Term}-(header|types|part000)\.(csv|parquet)|neo4j-admin-import-call\.sh",
    "ladybug": r"graph\.lbug",
    "kgx": r"kgx_(nodes|edges)\.(tsv|jsonl)",
    "rdf": r"graph\.nt",
    "graphml": r"graph\.graphml",
    "biocypher": r"(?i:{Term}|{term})(-header|-part\d+|-create_table)?\.(csv|sql|ttl|nt|n3|xml|rdf|nq|trig|json-?ld)"
    r"|[\w-]+-import-call\.sh|import_(pandas_csv|networkx)\.py|networkx_graph\.pkl|restore_nulls\.sql|noop\.sh"
    r"|biocypher\.(ttl|owl|xml)|(entity_types|entity_names|brg|skg)\.txt",
}
_IN_ORDER = ("graph/graph.json", "biocypher-out/build_metrics.json", "create_knowledge_graph.py", "cache.json")


def written_by_release_1(build_dir: Path, entries: Mapping[str, os.stat_result]) -> tuple[list[str], list[str]]:
    """The files and the folders among `entries` that the build wrote. A file in doubt counts as a user's."""
    files = {name: status for name, status in entries.items() if stat.S_ISREG(status.st_mode)}

    def text(name: str) -> str:
        return (build_dir / name).read_text("utf-8", "replace") if name in files else ""

    patterns = [_ALWAYS, _outputs(text("create_knowledge_graph.py"), text("config/biocypher_config.yaml"))]
    terms = _terms(text("graph/graph.json"))
    spellings = {
        "LABEL": list(terms),
        "Term": [pascal_case(term) for term in terms.values()],
        "term": [spelling for term in terms.values() for spelling in (term, file_stem(term))],
    }
    for key, names in spellings.items():
        patterns[1] = patterns[1].replace(f"{{{key}}}", f"({'|'.join(map(re.escape, names))})")
    for folder in ("graph", "previous"):
        label = "|".join(map(re.escape, _terms(text(f"{folder}/graph.json")))) or r"\w+"
        patterns.append(rf"{folder}/(graph\.json|(nodes|edges|orphans)/({label})\.parquet{_PARTS})")
    is_written = re.compile("|".join(patterns)).fullmatch
    own = [name for name in files if is_written(name)]
    times = [files[name].st_mtime_ns for name in _IN_ORDER if name in files]
    if len(times) == len(_IN_ORDER) and times == sorted(times) and times[0] < times[-1]:
        latest = times[-1]  # these are the build's own times, and not a copy's: what is younger has been edited
        own = [name for name in own if name.startswith(("graph/", "previous/")) or files[name].st_mtime_ns <= latest]
    return own, sorted({str(folder) for name in own for folder in PurePosixPath(name).parents[:-1]})


def _outputs(script: str, config: str) -> str:
    """A pattern for the files of the targets that the build's script or its configuration names."""
    listed, dbms = re.search(r"targets=\[(.*?)\]", script), re.search(r"dbms:\W*(\w+)", config)
    if listed:
        targets = re.findall(r"'(\w+)", listed[1])
    else:
        targets = ["csv"] if not dbms or dbms[1] == "csv" else ["csv", "neo4j", "biocypher"]
    names = "|".join(pattern for target, pattern in _OUTPUTS.items() if target in targets)
    return rf"biocypher-out/(({'|'.join(_OUTPUTS)})(-\w+)?/)?({names})"


def _terms(catalog: str) -> dict[str, str]:
    """Each type's term, by its label. Empty for a damaged catalog."""
    try:
        content = json.loads(catalog)
        return {str(kind["label"]): str(kind["term"]) for kind in content["nodes"] + content["edges"]}
    except (ValueError, LookupError, TypeError, RecursionError):
        return {}
