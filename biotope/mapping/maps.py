"""The record transforms for `nmap` and `dupmap`. The tables that their files name are record sets."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from biotope.core.errors import BiotopeError, Findings, Place, counted, nearest
from biotope.core.project import Project
from biotope.croissant.manifest import Manifest, RecordSet, all_manifests, read_manifest
from biotope.engine.base import Engine
from biotope.engine.checks import Check, run_checks
from biotope.loaders.ingest.casts import TEXT, TYPE_NAMES, ColumnType
from biotope.loaders.ingest.mapfiles import Criterion, Lookup, find_name, read_dupmap, read_nmap
from biotope.loaders.ingest.matching import (
    Condition,
    Match,
    applicable_lookups,
    bind_lookup,
    column_of,
    duplicate_rows,
    wrong_type_cause,
)
from biotope.mapping.transforms import SlotInputs
from biotope.sources.records import Records, open_records
from biotope.sql.query import name_part, select
from biotope.values.shape import Column, Shape

_EXAMPLES = 3


@dataclass(frozen=True)
class MapTable:
    """A record set, as a table that a map file names."""

    manifest: Manifest
    record_set: RecordSet

    @property
    def shapes(self) -> dict[str, Shape]:
        """The fields that a map can name: a list or a struct is no name or id."""
        fields = self.record_set.fields
        return {f.name: f.shape for f in fields if not f.unsupported and f.shape.kind not in ("list", "struct")}

    def open(self, engine: Engine, project: Project, name: str, fields: Sequence[str]) -> Records:
        step = f"{name}_{name_part(self.record_set.name)}"
        return open_records(engine, project, self.manifest, self.record_set, step, fields)


@dataclass(frozen=True)
class NameMap:
    """Looks names up in other record sets, and adds their ids as fields."""

    inputs: SlotInputs
    lookups: tuple[tuple[Lookup, MapTable], ...]
    fields_added: dict[str, Shape]

    @property
    def fields_read(self) -> tuple[str, ...]:
        return tuple(ours for line, _ in self.lookups for ours, _ in line.conditions)

    def apply(self, engine: Engine, project: Project, records: Records, name: str, findings: Findings) -> Records:
        if not self.lookups:
            return records
        columns, matches, tables = dict(records.columns), [], []
        with engine.scope() as scope:
            for number, (line, table) in enumerate(self.lookups):
                fields = [line.id_column, *(theirs for _, theirs in line.conditions)]
                tables.append(table.open(engine, project, f"{name}_nmap{number}", fields))
                matches.append(_match(f"_match{number}_{name_part(line.table)}", line, records, tables[-1]))
                columns[line.output] = Column(matches[-1].id, tables[-1].columns[line.id_column].shape)
            query = select(["*"], records.relation, joins=[match.join for match in matches], order_by="_file, _row")
            matched = replace(records, relation=scope.keep(engine.table(f"{name}_with_ids", query)), columns=columns)
            findings.extend(warning for opened in tables for warning in opened.warnings)
        for match, (line, _) in zip(matches, self.lookups, strict=True):
            _report_misses(engine, matched, match, line, findings)
        return matched


@dataclass(frozen=True)
class DuplicateMap:
    """Leaves out the rows whose keys an earlier row has, or a row of `loaded`: the record set named like the file."""

    inputs: SlotInputs
    keys: tuple[Criterion, ...]
    loaded: MapTable | None

    @property
    def fields_read(self) -> tuple[str, ...]:
        return tuple(key.file_column for key in self.keys)

    @property
    def fields_added(self) -> dict[str, Shape]:
        return {}

    def apply(self, engine: Engine, project: Project, records: Records, name: str, findings: Findings) -> Records:
        if not self.keys:
            return records
        self._check_key_types(engine, records, findings)
        findings.stop_on_errors()
        with engine.scope() as scope:
            loaded, theirs = None, []
            if self.loaded:
                loaded = self.loaded.open(engine, project, f"{name}_dupmap", [key.table_column for key in self.keys])
                theirs = [_key(loaded.columns[key.table_column], key.type) for key in self.keys]
            # `_row` cannot serve as the position: a record set that joins files can give several rows one `_row`.
            position = "row_number() OVER (ORDER BY _file, _row) AS _n"
            rows = engine.table(f"{name}_numbered", select(["*", position], records.relation))
            ours = [_key(records.columns[key.file_column], key.type) for key in self.keys]
            skipped = engine.table(
                f"{name}_duplicates", duplicate_rows(rows, ours, loaded.relation if loaded else None, theirs)
            )
            counts = select(["count(_first) AS repeated", "count(*) - count(_first) AS loaded_already"], skipped)
            findings.extend(loaded.warnings if loaded else ())
            self._warn_of_skipped(*engine.row(f"{name}_duplicates_counted", counts), findings=findings)
            columns = dict.fromkeys(["_file", "_row", *(column.raw for column in records.columns.values())])
            kept = select(columns, rows, joins=[f"ANTI JOIN {skipped} ON _n = _skipped"], order_by="_n")
            return replace(records, relation=scope.keep(engine.table(f"{name}_without_duplicates", kept)))

    def _check_key_types(self, engine: Engine, records: Records, findings: Findings) -> None:
        for key in self.keys:
            if not key.type.is_text:
                text = _text(records.columns[key.file_column], key.type)
                fails = f"{text} IS NOT NULL AND {key.type.cast(text)} IS NULL"
                check = Check("invalid_duplicate_key", fails, wrong_type_cause(key.file_column, text, key.type))
                _refuse(engine, records, check, "no duplicate key", key.place, findings, key.file_column)

    def _warn_of_skipped(self, repeated: int, loaded: int, *, findings: Findings) -> None:
        parts = [f"{repeated:,} of an earlier row"] if repeated else []
        parts += [f"{loaded:,} of a row of {self.loaded.record_set.name}"] if self.loaded and loaded else []
        if parts:
            findings.warn(
                f"skipped {counted(repeated + loaded, 'duplicate')}: {', '.join(parts)}.",
                Place(self.keys[0].place.file),
                code="duplicates_skipped",
                repeated=repeated,
                loaded_already=loaded,
            )


def bind_name_map(project: Project, own: MapTable, name: str, findings: Findings) -> NameMap:
    """Read the `.nmap` file `name` for a slot on the record set `own`, and check it against the manifests."""
    path, candidates = _locate(project, name)
    lines = read_nmap(project, path, findings)
    chosen = applicable_lookups(lines, list(own.shapes), own.record_set.name, findings)
    if lines and not chosen:
        names = [line.name_column for line in lines]
        findings.warn(
            f"no line applies: {own.record_set.name} has no column " + " or ".join(f"'{n}'" for n in names) + ".",
            Place(lines[0].place.file),
            code="unused_name_map",
            record_set=own.record_set.name,
            columns=names,
        )
    lookups, added = [], {line.output: Shape("unknown") for line in chosen}
    for line in chosen:
        with findings.catching(line.place):
            if not (table := _find_table(project, own.manifest, line.table)):
                known = [record_set.name for record_set in own.manifest.record_sets]
                raise BiotopeError(
                    f"no manifest has a record set '{line.table}'. {nearest(line.table, known)}",
                    code="unknown_record_set",
                    record_set=line.table,
                    known=known,
                )
            spelled = bind_lookup(line, table.record_set.name, table.shapes, findings)
            lookups.append((spelled, table))
            added[line.output] = table.shapes.get(spelled.id_column, Shape("unknown"))
    inputs = SlotInputs(
        candidates, tuple((table.manifest, table.record_set) for _, table in lookups), any_manifest=True
    )
    return NameMap(inputs, tuple(lookups), added)


def bind_duplicate_map(
    project: Project, own: MapTable, name: str, added: Sequence[str], findings: Findings
) -> DuplicateMap:
    """Read the `.dupmap` file `name`. Its keys may be fields of `own`, or those that earlier transforms `added`."""
    path, candidates = _locate(project, name)
    loaded = None
    with findings.catching(Place(project.shown(path))):
        loaded = _find_table(project, own.manifest, path.stem)
    if loaded and loaded.record_set is own.record_set:
        loaded = None
    keys = []
    for key in read_dupmap(project, path, findings):
        ours = column_of(own.record_set.name, [*own.shapes, *added], key.file_column, key.place, findings)
        theirs = loaded and column_of(loaded.record_set.name, loaded.shapes, key.table_column, key.place, findings)
        keys.append(Criterion(ours or "", theirs or "", key.type, key.place))
    inputs = SlotInputs(candidates, ((loaded.manifest, loaded.record_set),) if loaded else (), any_manifest=True)
    return DuplicateMap(inputs, tuple(keys), loaded)


def _locate(project: Project, name: str) -> tuple[Path, tuple[Path, ...]]:
    """The map file, and every path that it may have: a bare name is tried in the project's root, then in schemas/."""
    candidates = (project.root / name, *([project.schemas / name] if Path(name).name == name else []))
    for path in candidates:
        if project.permit(path).is_file():
            return path, candidates
    known = [project.shown(path) for path in sorted(project.schemas.glob("*map"))]
    raise BiotopeError(
        f"there is no map file {name}. {nearest(name, known)}", code="missing_file", file=name, known=known
    )


