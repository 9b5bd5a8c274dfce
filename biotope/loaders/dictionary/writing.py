"""Write a job's checked rows and its entries in the ledger, in one transaction."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import replace

from biotope.loaders.dictionary.database import DatasetRecord, LoadedDatabase, staging_name
from biotope.loaders.dictionary.inserts import InsertQueries
from biotope.loaders.dictionary.ledger import Delivery, Ledger
from biotope.loaders.dictionary.model import DataModel
from biotope.loaders.dictionary.staging import StagedEntity
from biotope.loaders.dictionary.upsert import Upsert
from biotope.loaders.dictionary.validation import RowValidator


class TableWriter:
    """Writes the `staged` rows of one job. Afterwards, `counts` has the changed and the equal rows of each upsert."""

    def __init__(
        self, database: LoadedDatabase, ledger: Ledger, rows: RowValidator, staged: Mapping[str, StagedEntity]
    ) -> None:
        self._database, self._ledger, self._staged = database, ledger, staged
        self._plan, self._request, self._job = rows.plan, rows.request, rows.job.name
        self._now = datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
        inserts = InsertQueries(rows.plan, rows.engine, rows.db, self._now)
        self._queries = {name: inserts.queries(its_rows) for name, its_rows in staged.items()}
        self.counts: dict[str, tuple[int, int]] = {}

    def keep_for_later(self, record: DatasetRecord) -> None:
        """Add the rows to the staging tables."""
        with self._database.changing():
            self._ledger.create()
            for name, queries in self._queries.items():
                target = self._plan.targets[name]
                waiting = self._database.count(target.waiting) if target.waiting else 0
                # If rows were deleted from the staging table, the numbers will not add up, and none is traced wrongly.
                waiting = max(waiting, sum(delivery.rows for delivery in self._ledger.of(name, "staged")))
                self._database.add_rows(staging_name(name), target.tables, queries)
                self._ledger.add([replace(self._delivery(name), rows_before=waiting)])
            self._database.remember(self._request.name, "staged", record)

    def commit(self, record: DatasetRecord) -> None:
        """Change the dataset's own tables."""
        plan, database = self._plan, self._database
        with database.changing():
            self._ledger.create()
            for name in (*plan.dropped, *(name for name, target in plan.targets.items() if not target.kept)):
                database.drop(name)
                self._ledger.mark_replaced(name)
            for name, target in plan.targets.items():
                if target.kept and target.kept != target.tables:
                    database.widen(name, target.tables)
            if self._request.finalize:
                drop_staged(database, self._ledger, self._request.name, plan.model)
            for name in self._queries:
                with database.db.scope():
                    self._write(name)
            database.remember(self._request.name, "loaded", record)

    def _write(self, name: str) -> None:
        target, last_number, upsert = self._plan.targets[name], self._ledger.last_number(name), None
        if target.mode == "upsert" and target.kept and target.entity.key:
            upsert = Upsert(self._database, target, target.entity.key, self._queries[name])
            upsert.write(self._ledger, last_number)
            self.counts[name] = upsert.counts(0, self._staged[name].count)
        else:
            self._database.add_rows(name, target.tables, self._queries[name])
        for delivery in self._ledger.of(name, "staged") if self._request.finalize else [self._delivery(name)]:
            rows_before = delivery.rows_before or 0
            changed, equal = upsert.counts(rows_before, delivery.rows) if upsert else (0, 0)
            loaded = replace(delivery, state="loaded", loaded_at=self._now, mode=target.mode)
            counted = replace(loaded, added=delivery.rows - changed - equal, changed=changed, equal=equal)
            self._ledger.add([replace(counted, rows_before=last_number + rows_before)])

    def _delivery(self, name: str) -> Delivery:
        rows = self._staged[name]
        file, mode = rows.source, rows.target.mode
        return Delivery(name, self._job, self._now, mode, "staged", file.shown, file.sha256, rows.count)


def drop_staged(database: LoadedDatabase, ledger: Ledger, dataset: str, model: DataModel) -> None:
    """Remove all that `--stage-only` stored."""
    for entity in model.entities:
        database.drop(staging_name(entity.name))
    ledger.drop_staged()
    database.forget(dataset, "staged")
