"""The second phase: read the dictionaries as a model, and compare it with what the database has already."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from biotope.core.errors import Findings, Place, UsageError, nearest
from biotope.core.project import Project
from biotope.loaders.dictionary.codings import CODINGS, Places, TypedCodes, link_codings, read_codings, type_codes
from biotope.loaders.dictionary.database import DatasetRecord, LoadedDatabase, Tables, split, staging_name
from biotope.loaders.dictionary.fields import DATA_DICTIONARY, ENTITY_DICTIONARY, describe_entities, read_entities
from biotope.loaders.dictionary.model import KEEPS_ROWS, DataModel, Entity, Mode
from biotope.loaders.dictionary.request import MODES, LoadRequest
from biotope.loaders.dictionary.sheets import SheetColumns, SheetRow, read_rows
from biotope.loaders.dictionary.stored_fields import as_found, changes, is_foreign, misfits, respelled


@dataclass(frozen=True)
class EntityPlan:
    """What this run does with one entity."""

    entity: Entity
    mode: Mode
    kept: Tables  # loaded tables whose rows stay
    waiting: Tables  # rows that earlier runs staged
    tables: Tables  # where this run's rows go: the kept tables have added fields here


@dataclass(frozen=True)
class LoadPlan:
    model: DataModel
    codes: TypedCodes
    targets: dict[str, EntityPlan]
    dropped: list[str]  # loaded entities that the new dictionary no longer has
    schema: str | None

    def record(self, job: str) -> DatasetRecord:
        return DatasetRecord(self.model, {name: target.mode for name, target in self.targets.items()}, job, self.schema)


class Planner:
    def __init__(self, project: Project, request: LoadRequest, database: LoadedDatabase, findings: Findings) -> None:
        self.project, self.request, self.database, self.findings = project, request, database, findings
        self.loaded, self.staged = database.record(request.name, "loaded"), database.record(request.name, "staged")
        self._field_places: Places = {}

    def plan(self, modes: Mapping[str, Mode]) -> LoadPlan:
        request = self.request
        keeps_rows = request.skip_ingestion or any(mode in KEEPS_ROWS for mode in (request.mode, *modes.values()))
        earlier = self.staged if self.staged and not request.skip_ingestion else self.loaded if keeps_rows else None
        self._check_sequence(earlier)
        model, codes = self._read_model(earlier.model if earlier else DataModel((), {}))
        if request.skip_ingestion:
            model = replace(model, entities=tuple(map(self._as_stored, model.entities)))
        chosen = self._modes(model, modes)
        owners = self.database.owners(request.name)
        targets = {entity.name: self._target(entity, chosen[entity.name]) for entity in model.entities}
        for name in targets:
            if owner := owners.get(name.lower()):
                self._refuse(
                    f"the table '{name}' belongs to the dataset '{owner}'. Use another --database.",
                    code="table_name_clash",
                    table=name,
                    dataset=owner,
                )
            if model.entity(staging_name(name)):
                self.findings.error(
                    f"'{name}' is staged under the name of the entity '{staging_name(name)}'. Rename one.",
                    code="table_name_clash",
                    entity=name,
                    table=staging_name(name),
                )
        dropped = self._dropped(model, chosen)
        self.findings.stop_on_errors()
        return LoadPlan(model, codes, targets, dropped, request.schema or (earlier.schema if earlier else None))

    def _refuse(self, message: str, *, code: str, **facts: Any) -> None:
        self.findings.error(message, Place(self.database.shown), code=code, **facts)

    def _check_sequence(self, earlier: DatasetRecord | None) -> None:
        request = self.request
        if request.finalize and not self.staged:
            self._refuse(
                f"no rows are staged for '{request.name}'. Stage some with --stage-only.",
                code="nothing_staged",
                dataset=request.name,
            )
        elif self.staged and not (request.stage_only or request.finalize or request.skip_ingestion):
            self._refuse(
                f"staged rows of '{request.name}' are waiting. Run with --finalize or --discard-staged first.",
                code="staged_rows_waiting",
                dataset=request.name,
            )
        elif not request.dictionary and not earlier:
            raise UsageError(
                "--dictionary is missing. It may be left out only to add to a dataset that exists.",
                code="missing_argument",
                argument="--dictionary",
            )
        self.findings.stop_on_errors()

    def _rows(self, path: Path | None, layout: SheetColumns) -> list[SheetRow] | None:
        if path is None:
            return []
        shown = self.project.shown(path)
        return read_rows(self.database.db, path, shown, layout, self.request.encoding, self.findings)

    def _read_model(self, earlier: DataModel) -> tuple[DataModel, TypedCodes]:
        """Read the dictionaries. One that cannot be read is reported alone, without the errors that would follow."""
        request, findings = self.request, self.findings
        field_rows = self._rows(request.dictionary, DATA_DICTIONARY)
        code_rows = self._rows(request.codings, CODINGS)
        entity_rows = self._rows(request.entities, ENTITY_DICTIONARY)
        codings, code_places = read_codings(code_rows or [], earlier.codings, findings)
        entities = list(earlier.entities)
        if request.dictionary:
            shown = self.project.shown(request.dictionary)
            if field_rows == []:
                findings.error(
                    "the data dictionary declares no field. Give each field a row.", Place(shown), code="empty_file"
                )
            if not field_rows:
                findings.stop_on_errors()
            allow_reserved = request.allow_reserved_names
            declared, self._field_places = read_entities(field_rows or [], shown, allow_reserved, findings)
            entities = [replace(earlier.entity(new.name) or new, fields=new.fields) for new in declared]
        entities = describe_entities(entities, entity_rows or [], findings)
        if code_rows is None:
            findings.stop_on_errors()
        model = DataModel(link_codings(entities, codings, self._field_places, findings), codings)
        codes = type_codes(self.database.db, model, code_places, findings)
        findings.stop_on_errors()
        return model, codes

    def _modes(self, model: DataModel, configured: Mapping[str, Mode]) -> dict[str, Mode]:
        request, names = self.request, [entity.name for entity in model.entities]
        if request.skip_ingestion:
            return dict.fromkeys(names, "append")
        staged = self.staged.modes if self.staged else {}
        modes = {name: MODES[request.mode] if request.mode else staged.get(name, "create") for name in names}
        for name, mode in configured.items():
            if entity := model.entity(name):
                modes[entity.name] = mode
            else:
                self.findings.error(
                    f"--mode-config names the unknown entity '{name}'. {nearest(name, names)}",
                    code="unknown_entity",
                    entity=name,
                    known=names,
                )
        return modes

    def _as_stored(self, entity: Entity) -> Entity:
        tables = self.database.tables(entity.name)
        return as_found(entity, tables) if is_foreign(tables, _entity(self.loaded, entity.name)) else entity

    def _target(self, entity: Entity, mode: Mode) -> EntityPlan:
        request, name = self.request, entity.name
        kept = self.database.tables(name) if mode in KEEPS_ROWS else {}
        if request.skip_ingestion:
            return self._described(entity, kept)
        waiting = self.database.tables(staging_name(name))
        if mode != "overwrite" and not kept and self.database.holds(name):
            self._refuse(
                f"'{name}' exists already. Pass --mode overwrite to replace it, or --mode append to add to it.",
                code="table_exists",
                table=name,
            )
        if waiting and not (self.staged and self.staged.model.entity(name)):
            if request.stage_only:
                self._refuse(
                    f"the table '{staging_name(name)}' is in the way. Rename it.",
                    code="table_exists",
                    table=staging_name(name),
                )
            waiting = {}
        if kept:
            differing = changes(entity, kept, _entity(self.loaded, name), may_add=True)
            self._refuse_changes(entity, differing, "To change more than by adding fields, use --mode overwrite")
        if waiting:
            differing = changes(entity, waiting, _entity(self.staged, name), may_add=False)
            self._refuse_changes(entity, differing, "To change fields, start again after --discard-staged")
        table, stored = (staging_name(name), waiting) if request.stage_only else (name, kept)
        return EntityPlan(entity, mode, kept, waiting, split(entity, table, request.max_columns, stored))

    def _described(self, entity: Entity, tables: Tables) -> EntityPlan:
        """What --skip-ingestion does with an entity: its tables stay as they are, whoever made them."""
        name, before = entity.name, _entity(self.loaded, entity.name)
        if is_foreign(tables, before):
            tables = respelled(entity, tables)
            self._refuse_changes(entity, misfits(entity, tables), "Declare the fields as the table has them")
        elif tables:
            differing = changes(entity, tables, before, may_add=False)
            self._refuse_changes(entity, differing, "To change fields, load the data without --skip-ingestion")
        elif self.database.holds(name):
            self._refuse(f"'{name}' is a view, and only tables can be described.", code="table_exists", table=name)
        return EntityPlan(entity, "append", tables, {}, tables or split(entity, name, self.request.max_columns, {}))

    def _refuse_changes(self, entity: Entity, differing: Iterable[tuple[str, str]], fix: str) -> None:
        """Refuse to change the fields of stored rows, which were checked against the old ones."""
        for name, how in differing:
            self.findings.error(
                f"the dictionary and the stored '{entity.name}' differ in: {name} ({how}). {fix}.",
                self._field_places.get((entity.name, name), Place(self.database.shown)),
                code="stored_fields_changed",
                entity=entity.name,
                fields=[name],
            )

    def _dropped(self, model: DataModel, modes: Mapping[str, Mode]) -> list[str]:
        def missing(record: DatasetRecord | None) -> list[str]:
            return [
                entity.name for entity in (record.model.entities if record else ()) if not model.entity(entity.name)
            ]

        for name in missing(self.staged):
            self._refuse(
                f"the dictionary lacks the staged entity '{name}'. Declare it, or run with --discard-staged.",
                code="stored_entity_not_declared",
                entity=name,
            )
        dropped = missing(self.loaded)
        for name in dropped:
            if set(modes.values()) != {"overwrite"}:
                self._refuse(
                    f"the dictionary lacks the loaded entity '{name}'. Declare it, or pass --mode overwrite.",
                    code="stored_entity_not_declared",
                    entity=name,
                )
            else:
                self.findings.warn(
                    f"the dictionary no longer has the entity '{name}', so overwriting drops its table.",
                    code="table_dropped",
                    entity=name,
                )
        return dropped


def _entity(record: DatasetRecord | None, name: str) -> Entity | None:
    return record.model.entity(name) if record else None
