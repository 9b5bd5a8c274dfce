"""The grammar of numbers, booleans and dates in text, as regular expressions that both Python and SQL can run.

`notation.py` adds the local ways to write them, and `policies.py` says which of them each command accepts.
"""

from __future__ import annotations

from typing import Literal

ValueKind = Literal["text", "integer", "float", "boolean", "date", "datetime", "list", "struct", "unknown"]

SQL_TYPES = {"integer": "BIGINT", "float": "DOUBLE", "boolean": "BOOLEAN", "date": "DATE", "datetime": "TIMESTAMP"}

# Numbers
MINUS = "\u2212"  # the typographic one
GROUP_MARKS = " \u00a0\u202f'\u2019"  # between thousands, besides a point or a comma
INTEGER = "[+-]?[0-9]+"
UNPADDED = "[1-9][0-9]*"  # digits without a leading zero
ZERO_FRACTION = r"\.00?"  # data frames write 7.0 for an integer; 7.000 could be seven thousand
OTHER_ZERO_FRACTION = r"\.(0000+)?"  # 7. and 7.0000
FLOAT = r"(?i)[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)"
# What a reader would take for a number in some notation, (1,234.50) and 12- among them.
NUMBER_LIKE = f"[-+{MINUS}(]? *[0-9.,]*[0-9][0-9.,{GROUP_MARKS}]*([eE][-+]?[0-9]+)?[-)]? *"

# Booleans, in any letter case
BOOLEAN_WORDS = ("true", "false")
SHORT_BOOLEAN_WORDS = ("t", "f", "yes", "no", "y", "n", "1", "0")

# Dates and times, with every leading zero that ISO 8601 asks for
ISO_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
ISO_TIME = r"[T ]([01][0-9]|2[0-3]):[0-9]{2}(:[0-9]{2}(\.[0-9]{1,9})?(Z| ?UTC|[+-][0-9]{2}(:?[0-9]{2})?)?)?"

# The same where leading zeros may be left out, as in 2024-3-4 9:30
YEAR = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
MONTH = f"{YEAR}-[0-9]{{1,2}}"
DATE = f"{MONTH}-[0-9]{{1,2}}"
DATE_OR_SLASHED = "[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}"
TIME = r"[T ]([01]?[0-9]|2[0-3]):[0-9]{1,2}(:[0-9]{1,2}(\.[0-9]{1,6}0*)?)?"
MIDNIGHT = r"[T ]00:00(:00(\.0+)?)?"
OFFSET = "[+-](0?[0-9]:[0-5][0-9]|(0[0-9]|1[0-8])(:?[0-5][0-9])?)"

# Local dates and times, for strptime. None has a two-digit year, whose century would be a guess.
LOCAL_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
LOCAL_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
