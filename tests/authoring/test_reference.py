import re
from pathlib import Path

from biotope.mapping.expr.allowlist import FUNCTIONS
from biotope.mapping.model import MappingFile

PAGE = (Path(__file__).parents[2] / "docs/mappings.md").read_text("utf-8")


def test_the_reference_names_every_key_of_the_grammar():
    schema = MappingFile.model_json_schema()
    keys = {key for part in (schema, *schema["$defs"].values()) for key in part["properties"]}
    in_tables = " ".join(line for line in PAGE.splitlines() if line.startswith("|"))
    assert [key for key in keys if not re.search(rf"`{key}`|{{{key}:", in_tables)] == []


def test_the_reference_lists_the_functions_that_are_allowed():
    assert set(re.search(r"These are allowed:\s+```text(.*?)```", PAGE, re.DOTALL)[1].split()) == FUNCTIONS
