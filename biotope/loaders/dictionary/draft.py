"""`load --draft-dictionary`: write a data dictionary and its codings from the files, and load nothing."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Findings, Place, UsageError
from biotope.core.files import replacing
from biotope.core.project import Project
from biotope.engine.base import Engine
from biotope.engine.choose import open_engine
from biotope.formats.file import DataFile, plain_name
from biotope.formats.single_table import read_table
from biotope.loaders.access import allowing
from biotope.loaders.dictionary.cells import cleaned
from biotope.loaders.dictionary.codings import CODINGS
from biotope.loaders.dictionary.data_files import EntityText, data_files, entity_title, field_title, is_dictionary
from biotope.loaders.dictionary.draft_codings import CodeRow, draft_codings
from biotope.loaders.dictionary.draft_fields import (
    DraftedField,
    Fields,
    draft_keys,
    draft_nulls_and_lists,
    draft_types,
    match_reference_types,
)
from biotope.loaders.dictionary.fields import DATA_DICTIONARY
from biotope.loaders.dictionary.model import EntityField
from biotope.loaders.dictionary.names import permitted_names
from biotope.loaders.dictionary.request import LoadRequest, check_request, codings_beside, with_named_paths
from biotope.loaders.dictionary.sheets import plain_title
from biotope.sources.structure.keys import find_structure
from biotope.sources.structure.measure import measure
from biotope.sources.structure.tables import Table, TableColumn
from biotope.sql.query import select
from biotope.values.probe import TypeProbe

_COLUMNS = (
    *DATA_DICTIONARY.required,
    *("referenced_entity_field", "coding_name", "is_sparse_coding", "is_multi_select", "null_values", "title"),
    "evidence",
)


@dataclass(frozen=True)
class DraftResult:
    """The files that were written, relative to the project, and what they declare."""

    dictionary: str
    codings: str | None
    entities: dict[str, list[EntityField]]
    warnings: list[Finding]


def draft_dictionary(project: Project, request: LoadRequest, out: Path, scratch: Path, *, force: bool) -> DraftResult:
    """Draft the dictionary `out`. The caller holds the project's lock, whose folder is `scratch`."""
    project, findings = allowing(with_named_paths(project, request), [out, codings_beside(out)]), Findings()
    check_request(project, request)
    _check_free(project, out, force=force)
    with open_engine(scratch, request.settings) as engine:
        sources, fields = _read_files(engine, project, request, out, findings)
        measured = measure(engine, list(sources))
        structure = find_structure(measured, exact=True)
        for table in sources:
            draft_nulls_and_lists(TypeProbe(engine, table.relation), table, fields)
        draft_keys(structure, fields, findings)
        for table, source in sources.items():
            draft_types(TypeProbe(engine, table.relation), table, fields, request, source, findings)
        match_reference_types(structure, fields)
        codes = [code for table in sources for code in draft_codings(measured, table, fields)]
    _write(out, fields, codes)
    entities = {table.name: [fields[column].field for column in table.columns] for table in sources}
    shown_codings = project.shown(codings_beside(out)) if codes else None
    return DraftResult(project.shown(out), shown_codings, entities, findings.warnings)


def _check_free(project: Project, out: Path, *, force: bool) -> None:
    if out.suffix.lower() not in (".csv", ".tsv") or out.is_dir():
        message = f"--draft-dictionary names the .csv or .tsv file to write, not '{out}'."
        raise UsageError(message, code="invalid_option", option="--draft-dictionary", value=str(out))
    for path in (out, codings_beside(out)):
        if project.permit(path).exists() and not force:
            message = "the file exists. Give --draft-dictionary another name, or pass --force to replace it."
            raise BiotopeError(message, Place(project.shown(path)), code="file_exists", file=project.shown(path))


