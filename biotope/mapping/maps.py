"""Apply `.nmap` and `.dupmap` files to a slot's rows. The tables that they name are record sets."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from biotope.core.errors import BiotopeError, Finding, Findings, Place, counted, nearest
from biotope.core.project import Project
from biotope.croissant.manifest import Manifest, RecordSet, all_manifests, read_manifest
from biotope.engine.base import Engine
from biotope.loaders.ingest.casts import TEXT, TYPE_NAMES, ColumnType
from biotope.loaders.ingest.mapfiles import Criterion, Lookup, find_name, read_dupmap, read_nmap
from biotope.loaders.ingest.matching import Condition, Match, applicable, bound, column_of, duplicates, misfit
from biotope.sources.records import Records, open_records, record_files
from biotope.sql.quoting import quote
from biotope.values.shape import Column, Shape

_EXAMPLES = 3


@dataclass(frozen=True)
class _Table:
    manifest: Manifest
    record_set: RecordSet

    @property
    def shapes(self) -> dict[str, Shape]:
        """The fields that a map can name: a list or a struct is no name or id."""
        fields = self.record_set.fields
        return {f.name: f.shape for f in fields if not f.unsupported and f.shape.kind not in ("list", "struct")}


@dataclass(frozen=True)
class SlotMaps:
    """`stored` is the record set whose rows count as loaded already, if there is one."""

    paths: tuple[Path, ...]
    lookups: tuple[tuple[Lookup, _Table], ...]
    criteria: tuple[Criterion, ...]
    stored: _Table | None
    warnings: tuple[Finding, ...]

    @property
    def outputs(self) -> dict[str, Shape]:
        """The columns that the maps add or replace."""
        return {line.output: table.shapes[line.id_column] for line, table in self.lookups}

    @property
    def inputs(self) -> tuple[str, ...]:
        """The fields of the slot's record set that the maps need."""
        names = [ours for line, _ in self.lookups for ours, _ in line.conditions]
        names += [key.file_column for key in self.criteria if key.file_column not in self.outputs]
        return tuple(dict.fromkeys(names))

    def files(self, project: Project) -> list[Path]:
        """The map files, manifests and data that the result depends on, besides the slot's own."""
        files = list(self.paths)
        for table in filter(None, (*(table for _, table in self.lookups), self.stored)):
            files += [table.manifest.path, *record_files(project, table.manifest, table.record_set)]
        return list(dict.fromkeys(files))

    def apply(self, engine: Engine, project: Project, records: Records, name: str) -> Records:
        """The records in their order, with the ids and without the duplicates."""
        run = _Run(engine, project, records, name, Findings(self.warnings))
        run.look_up(self.lookups)
        if self.criteria:
            run.skip_duplicates(self.criteria, self.stored)
        return run.result()


def read_slot_maps(
    project: Project, manifest: Manifest, record_set: RecordSet, nmap: str | None, dupmap: str | None
) -> SlotMaps:
    """Check the maps against the manifests, reading no rows."""
    findings, own = Findings(), _Table(manifest, record_set)
    nmap_path, dupmap_path = (_locate(project, name) if name else None for name in (nmap, dupmap))
    lines = read_nmap(project, nmap_path, findings) if nmap_path else []
    chosen = applicable(lines, list(own.shapes), record_set.name, findings)
    if lines and not chosen:
        names = " or ".join(f"'{line.name_column}'" for line in lines)
        findings.warn(f"no line applies: {record_set.name} has no column {names}.", Place(lines[0].place.file))
    lookups = []
    for line in chosen:
        with findings.catching(line.place):
            if not (table := _find_table(project, manifest, line.table)):
                known = nearest(line.table, (each.name for each in manifest.record_sets))
                raise BiotopeError(f"no manifest has a record set '{line.table}'. {known}")
            lookups.append((bound(line, table.record_set.name, table.shapes, findings), table))
    criteria, stored = [], None
    if dupmap_path:
        with findings.catching(Place(project.shown(dupmap_path))):
            stored = _find_table(project, manifest, dupmap_path.stem)
        stored = None if stored and stored.record_set is record_set else stored
        columns = [*own.shapes, *(line.output for line in chosen)]
        for key in read_dupmap(project, dupmap_path, findings):
            ours = column_of(record_set.name, columns, key.file_column, key.place, findings)
            theirs = stored and column_of(stored.record_set.name, stored.shapes, key.table_column, key.place, findings)
            criteria.append(Criterion(ours or "", theirs or "", key.type, key.place))
    findings.stop_on_errors()
    paths = tuple(filter(None, (nmap_path, dupmap_path)))
    return SlotMaps(paths, tuple(lookups), tuple(criteria), stored, tuple(findings))


def _locate(project: Project, name: str) -> Path:
    for folder in (project.root, project.schemas) if Path(name).name == name else (project.root,):
        if project.permit(folder / name).is_file():
            return folder / name
    known = [project.shown(path) for path in sorted(project.schemas.glob("*map"))]
    raise BiotopeError(f"there is no map file {name}. {nearest(name, known)}")


def _find_table(project: Project, own: Manifest, name: str) -> _Table | None:
    def within(manifest: Manifest) -> list[_Table]:
        spelled = find_name(name, {each.name for each in manifest.record_sets})
        return [_Table(manifest, each) for each in manifest.record_sets if each.name == spelled or each.id == name]

    if not (found := within(own)):
        for path in all_manifests(project):
            with suppress(BiotopeError):  # a broken manifest is reported where it is used
                found += within(read_manifest(project, path))
    if len(found) > 1:
        places = ", ".join(f"{table.record_set.id} in {project.shown(table.manifest.path)}" for table in found)
        raise BiotopeError(f"{len(found)} record sets are called '{name}': {places}. Rename all but one.")
    return found[0] if found else None


