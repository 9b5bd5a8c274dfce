"""`biocypher:<dbms>`: the graph through one of BioCypher's own writers, offline."""

from __future__ import annotations

import glob
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from biotope.core.errors import BiotopeError, Place
from biotope.core.yamlfile import yaml_text
from biotope.export.biocypher.rows import RELATIONAL, WriterInput
from biotope.export.config_sections import CSV_SPELLINGS, CoreSettings, Ontology, WriterSettings, read_section
from biotope.export.job import ExportJob
from biotope.export.names import class_term, names_of
from biotope.export.neo4j.script import HOME_PREFIX
from biotope.export.values import aliased
from biotope.graph.tables import ElementType, edges_with_ids
from biotope.model.schema import NodeType
from biotope.sql.query import select
from biotope.sql.quoting import distinct_names, quote

_BATCH = 100_000  # rows of one type that BioCypher holds in memory
_IRIS = (
    "BioCypher drops the prefixes that it does not know, so two ids can become one. The target rdf keeps them apart."
)
_CAUTIONS = {
    "rdf": _IRIS,
    "owl": _IRIS,
    "arangodb": "BioCypher writes the files of the edges, but its script imports only the nodes.",
    "networkx": "BioCypher keeps one edge between two nodes. Graph.to_networkx() and the target graphml keep all.",
    "biopathnet": "BioCypher writes only the ids, the types and the nodes' values, as plain words.",
}
_SCRIPT_HEAD = '#!/usr/bin/env bash\nset -e\nCDPATH= cd -- "$(dirname -- "$0")"\n'


def write(job: ExportJob) -> None:
    rows = WriterInput(job, _with_file_format(job, read_section(job.config, job.variant, WriterSettings)))
    config = {"biocypher": _core_settings(job), job.variant: _writer_settings(job, rows.settings)}
    names_of(job.types, lambda term: rows.term(term).replace(" ", ""), job.target)
    if not job.types:
        return
    if job.variant in _CAUTIONS:
        job.warn(_CAUTIONS[job.variant], code="lossy_target")
    # BioCypher looks for its own files with a pattern that it does not escape.
    scratch = job.store.engine.scratch
    with tempfile.TemporaryDirectory(dir=scratch if glob.escape(str(scratch)) == str(scratch) else None) as name:
        work = Path(name)
        (work / "biocypher_config.yaml").write_text(yaml_text(config), "utf-8")
        _write_input(rows, work)
        _run(job, work)
        for path in (work / "out").iterdir():
            shutil.move(path, job.folder)
    for script in job.folder.glob("*-import-call.sh"):
        body = re.sub(r"^#!.*\n(set -e\n)?", "", script.read_bytes().decode())
        job.write(script.name, _SCRIPT_HEAD + body + (_restore_nulls(rows) if job.variant == "sqlite" else ""))
        script.chmod(0o755)


def _with_file_format(job: ExportJob, settings: WriterSettings) -> WriterSettings:
    """Choose CSV for Neo4j if a list holds anything but text: from BioCypher's Parquet, the importer refuses that."""
    types = (prop.type for element_type in job.types for prop in element_type.properties)
    needs_csv = job.variant == "neo4j" and any(each.is_list and each.scalar not in ("text", "date") for each in types)
    return settings.model_copy(update={"file_format": "csv"}) if needs_csv and not settings.file_format else settings


def _restore_nulls(rows: WriterInput) -> str:
    """A last line for the script, since SQLite imports an empty cell as empty text."""
    updates = []
    for element_type in rows.job.types:
        columns = map(quote, rows.properties(element_type))
        if changes := ", ".join(f"{column} = nullif({column}, '')" for column in columns):
            updates.append(f"UPDATE {rows.term(element_type.term).replace(' ', '').lower()} SET {changes};\n")
    rows.job.write("restore_nulls.sql", "".join(updates))
    program = shlex.quote(f"{rows.settings.import_call_bin_prefix or ''}sqlite3")
    return f"\n{program} {rows.settings.database_name or 'sqlite.db'} < restore_nulls.sql\n"


