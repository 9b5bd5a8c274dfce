"""Notice the dates that a spreadsheet has made of the symbols of genes, such as `2-Sep` of SEPT2."""

from __future__ import annotations

from biotope.core.errors import Finding, Place, counted
from biotope.sql.expressions import has_any, matches

_MONTH = "(Feb|Mar|Mrz|Mär|Apr|Sept?|O[ck]t|Nov|De[cz])"  # those with which symbols begin, in English and German
_FORMS = (
    "[0-9]{4}-[0-9]{2}-[0-9]{2}( 00:00:00)?",
    "[0-9]{1,2}[/.][0-9]{1,2}[/.](19|20)[0-9]{2}",
    f"[0-9]{{1,2}}(-|\\. ?){_MONTH}(-[0-9]{{2,4}})?",
    f"{_MONTH}-[0-9]{{1,2}}",
)


def is_mangled_date(text: str) -> str:
    """SQL for whether a text is such a date. Cheap tests come first."""
    is_date = matches(text, f"(?i){'|'.join(_FORMS)}")
    return f"CASE WHEN strlen({text}) BETWEEN 5 AND 19 AND {has_any(text, '-/.')} THEN {is_date} END"


def mangled_dates_warning(column: str, count: int, example: str, place: Place) -> Finding:
    message = (
        f"'{column}' has {counted(count, 'date')} among names, such as {example!r}. A spreadsheet turns names"
        " such as SEPT2 into dates: get the name from the original."
    )
    return Finding(message, place, "warning", code="date_among_names", facts={"example": example, "columns": [column]})
