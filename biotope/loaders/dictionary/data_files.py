"""The third phase: find each entity's file, and match its columns to the fields."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import Findings, Place, nearest
from biotope.core.project import Project
from biotope.engine.base import Engine, Scope
from biotope.engine.duckdb import DuckDB
from biotope.formats.delimited.table import DelimitedTable
from biotope.formats.dialect import Dialect
from biotope.formats.file import DataFile, plain_name
from biotope.formats.single_table import read_table
from biotope.loaders.dictionary.database import hand_over, side_by_side, staging_name
from biotope.loaders.dictionary.model import Entity, EntityField
from biotope.loaders.dictionary.names import stand_ins
from biotope.loaders.dictionary.plan import EntityPlan, LoadPlan
from biotope.loaders.dictionary.request import LoadRequest
from biotope.loaders.dictionary.sheets import plain_title
from biotope.sources.drift import digest
from biotope.sql.quoting import quote
from biotope.sql.relation import Relation

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_WIDE = 2000
_MOST_HINTS = 20  # finding the nearest of thousands of names is slow, and helps nobody with the wrong file


@dataclass(frozen=True)
class EntityText:
    """An entity's rows as text. `columns` is the SQL of each column under `header`.

    `cells` is the SQL of each field's text, which is null where the file has one of the field's `null_values`.
    """

    shown: str
    relation: Relation
    header: tuple[str, ...]
    columns: tuple[str, ...]
    cells: Mapping[str, str]
    lines: Callable[[Collection[int]], dict[int, int]]  # the line of each of these rows, if they are in a file
    sha256: str = ""  # of that file


def read_files(
    engine: Engine, project: Project, request: LoadRequest, plan: LoadPlan, findings: Findings
) -> dict[str, EntityText]:
    """Read each entity's file, and match its columns to the fields."""
    files = _find_files(project, request, plan, findings)
    sources, folder = {}, Place(project.shown(request.data_dir or project.root))
    for name, target in plan.targets.items():
        paths = files.get(name, [])
        if len(paths) > 1:
            listed = " and ".join(path.name for path in paths)
            findings.error(
                f"{listed} are both files of '{name}'. Keep one, or add each with --stage-only.",
                folder,
                code="several_files_for_entity",
                entity=name,
                files=[path.name for path in paths],
            )
        elif paths:
            shown = project.shown(paths[0])
            with findings.catching(Place(shown)), engine.scope() as scope:
                file = DataFile(project.permit(paths[0]), shown, given_encoding=request.encoding)
                table = read_table(engine, file, f"{name}_file", null_values=request.null_values)
                findings.extend(table.warnings)
                cells = _without_nulls(target.entity, _match_columns(engine, target.entity, table, findings))
                rows, checksum = _relation(engine, scope, name, table), digest(file.path)
                sources[name] = EntityText(shown, rows, table.header, table.columns, cells, table.lines, checksum)
        elif not target.kept and not request.stage_only:
            findings.error(
                f"there is no file for the entity '{name}'. Add {name}.csv or {name}.data.csv.",
                folder,
                code="missing_file",
                entity=name,
            )
    if not files and not findings.errors and request.data_dir and not request.codings:
        findings.error(
            f"no file is named after an entity: {', '.join(plan.targets)}.",
            folder,
            code="no_data_files",
            entities=list(plan.targets),
        )
    findings.stop_on_errors()
    return sources


def _relation(engine: Engine, scope: Scope, name: str, table: DelimitedTable) -> Relation:
    """A file's rows. A very wide file is copied to a table, since each query on a view plans all its columns."""
    if len(table.columns) <= _WIDE:
        return scope.keep(table.relation, *scope.made.values())
    return scope.keep(engine.table(f"{name}_wide", f"SELECT * FROM {table.relation}"))


def data_files(request: LoadRequest, others: Iterable[Path]) -> list[Path]:
    """The files of the data folder that could hold an entity, apart from the `others`."""
    left_out = {path.resolve() for path in others}
    return [
        path
        for path in (sorted(request.data_dir.iterdir()) if request.data_dir else ())
        if plain_name(path.name).suffix.lower() in SUFFIXES and path.name[0] not in ".~"
        if path.is_file() and path.resolve() not in left_out
    ]


def entity_title(path: Path) -> str:
    """What a file calls its entity: `patient` for `patient.data.csv.gz`."""
    return re.sub(r"(?i)\.data$", "", plain_name(path.name).stem)


def is_dictionary(path: Path) -> bool:
    return entity_title(path).lower().endswith(("dictionary", "codings"))


def field_title(entity: str, title: str, position: int) -> str:
    """What a column calls its field. An export puts `<entity>.` before it, and R gives its row names no title."""
    return re.sub(rf"(?i)^{re.escape(entity)}\.(?=.)", "", title) or f"column_{position}"


