"""The old names of `notation.py`, until their users have moved."""

from biotope.values.notation import Notation as Spelling
from biotope.values.notation import date_notations as date_spellings
from biotope.values.notation import date_order, strptime_format

__all__ = ["Spelling", "date_order", "date_spellings", "strptime_format"]
