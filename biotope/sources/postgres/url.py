"""What can be said of a database's URL before psycopg is loaded."""

from __future__ import annotations

import re
from urllib.parse import unquote

from biotope.core.errors import BiotopeError

MAY_HOLD_A_PASSWORD = re.compile(r"\w\w:/|:.*@|password\s*=", re.IGNORECASE | re.DOTALL)
_SECRET = re.compile(r"password|secret|scram_\w+_key")


def is_postgres_url(text: str) -> bool:
    return text.startswith(("postgresql://", "postgres://"))


def without_secrets(url: str) -> str:
    """A well-formed URL without its password, whether that follows the user or is a parameter."""
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and not _SECRET.search(unquote(pair.partition("=")[0]))]
    return re.sub(r"^(\w+://[^:@/]*):[^@]*@", r"\1@", address) + (f"?{'&'.join(kept)}" if kept else "")


def require_psycopg() -> None:
    try:
        import psycopg  # noqa: F401
    except ImportError as error:
        raise BiotopeError(
            "PostgreSQL needs psycopg. Install biotope with its extra 'postgres'.",
            code="missing_package",
            package="psycopg",
            extra="postgres",
        ) from error
