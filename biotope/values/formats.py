"""The old names of `notation.py`, until their users have moved."""

from biotope.values.notation import Notation as Spelling
from biotope.values.notation import strptime_format

__all__ = ["Spelling", "strptime_format"]