def _read_files(
    engine: Engine, project: Project, request: LoadRequest, out: Path, findings: Findings
) -> tuple[dict[Table, EntityText], dict[TableColumn, DraftedField]]:
    """A table for each data file. Text files that hold no table, and dictionaries, are passed over."""
    paths = [path for path in data_files(request, [out, codings_beside(out)]) if not is_dictionary(path)]
    names = permitted_names("entity", [entity_title(path) for path in paths], request.allow_reserved_names)
    sources: dict[Table, EntityText] = {}
    fields: dict[TableColumn, DraftedField] = {}
    for number, (path, name) in enumerate(zip(paths, names, strict=True)):
        shown, faults, is_text = project.shown(path), Findings(), plain_name(path.name).suffix.lower() == ".txt"
        with faults.catching(Place(shown)):
            file = DataFile(project.permit(path), shown, given_encoding=request.encoding)
            text = read_table(engine, file, f"file_{number}", null_values=request.null_values)
            cells = [f"{cleaned(column)} AS {column}" for column in text.columns]
            table = Table(name, engine.table(f"rows_{number}", select([*cells, "_file", "_row"], text.relation)))
            own = _add_columns(engine, table, dict(zip(text.columns, text.header, strict=True)), request)
            is_prose = is_text and len(own) < 2
            if is_prose or {*DATA_DICTIONARY.required} <= set(map(plain_title, text.header)):
                faults.warn("left out: it is no table of data.", Place(shown), code="unused_file")
            elif any(other.name.lower() == name.lower() for other in sources):
                message = f"another file is named after '{name}' too. Keep one in this folder."
                raise BiotopeError(message, code="several_files_for_entity", entity=name)
            else:
                faults.extend(text.warnings)
                sources[table] = EntityText(shown, table.relation, text.header, text.columns, {}, text.lines)
                fields |= own
        findings.extend(replace(fault, severity="warning") if is_text else fault for fault in faults)
    if not sources and not findings.errors:
        folder = Place(project.shown(request.data_dir or project.root))
        findings.error("the folder has no .csv, .tsv, .txt or .xlsx file with a table.", folder, code="no_data_files")
    findings.stop_on_errors()
    return sources, fields


def _add_columns(engine: Engine, table: Table, titles: dict[str, str], request: LoadRequest) -> Fields:
    """Add the columns, which come as their SQL and title. One without a title or a value is no field."""
    unnamed = [column for column, title in titles.items() if not title]
    counts = TypeProbe(engine, table.relation).aggregate([f"count({column})" for column in unnamed])
    empty = {column for column, count in zip(unnamed, counts, strict=True) if not count}
    wanted = {
        column: field_title(table.name, title, position)
        for position, (column, title) in enumerate(titles.items(), 1)
        if column not in empty
    }
    names = permitted_names("field", list(wanted.values()), request.allow_reserved_names)
    fields, seen = {}, set()
    for (column, title), name in zip(wanted.items(), names, strict=True):
        if name.lower() in seen:
            raise BiotopeError(f"the column '{title}' is there twice. Keep one.", code="repeated_column", column=title)
        seen.add(name.lower())
        fields[table.add(title, column)] = DraftedField(EntityField(name, "string", title=title * (title != name)), [])
    return fields


def _write(out: Path, fields: Fields, codes: Sequence[CodeRow]) -> None:
    """Write both files, or neither. Without codes, the codings of an earlier draft go."""
    rows = [_row(column.table.name, drafted) for column, drafted in fields.items()]
    texts = {out: _sheet(out, [_COLUMNS, *rows])}
    if codes:
        texts[codings_beside(out)] = _sheet(out, [CODINGS.required, *codes])
    with ExitStack() as drafts:
        for path, text in texts.items():
            drafts.enter_context(replacing(path)).write_bytes(text.encode())
    if not codes:
        codings_beside(out).unlink(missing_ok=True)


def _row(entity: str, drafted: DraftedField) -> tuple[str, ...]:
    field, link = drafted.field, drafted.field.reference
    title = f"'{field.title}" if field.title.startswith(tuple("=+-@")) else field.title  # a spreadsheet would run it
    return (
        *(entity, field.name, field.type, field.key or "", f"{link.entity}:{link.field}" if link else ""),
        *(field.coding or "", "yes" * field.sparse, "yes" * field.multi_select, "|".join(field.null_values), title),
        "; ".join(drafted.evidence),
    )


def _sheet(path: Path, rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if path.suffix.lower() == ".tsv" else ",", lineterminator="\n").writerows(rows)
    return text.getvalue()
