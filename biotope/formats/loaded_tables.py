"""The marks of the DuckDB file that `load` and `ingest` write and mappings read."""

from biotope.core.errors import BiotopeError, Place

DATABASE_FORMAT = "application/vnd.duckdb"  # its media type in a manifest
LOADED_FORMAT = 2  # the version of its tables. Version 1 has no ledger and no `null_values`, and is read as it is


def check_version(version: object, shown: str) -> None:
    """Refuse the database `shown` if the greatest `format_version` of its datasets is one that this release lacks."""
    if version not in (None, *range(1, LOADED_FORMAT + 1)):
        message = f"its tables have format version {version}, but this biotope reads up to {LOADED_FORMAT}."
        raise BiotopeError(
            f"{message} Upgrade biotope.", Place(shown), code="newer_format", version=version, supported=LOADED_FORMAT
        )