def _find_table(project: Project, own: Manifest, name: str) -> MapTable | None:
    """The record set of this name or @id: in the slot's own manifest, or else in any other."""

    def within(manifest: Manifest) -> list[MapTable]:
        spelled = find_name(name, {each.name for each in manifest.record_sets})
        return [MapTable(manifest, each) for each in manifest.record_sets if each.name == spelled or each.id == name]

    if not (tables := within(own)):
        for path in all_manifests(project):
            with suppress(BiotopeError):  # a broken manifest is reported where it is used
                tables += within(read_manifest(project, path))
    if len(tables) > 1:
        places = [f"{table.record_set.id} in {project.shown(table.manifest.path)}" for table in tables]
        raise BiotopeError(
            f"{len(tables)} record sets are called '{name}': {', '.join(places)}. Rename all but one.",
            code="ambiguous_record_set",
            record_set=name,
            candidates=places,
        )
    return tables[0] if tables else None


def _text(column: Column, type_: ColumnType) -> str:
    """The text to cast to `type_`. A number or a date is read first, since the file may spell it in a local way."""
    if type_.is_text or column.shape.kind == "text":
        return column.shape.text(column.raw)
    return f"CAST({column.shape.value(column.raw)} AS VARCHAR)"


def _key(column: Column, type_: ColumnType) -> str:
    return type_.cast(_text(column, type_))


