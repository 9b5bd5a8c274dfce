"""Files for `neo4j-admin database import`, in BioCypher's layout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from biotope.core.errors import BiotopeError, nearest
from biotope.export.config_sections import WriterSettings, read_section
from biotope.export.job import ExportJob
from biotope.export.limitations import Limitation
from biotope.export.names import class_term, names_of, pascal_case
from biotope.export.neo4j.script import write_constraints, write_script
from biotope.export.values import aliased, any_value, as_text, containing, each_value
from biotope.graph.tables import ElementType
from biotope.model.claims import ValueType
from biotope.model.schema import NodeType, Property
from biotope.sql.query import select
from biotope.sql.quoting import distinct_names, literal, quote

_TYPES = {"text": "string", "integer": "long", "float": "double", "boolean": "boolean", "date": "date"}
_TEXT, _TEXTS, _DATES = ValueType("text"), ValueType("text", is_list=True), ValueType("date", is_list=True)
_ARRAY_DELIMITERS = ";|\x1f\x1e\x1d\x1c\u241f"
_UNFIT_IN_HEADER = r"""[\x00-\x1f:(){}\[\]"']|^\s|\s$"""


@dataclass(frozen=True)
class _ImportDialect:
    delimiter: str = ","
    array_delimiter: str = ";"
    quote: str = '"'

    def line(self, names: Iterable[str]) -> str:
        return self.delimiter.join(f"{self.quote}{n}{self.quote}" if self.delimiter in n else n for n in names)


@dataclass(frozen=True)
class _ImportColumn:
    name: str
    value: str
    type: ValueType = _TEXT

    @property
    def heading(self) -> str:
        suffix = f":{_TYPES[self.type.scalar]}{'[]' if self.type.is_list else ''}"
        return self.name if self.type == _TEXT else self.name + suffix


def write(job: ExportJob) -> None:
    settings = read_section(job.config, "neo4j", WriterSettings)
    labels = names_of(job.nodes, pascal_case, job.target) | names_of(job.edges, pascal_case, job.target)
    # Java cannot open a file with other letters in its name under the C locale.
    stems = distinct_names(
        labels[element_type.term].encode("ascii", "ignore").decode() or "X" for element_type in job.types
    )
    dialect = _dialect(job, settings) if _file_format(job, settings) == "csv" else None
    inputs = []
    for element_type, stem in zip(job.types, stems, strict=True):
        names = (
            _labels(job, element_type, settings) if isinstance(element_type, NodeType) else [labels[element_type.term]]
        )
        columns = _columns(job, element_type, names, dialect)
        files = (
            _write_csv(job, element_type, stem, columns, dialect)
            if dialect
            else _write_parquet(job, element_type, stem, columns)
        )
        inputs.append(f"--{'nodes' if isinstance(element_type, NodeType) else 'relationships'}={_here(files)}")
    for edge in job.edges:
        job.warn_of_orphans(edge, "Neo4j cannot hold such edges, so the import skips them.")
    write_constraints(job, [label for node in job.nodes for label in _labels(job, node, settings)])
    write_script(job, settings, _csv_options(job, dialect) if dialect else ["--input-type=parquet"], inputs)


def _here(files: str) -> str:
    """`a.csv,b.csv` as `./a.csv,./b.csv`. From 2026 on, the importer refuses a path without a folder."""
    return ",".join(f"./{file}" for file in files.split(","))


def _file_format(job: ExportJob, settings: WriterSettings) -> str:
    chosen = job.variant or settings.file_format or "csv"
    if chosen not in (formats := ("csv", "parquet")):
        place = job.config.place(job.config.section_of("neo4j"), "file_format")
        message = f"unknown format '{chosen}'. {nearest(chosen, formats)}"
        raise BiotopeError(message, place, code="invalid_value", key="file_format", value=chosen, known=list(formats))
    return chosen


def _labels(job: ExportJob, node: NodeType, settings: WriterSettings) -> list[str]:
    order = settings.labels_order if settings.node_labels_order in (None, "None") else settings.node_labels_order
    ancestors = [] if order == "Leaves" else [class_term(job.store.catalog, label) for label in node.ancestors]
    return list(dict.fromkeys(map(pascal_case, [node.term, *ancestors])))


def _dialect(job: ExportJob, settings: WriterSettings) -> _ImportDialect:
    """Choose the delimiters. Neo4j cannot escape that of a list's items, so it must be one that no item holds."""
    delimiter = (settings.delimiter or ",").replace("\\t", "\t")
    candidates = (settings.array_delimiter or "").replace("\\t", "\t") + _ARRAY_DELIMITERS
    for candidate in candidates.replace(delimiter, ""):
        if not _any_text(job, f"\\x{{{ord(candidate):x}}}", only_lists=True):
            return _ImportDialect(delimiter, candidate, settings.quote_character)
    message = f"neo4j: the lists hold every delimiter of {candidates!r}. Use the target neo4j:parquet."
    raise BiotopeError(message, code="no_free_delimiter", delimiters=list(candidates))


def _any_text(job: ExportJob, pattern: str, *, only_lists: bool) -> bool:
    for element_type in job.types:
        texts = [prop for prop in element_type.properties if prop.type.scalar == "text"]
        tests = [any_value(prop, containing(pattern)) for prop in texts if prop.type.is_list or not only_lists]
        tests += [] if only_lists else map(containing(pattern), job.id_columns(element_type))
        query = select(["1"], job.table(element_type), where="\n  OR ".join(tests)) + "\nLIMIT 1"
        if tests and job.store.engine.rows(job.step(f"search_{element_type.label}"), query):
            return True
    return False


def _csv_options(job: ExportJob, dialect: _ImportDialect) -> list[str]:
    characters = {"delimiter": dialect.delimiter, "array-delimiter": dialect.array_delimiter, "quote": dialect.quote}
    options = [f"--{name}={c if '!' <= c <= '~' else f'U+{ord(c):04X}'}" for name, c in characters.items()]
    # Fields that span lines slow the import down, so they are allowed only where there are some.
    return options + ["--multiline-fields=true"] * _any_text(job, r"[\r\n]", only_lists=False)


def _columns(
    job: ExportJob, element_type: ElementType, labels: list[str], dialect: _ImportDialect | None
) -> list[_ImportColumn]:
    names = literal((dialect.array_delimiter if dialect else ";").join(labels))
    if isinstance(element_type, NodeType):
        before, after = {":ID": "id"}, {"id": "id", "preferred_id": literal(element_type.namespace), ":LABEL": names}
    else:
        before, after = {":START_ID": "source", "id": "CAST(NULL AS VARCHAR)"}, {":END_ID": "target", ":TYPE": names}
    properties = job.properties(element_type, before | after, _UNFIT_IN_HEADER)
    job.check(element_type, (each for name, prop in properties.items() for each in _limitations(name, prop, dialect)))
    return [
        *(_ImportColumn(name, value) for name, value in before.items()),
        *(_column(name, prop, dialect) for name, prop in properties.items()),
        *(_ImportColumn(name, value) for name, value in after.items()),
    ]


def _column(name: str, prop: Property, dialect: _ImportDialect | None) -> _ImportColumn:
    texts = each_value(prop, lambda item: as_text(item, prop.type.scalar))
    if dialect and prop.type.is_list:
        return _ImportColumn(name, f"array_to_string({texts}, {literal(dialect.array_delimiter)})", prop.type)
    if dialect or not prop.type.is_list:
        return _ImportColumn(name, texts if dialect else quote(prop.column), prop.type)
    items, type_ = (texts, _TEXTS) if prop.type == _DATES else (quote(prop.column), prop.type)
    return _ImportColumn(name, f"list_filter({items}, lambda item: item IS NOT NULL)", type_)


def _limitations(name: str, prop: Property, dialect: _ImportDialect | None) -> Iterator[Limitation]:
    """The values of a property that Neo4j will not give back as they are. Without `dialect`, the files are Parquet."""
    column, unread = quote(prop.column), f"{name!r} is empty, which the importer reads as no value."
    if prop.type.is_list:
        message = f"{name!r} has a null item, which Neo4j cannot hold."
        yield Limitation(message, f"list_count({column}) < len({column})", code="list_items_lost", property=name)
    if dialect and prop.type.is_list:
        is_empty = f"{_column(name, prop, dialect).value} = ''"
        yield Limitation(f"{unread} neo4j:parquet keeps it.", is_empty, code="empty_value_lost", property=name)
    if not dialect and prop.type == _TEXT:
        yield Limitation(f"{unread} neo4j:csv keeps it.", f"{column} = ''", code="empty_value_lost", property=name)
    if not dialect and prop.type == _DATES:
        message = f"{name!r} is written as text, as the importer drops a list of dates."
        yield Limitation(message, f"{column} IS NOT NULL", code="exported_as_text", property=name)


def _write_csv(
    job: ExportJob, element_type: ElementType, stem: str, columns: list[_ImportColumn], dialect: _ImportDialect
) -> str:
    header, part = f"{stem}-header.csv", f"{stem}-part000.csv"
    job.write(header, dialect.line(column.heading for column in columns))
    characters = f"DELIMITER {literal(dialect.delimiter)}, QUOTE {literal(dialect.quote)}"
    options = f"FORMAT csv, HEADER false, FORCE_QUOTE *, {characters}, ESCAPE {literal(dialect.quote)}"
    job.copy(part, _query(job, element_type, columns), options)
    return f"{header},{part}"


def _write_parquet(job: ExportJob, element_type: ElementType, stem: str, columns: list[_ImportColumn]) -> str:
    """Write a type's Parquet file, and a file of column types if it has lists or dates, which would be misread."""
    types, part = f"{stem}-types.csv", f"{stem}-part000.parquet"
    job.copy(part, _query(job, element_type, columns), "FORMAT parquet, COMPRESSION zstd")
    if not any(column.type.is_list or column.type.scalar == "date" for column in columns):
        return part
    line = _ImportDialect().line
    job.write(types, f"{line(column.heading for column in columns)}\n{line(column.name for column in columns)}\n")
    return f"{types},{part}"


def _query(job: ExportJob, element_type: ElementType, columns: list[_ImportColumn]) -> str:
    return select(aliased((column.name, column.value) for column in columns), job.table(element_type))
