"""What previewing.py prints with."""

from biotope.cli.render.findings import finding_json, say_findings
from biotope.cli.render.output import say, say_table

__all__ = ["finding_json", "say", "say_findings", "say_table"]
