"""`neo4j-admin-import-call.sh`, and the constraints that follow it. Paths are relative, so the folder can move."""

from __future__ import annotations

import shlex

from biotope.export.config_sections import WriterSettings
from biotope.export.job import ExportJob

SCRIPT = "neo4j-admin-import-call.sh"
CONSTRAINTS = "neo4j-constraints.cypher"
HOME_PREFIX = '"${NEO4J_HOME:+$NEO4J_HOME/bin/}"'  # BioCypher's own default, bin/, could run a project's file
_TEMPLATE = """\
#!/bin/sh
# Import the graph into Neo4j, while the database is stopped. Arguments go on to neo4j-admin.
# NEO4J_ADMIN may name that program, and NEO4J_DATABASE the database.
set -e
admin={admin}
admin=${{NEO4J_ADMIN:-$admin}}
case $admin in /*) ;; */*) admin=$PWD/$admin ;; esac

# neo4j-admin refuses an option that is given twice, so an argument replaces the same option here.
given=" $* "
for option in \\
{options}
do
  case $given in *" ${{option%%=*}}"[=\\ ]*) ;; *) set -- "$@" "$option" ;; esac
done

CDPATH='' cd -- {folder}
"$admin" database import full "${{NEO4J_DATABASE:-{database}}}" "$@" \\
{files}
printf 'Start the database, then index the ids with: cypher-shell --file "%s"\\n' "$PWD/{constraints}"
"""


def write_script(job: ExportJob, settings: WriterSettings, format_options: list[str], files: list[str]) -> None:
    own = _joined(shlex.split(settings.import_call_additional_options or ""))
    overridden = {option.partition("=")[0] for option in own}
    ours = [option for option in (*format_options, *_options(job, settings)) if option.split("=")[0] not in overridden]
    prefix = settings.import_call_bin_prefix
    script = _TEMPLATE.format(
        admin=f"{HOME_PREFIX if prefix is None else shlex.quote(prefix)}neo4j-admin",
        options=_words(ours + own),
        folder=settings.import_call_file_prefix or '"$(dirname -- "$0")"',
        database=settings.database_name or "neo4j",
        files=_words(files),
        constraints=CONSTRAINTS,
    )
    job.write(SCRIPT, script)
    (job.folder / SCRIPT).chmod(0o755)


def write_constraints(job: ExportJob, labels: list[str]) -> None:
    """Write a unique constraint on `id`, which is also its index, for each label of letters and digits.

    Only the importer of Neo4j Enterprise can apply it, so it is a file of its own.
    """
    statement = "CREATE CONSTRAINT IF NOT EXISTS FOR (n:`{}`) REQUIRE n.id IS UNIQUE;\n"
    job.write(CONSTRAINTS, "".join(statement.format(label) for label in dict.fromkeys(labels)))


def _joined(words: list[str]) -> list[str]:
    """`--threads 2` as `--threads=2`, so that the script can pass over an option together with its value."""
    options: list[str] = []
    for word in words:
        if options and "=" not in options[-1] and not word.startswith("-"):
            word = f"{options.pop()}={word}"
        options.append(word)
    return options


def _options(job: ExportJob, settings: WriterSettings) -> list[str]:
    orphans = sum(edge.orphans for edge in job.edges) if job.store.catalog.orphans == "keep" else 0
    options = [] if settings.wipe is False else ["--overwrite-destination=true"]
    if settings.skip_duplicate_nodes:
        options.append("--skip-duplicate-nodes=true")
    if settings.skip_bad_relationships or orphans:
        # Without --strict, the importer may attach such an edge to a wrong node.
        options += ["--skip-bad-relationships=true", "--strict=true", f"--bad-tolerance={max(orphans, 1000)}"]
    return options


def _words(words: list[str]) -> str:
    return " \\\n".join(f"  {shlex.quote(word)}" for word in words)