def _text(column: Column, type_: ColumnType) -> str:
    """What to cast to `type_`: for text, the file's own; else the value, which may have been spelled in a local way."""
    if type_.is_text or column.shape.kind == "text":
        return column.shape.text(column.raw)
    return f"CAST({column.shape.value(column.raw)} AS VARCHAR)"


class _Run:
    def __init__(self, engine: Engine, project: Project, records: Records, name: str, findings: Findings) -> None:
        self.engine, self.project, self.records, self.name, self.findings = engine, project, records, name, findings
        self.relation, self.columns = records.relation, dict(records.columns)
        self.opened = [records]
        self.steps: list[str] = []

    def result(self) -> Records:
        def warnings() -> list[Finding]:
            return [*(warning for records in self.opened for warning in records.warnings), *self.findings]

        steps = (*reversed(self.steps), *(step for records in self.opened for step in records.steps))
        return Records(self.relation, self.columns, self.records.files, steps, warnings)

    def _open(self, table: _Table, fields: Sequence[str]) -> Records:
        name = f"{self.name}_table{len(self.opened)}"
        self.opened.append(open_records(self.engine, self.project, table.manifest, table.record_set, name, fields))
        return self.opened[-1]

    def _table(self, step: str, query: str) -> str:
        self.steps.append(self.engine.table(f"{self.name}_{step}", query))
        return self.steps[-1]

    def look_up(self, lookups: Sequence[tuple[Lookup, _Table]]) -> None:
        matches: list[Match] = []
        for line, table in lookups:
            stored = self._open(table, [line.id_column, *(theirs for _, theirs in line.conditions)])
            conditions = []
            for ours, theirs in line.conditions:
                column = stored.columns[theirs]
                type_ = TYPE_NAMES.get(column.shape.sql_type.lower(), TEXT)
                value = column.shape.text(column.raw) if type_.is_text else column.shape.value(column.raw)
                conditions.append(Condition(ours, _text(self.records.columns[ours], type_), type_, value))
            found = stored.columns[line.id_column]
            matches.append(Match(f"_match{len(matches)}", line.table, quote(stored.relation), found.raw, conditions))
            self.columns[line.output] = Column(matches[-1].id, found.shape)
        if not matches:
            return
        joins = " ".join(match.join for match in matches)
        self.relation = self._table("ids", f"SELECT * FROM {quote(self.relation)} {joins} ORDER BY _file, _row")
        for match, (line, _) in zip(matches, lookups, strict=True):
            name = match.conditions[0].text
            self._refuse(f"{match.id} IS NULL AND {name} IS NOT NULL", match.cause, f"no {line.output}", line.place)
            (blank,) = self.engine.row(f"{self.name}_blank", f"SELECT count(*) - count({name}) FROM {self.relation}")
            if blank:
                message = f"{line.output} is null for {counted(blank, 'row')} with no {line.name_column}."
                self.findings.warn(message, line.place)
        self.findings.stop_on_errors()

    def skip_duplicates(self, criteria: Sequence[Criterion], table: _Table | None) -> None:
        keys = []
        for key in criteria:
            text = _text(self.columns[key.file_column], key.type)
            keys.append(key.type.cast(text))
            if not key.type.is_text:
                cause = misfit(key.file_column, text, key.type)
                self._refuse(f"{text} IS NOT NULL AND {keys[-1]} IS NULL", cause, "no duplicate key", key.place)
        self.findings.stop_on_errors()
        relation, values = None, []
        if table:
            stored = self._open(table, [key.table_column for key in criteria])
            relation = quote(stored.relation)
            values = [key.type.cast(_text(stored.columns[key.table_column], key.type)) for key in criteria]
        # A record set that joins files can give several rows one `_row`.
        numbered = f"SELECT *, row_number() OVER (ORDER BY _file, _row) AS _n FROM {quote(self.relation)}"
        rows = self._table("numbered", numbered)
        skipped = self._table("skipped", duplicates(rows, keys, relation, values))
        counts = f"SELECT count(_first), count(*) - count(_first) FROM {skipped}"
        repeated, loaded = self.engine.row(f"{self.name}_duplicates", counts)
        if repeated or loaded:
            parts = [f"{repeated:,} of an earlier row"] if repeated else []
            parts += [f"{loaded:,} of a row of {table.record_set.name}"] if table and loaded else []
            message = f"skipped {counted(repeated + loaded, 'duplicate')}: {', '.join(parts)}."
            self.findings.warn(message, Place(criteria[0].place.file))
        kept = ", ".join(["_file", "_row", *(column.raw for column in self.columns.values())])
        self.relation = self._table(
            "kept", f"SELECT {kept} FROM {rows} ANTI JOIN {skipped} ON _n = _skipped ORDER BY _n"
        )

    def _refuse(self, fails: str, cause: str, lack: str, place: Place) -> None:
        bad = f"FROM {quote(self.relation)} WHERE {fails}"
        (count,) = self.engine.row(f"{self.name}_bad", f"SELECT count(*) {bad}")
        if count:
            first = f"SELECT _file, _row, left({cause}, 500) {bad} ORDER BY _file, _row LIMIT {_EXAMPLES}"
            examples = self.engine.rows(f"{self.name}_examples", first)
            listed = "; ".join(f"{self.records.files[file]} row {row}: {why}" for file, row, why in examples)
            self.findings.error(f"{lack} for {counted(count, 'row')}. {listed}. Mend the data or the map.", place)
