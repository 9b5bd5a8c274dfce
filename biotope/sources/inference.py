"""The old names of `formats/inference.py` and `values/probe.py`, until their users have moved."""

from biotope.formats.inference import Guess, infer
from biotope.values.probe import TypeProbe, misfit

Rows = TypeProbe

__all__ = ["Guess", "Rows", "TypeProbe", "infer", "misfit"]