def _core_settings(job: ExportJob) -> dict[str, Any]:
    """The section `biocypher`, with each setting fixed that could make it connect, download or write elsewhere."""
    core = read_section(job.config, "biocypher", CoreSettings)
    if job.variant in ("owl", "biopathnet") and not core.head_ontology:
        raise BiotopeError(
            f"{job.target} needs an ontology. Give `head_ontology` the `url` of a file in the project, and its"
            " `root_node`.",
            job.config.place("biocypher", "head_ontology"),
            code="missing_key",
            key="head_ontology",
        )
    head, tails = core.head_ontology, core.tail_ontologies or {}
    return {
        "dbms": job.variant,
        "offline": True,
        "big_data": False,
        "strict_mode": core.strict_mode,
        "log_to_disk": False,
        "output_directory": "out",
        "schema_config_path": "schema.yaml",
        "head_ontology": head and _local(job, head, job.config.place("biocypher", "head_ontology", "url")),
        "tail_ontologies": {
            name: _local(job, tail, job.config.place("biocypher", "tail_ontologies", name, "url"))
            for name, tail in tails.items()
        },
    }


def _local(job: ExportJob, ontology: Ontology, place: Place) -> dict[str, Any]:
    if "://" in ontology.url:
        message = "a build downloads nothing. Save the ontology in schemas/, and give its path."
        raise BiotopeError(message, place, code="remote_ontology", url=ontology.url)
    path = job.project.permit(job.project.root / ontology.url, place)
    if not path.is_file():
        message = f"{ontology.url} does not exist. The path starts at the project's root."
        raise BiotopeError(message, place, code="missing_file", file=ontology.url)
    return ontology.model_dump(exclude_none=True) | {"url": str(path)}


def _writer_settings(job: ExportJob, writer: WriterSettings) -> dict[str, Any]:
    """The writer's section, quoted for a shell, since BioCypher puts it into its script as it is."""
    settings = writer.model_dump(exclude_none=True)
    for key in settings.keys() & {"user", "password", "host", "import_call_bin_prefix"}:
        settings[key] = shlex.quote(str(settings[key])) if settings[key] != "" else ""
    if job.variant == "neo4j":
        settings |= {name: settings[key] for key, name in CSV_SPELLINGS.items() if key in settings}
        settings.setdefault("import_call_bin_prefix", HOME_PREFIX)
        settings["shell"] = shutil.which("bash") or "system"
    return settings | {"import_call_file_prefix": writer.import_call_file_prefix or "."}


def _write_input(rows: WriterInput, work: Path) -> None:
    job, schema = rows.job, {}
    plan: dict[str, Any] = {
        "nodes": [],
        "edges": [],
        "batch_size": _BATCH,
        "keep_line_breaks": job.variant in RELATIONAL,
    }
    for number, element_type in enumerate(job.types):
        ids, properties = rows.columns(element_type)
        is_node, file, term = isinstance(element_type, NodeType), f"{number}.parquet", rows.term(element_type.term)
        table = (
            job.table(element_type) if isinstance(element_type, NodeType) else edges_with_ids(job.store, element_type)
        )
        values = [*([] if is_node else ["_n"]), *ids, *(value for value, _ in properties.values())]
        wanted = [*([] if is_node else ["edge_id"]), *job.id_columns(element_type), *properties]
        names = distinct_names(name.strip('"') for name in wanted)  # the process reads the columns by position
        query = select(aliased(zip(names, values, strict=True)), table)
        job.store.engine.store(job.step(element_type.label), query, work / file)
        plan["nodes" if is_node else "edges"].append({"file": file, "term": term, "properties": list(properties)})
        schema[term] = _entry(rows, element_type) | {
            "properties": {name: type_ for name, (_, type_) in properties.items()}
        }
    (work / "schema.yaml").write_text(yaml_text(schema), "utf-8")
    (work / "plan.json").write_text(json.dumps(plan), "utf-8")


def _entry(rows: WriterInput, element_type: ElementType) -> dict[str, Any]:
    entry: dict[str, Any] = {"represented_as": "node" if isinstance(element_type, NodeType) else "edge"}
    if isinstance(element_type, NodeType) and element_type.ancestors:
        entry["is_a"] = [rows.term(class_term(rows.job.store.catalog, label)) for label in element_type.ancestors]
    return entry | {"input_label": element_type.label}


def _run(job: ExportJob, work: Path) -> None:
    # The hash seed fixes the order of the lines in BioCypher's scripts.
    environment = os.environ | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "biotope.export.biocypher.process"]
    done = subprocess.run(command, cwd=work, env=environment, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        cause = next((line.removeprefix("ERROR -- ") for line in lines if line.startswith("ERROR -- ")), lines[-1])
        raise BiotopeError(
            f"{job.target}: BioCypher stopped: {cause}", code="export_failed", target=job.target, cause=cause
        )