def _match(alias: str, line: Lookup, records: Records, table: Records) -> Match:
    """The join for one line of a name map. Values are compared in the type of the table's field."""
    conditions = []
    for ours, theirs in line.conditions:
        column = table.columns[theirs]
        type_ = TYPE_NAMES.get(column.shape.sql_type.lower(), TEXT)
        value = column.shape.text(column.raw) if type_.is_text else column.shape.value(column.raw)
        conditions.append(Condition(ours, _text(records.columns[ours], type_), type_, value))
    return Match(alias, line.table, str(table.relation), table.columns[line.id_column].raw, conditions)


def _report_misses(engine: Engine, matched: Records, match: Match, line: Lookup, findings: Findings) -> None:
    """A name without an id is an error. A row without a name gets a warning."""
    name = match.conditions[0].text
    unmatched = Check("unmatched_name", f"{match.id} IS NULL AND {name} IS NOT NULL", match.cause)
    _refuse(engine, matched, unmatched, f"no {line.output}", line.place, findings, line.name_column)
    query = select([f"count(*) - count({name}) AS without_name"], matched.relation)
    (blank,) = engine.row(f"{matched.relation.name}_blank", query)
    if blank:
        findings.warn(
            f"{line.output} is null for {counted(blank, 'row')} with no {line.name_column}.",
            line.place,
            code="blank_name",
            field=line.name_column,
            count=blank,
        )


def _refuse(
    engine: Engine, records: Records, check: Check, lack: str, place: Place, findings: Findings, field: str
) -> None:
    """Report the rows that fail a check on `field`, as an error with the check's name as its code."""
    step = f"{records.relation.name}_{check.name}"
    for failed in run_checks(engine, step, records.relation, [check], key=["_file", "_row"], examples=_EXAMPLES):
        examples = [
            {"file": records.files[bad.key[0]], "row": bad.key[1], "cause": bad.cause} for bad in failed.examples
        ]
        listed = "; ".join(f"{each['file']} {records.numbering} {each['row']}: {each['cause']}" for each in examples)
        message = f"{lack} for {counted(failed.count, 'row')}. {listed}. Fix the data or the map."
        findings.error(message, place, code=check.name, field=field, count=failed.count, examples=examples)