def _find_files(project: Project, request: LoadRequest, plan: LoadPlan, findings: Findings) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    paths = data_files(request, request.files.values())
    titles = {entity_title(path).lower() for path in paths}
    for path in paths:
        stem = entity_title(path).lower()
        names = [stem, *(name for name in stand_ins("entity", stem) if name not in titles)]
        if entity := next(filter(None, map(plan.model.entity, names)), None):
            files.setdefault(entity.name, []).append(path)
        elif plain_name(path.name).suffix.lower() != ".txt" and not is_dictionary(path):
            hint = nearest(stem, plan.targets)
            findings.warn(
                f"not loaded: no entity has this name. {hint}",
                Place(project.shown(path)),
                code="unused_file",
                known=list(plan.targets),
            )
    return files


def _match_columns(engine: Engine, entity: Entity, table: DelimitedTable, findings: Findings) -> dict[str, str]:
    """The column of each field. Titles ignore case, and one that is no permitted name finds its stand-in."""
    place = Place(table.file.display_path, table.layout.first.line)
    fields = {field.name.lower(): field.name for field in entity.fields}
    cells: dict[str, str] = {}
    unknown = []
    for position, (title, column) in enumerate(zip(table.header, table.columns, strict=True), 1):
        own = field_title(entity.name, title, position)
        checked, *plain = stand_ins("field", own)
        field = next(filter(None, (fields.get(name.lower()) for name in (checked, plain_title(own), *plain))), None)
        if field in cells:
            findings.error(
                f"the column '{title}' is there twice. Keep one.", place, code="repeated_column", column=title
            )
        elif field:
            cells[field] = column
        elif title:
            unknown.append(title)
        elif engine.row("unnamed_column", f"SELECT count({column}) FROM {table.relation}")[0]:
            findings.error(
                f"column {position} has values, but no name. Name it, or remove it.",
                place,
                code="unnamed_column",
                position=position,
            )
    missing = [name for name in fields.values() if name not in cells]
    for title in unknown:
        hint = nearest(title, missing) if missing and len(unknown) <= _MOST_HINTS else ""
        fix = hint if hint.endswith("?") else "Declare it in the file that --dictionary names, or remove it."
        findings.error(
            f"the column '{title}' is no field of '{entity.name}'. {fix}",
            place,
            code="unknown_column",
            entity=entity.name,
            column=title,
        )
    for name in missing:
        findings.error(
            f"the field '{entity.name}:{name}' has no column. Add one, even if it is empty.",
            place,
            code="missing_column",
            entity=entity.name,
            column=name,
        )
    return cells


def _without_nulls(entity: Entity, columns: Mapping[str, str]) -> dict[str, str]:
    dialects = {field.name: Dialect(null_values=_null_texts(field)) for field in entity.fields}
    return {name: dialects[name].without_nulls(column) for name, column in columns.items()}


def _null_texts(field: EntityField) -> tuple[str, ...]:
    """A field's `null_values`. In a field of numbers, `-999` and `-999.0` are one, since programs write either."""
    texts = list(field.null_values)
    for text in field.null_values if field.type in ("integer", "float") else ():
        if whole := re.fullmatch(r"(-?[0-9]+)([.,]00?)?", text):
            texts += [whole[1] + decimals for decimals in ("", ".0", ",0", ".00", ",00")]
    return tuple(dict.fromkeys(texts))


def read_waiting(engine: Engine, db: DuckDB, plan: LoadPlan, findings: Findings) -> dict[str, EntityText]:
    """The rows of earlier runs, as text again, so that they meet the same checks as a file."""
    for name, target in plan.targets.items():
        if not target.waiting and not target.kept:
            findings.error(
                f"no rows are staged for the entity '{name}'. Stage its file with --stage-only.",
                code="nothing_staged",
                entity=name,
            )
    findings.stop_on_errors()
    return {name: _waiting(engine, db, target) for name, target in plan.targets.items() if target.waiting}


def _waiting(engine: Engine, db: DuckDB, target: EntityPlan) -> EntityText:
    name, fields = target.entity.name, target.entity.fields
    cells = {field.name: quote(f"cell_{field.name}") for field in fields}
    texts = ", ".join(
        f"array_to_string({quote(field.name)}, '|') AS {cells[field.name]}"
        if field.multi_select
        else f"CAST({quote(field.name)} AS VARCHAR) AS {cells[field.name]}"
        for field in fields
    )
    rows = db.table(f"{name}_waiting", f"SELECT {texts} FROM ({side_by_side(target.waiting)})")
    relation = hand_over(f"{name}_file", f"SELECT *, rowid + 1 AS _row FROM {rows}", db, engine)
    return EntityText(staging_name(name), relation, tuple(cells), tuple(cells.values()), cells, lambda _: {})
