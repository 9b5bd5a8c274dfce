"""A data dictionary for the tables of Synthea, which has none."""

import csv
import re

PARENTS = {
    **dict.fromkeys(("PATIENT", "PATIENTID"), "patients"),
    **dict.fromkeys(("ENCOUNTER", "APPOINTMENTID"), "encounters"),
    **dict.fromkeys(("PROVIDER", "PROVIDERID"), "providers"),
    "ORGANIZATION": "organizations",
    "PAYER": "payers",
}
PATTERNS = {
    "integer": r"0|-?[1-9][0-9]{0,17}",
    "float": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|NaN",
    "date": r"[0-9]{4}-[0-9-]{5}",
    "datetime": r"[0-9]{4}-[0-9-]{5}T[0-9:]{8}Z",
    "string": ".*",
}


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def declared(entity, name, cells):
    """The dictionary's row for a column of Synthea."""
    kinds = (kind for kind, pattern in PATTERNS.items() if all(re.fullmatch(pattern, cell) for cell in cells))
    return {
        "entity": entity,
        "name": name,
        "type": next(kinds) if cells else "string",
        "primary_key_type": ("global" if entity == "patients" else "local") if name == "Id" else "",
        "coding_name": "condition" if (entity, name) == ("conditions", "CODE") else "",
        "referenced_entity_field": f"{PARENTS[name]}:Id" if name in PARENTS else "",
    }


def cells_of(tables):
    return {
        (entity, name): [row[name] for row in rows if row[name]] for entity, rows in tables.items() for name in rows[0]
    }
