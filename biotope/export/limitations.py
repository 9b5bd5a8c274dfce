"""What a target's format cannot hold."""

from __future__ import annotations

from typing import Any, Literal


class Limitation:
    """A kind of value that a target changes, with a warning, or refuses, with an error. `ExportJob.check` reports it.

    `condition` is the SQL that is true for a node or edge with such a value:

        Limitation("'name' is empty, which is written as null.", "name = ''", code="empty_value_lost", property="name")
    """

    def __init__(
        self,
        message: str,
        condition: str,
        *,
        code: str,
        severity: Literal["error", "warning"] = "warning",
        **facts: Any,
    ) -> None:
        self.message, self.condition, self.code, self.severity, self.facts = message, condition, code, severity, facts
