"""The one shape in which every step of identity lists what it refused. `merge.refusals` puts names to it."""

from __future__ import annotations

from biotope.merge.identity.groups import CLASH, CONTESTED
from biotope.sql.query import select
from biotope.sql.quoting import literal
from biotope.sql.relation import Relation

_NONE = "CAST(NULL AS BIGINT)"
_NO_KEY = "CAST(NULL AS INTEGER) AS key"


def refused_because(reason: str, links: Relation | str, where: str = "", rival: str = _NONE) -> str:
    """A query of `claim`, `key`, `reason`, `mark`, `held` and `rival`, for links that are refused before the rule."""
    columns = ["claim", _NO_KEY, f"{literal(reason)} AS reason", f"{_NONE} AS mark", f"{_NONE} AS held"]
    return select([*columns, f"{rival} AS rival"], links, where=where)


def refused_by_rule(refused: Relation | str, key: str = _NO_KEY) -> str:
    """The same for what `Groups.join_uncontested` refused. Of two ids that clash, the rival is not in the link."""
    reason = (
        f"CASE step WHEN {CLASH} THEN CASE WHEN mark < 0 THEN 'unique_prefix' ELSE 'veto' END"
        f" WHEN {CONTESTED} THEN 'contested' ELSE 'contested_chain' END AS reason"
    )
    is_turned = "rival = a OR (rival = b AND held <> a)"
    ids = [
        f"CASE WHEN {is_turned} THEN {other} ELSE {own} END AS {own}"
        for own, other in (("held", "rival"), ("rival", "held"))
    ]
    return select(["claim", key, reason, "mark", *ids], refused)
