"""Find the cause in one of Spark's errors, which wraps it in those of the task, the stage and the job."""

from __future__ import annotations

import re

from biotope.engine.base import EngineError
from biotope.engine.spark.terms import NOT_CARRIED

_CONDITION = re.compile(r"\[([A-Z_.]{8,})\] (.*?)\s+SQLSTATE: (\w{5})", re.DOTALL)
_OF_DATA = ("22", "P0001")  # SQL states: a bad value, and raise_error
_ADVICE = re.compile(r""" (Use `?'?try_|If necessary set|To return NULL|Correct the value).*""", re.DOTALL)


def failure(step: str, error: Exception) -> EngineError:
    said = str(error)
    if "OutOfMemory" in said or "No space left" in said:
        mend = "Raise --memory-limit, lower --threads, or free space in --temp-dir."
        return EngineError(step, f"Spark ran out of memory or disk space. {mend}", of_data=False)
    conditions = _CONDITION.findall(said)
    for _, message, state in conditions:
        if state.startswith(_OF_DATA) and NOT_CARRIED in message:
            return EngineError(step, f"{message} Mend the value, or use --engine duckdb.", of_data=False)
        if state.startswith(_OF_DATA):
            return EngineError(step, _ADVICE.sub("", message).rstrip("."), of_data=True)
    causes = [message for _, message, _ in conditions[:1]] + re.findall(r"(?m)^(?:Caused by)?: (.*)", said)[-1:]
    return EngineError(step, f"Spark failed: {' '.join(causes or said.splitlines()[:1])[:600]}", of_data=False)
