"""Count, list and warn of the values that a lookup has no answer for, or several."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from biotope.core.errors import Findings, counted
from biotope.engine.base import Engine
from biotope.mapping.lookups.answers import Answers
from biotope.mapping.read import Mapping
from biotope.mapping.steps import LookUp
from biotope.model.claims import LookupUse, Miss, Numbering
from biotope.sql.expressions import count_where
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal
from biotope.sql.relation import Relation

_EXAMPLES = 3
_MOST_CANDIDATES = 20
_FATES = {"drop": "left out", "keep": "kept unchanged", "all": "given all its values"}


@dataclass(frozen=True)
class Outcome:
    """How one selector's values fared in a lookup. `misses` has the columns that `Claims.misses` describes."""

    use: LookupUse
    misses: Relation | None


def measure(
    engine: Engine,
    name: str,
    asked: Relation,
    step: LookUp,
    answers: Answers,
    files: Sequence[str],
    numbering: Numbering,
) -> Outcome:
    """Count the values in `asked`, which is from `look_up`, and list each distinct one that missed or is ambiguous."""
    totals = ["count(*)", "count(*) - count(choices)", count_where("choices > 1")]
    count, missing, ambiguous = engine.row(f"{name}_counts", select(totals, asked))
    misses, examples = None, []
    if missing or ambiguous:
        misses = engine.table(f"{name}_misses", _misses(asked, step, answers, files))
        for problem in ("missing", "ambiguous"):
            first = select(["value, candidates, file, row"], misses, where=f"problem = '{problem}'", order_by="number")
            examples += [Miss(*row) for row in engine.rows(f"{name}_examples", f"{first}\nLIMIT {_EXAMPLES}")]
    use = LookupUse(
        step.lookup, step.keys, step.stem, answers.files, answers.numbering, count, missing, ambiguous, tuple(examples),
        numbering,
    )  # fmt: skip
    return Outcome(use, misses)


def _misses(asked: Relation, step: LookUp, answers: Answers, files: Sequence[str]) -> str:
    spec, first = answers.spec, "min(struct_pack(_file := _file, _row := _row)) AS origin"
    steps = {
        "failed": select(["key", "count(*) AS count", first], asked, where="coalesce(choices, 0) <> 1", group_by="key"),
        "choices": select(
            ["key", "string_agg(value, '|' ORDER BY choice) AS candidates"],
            answers.table,
            where=f"choices > 1 AND choice <= {_MOST_CANDIDATES}",
            group_by="key",
        ),
    }
    is_missing = "choices.key IS NULL"
    columns = [
        f"{literal(step.lookup)} AS lookup",
        f"{literal('.'.join(map(str, step.keys)))} AS selector",
        "failed.key AS value",
        f"CASE WHEN {is_missing} THEN 'missing' ELSE 'ambiguous' END AS problem",
        f"CASE WHEN {is_missing} THEN {literal(spec.missing)} ELSE {literal(spec.ambiguous)} END AS policy",
        "candidates, count",
        f"{literal(list(files))}[struct_extract(origin, '_file') + 1] AS file",
        "struct_extract(origin, '_row') AS row",
        "struct_pack(origin := origin, value := failed.key) AS number",
    ]
    return with_steps(steps, select(columns, "failed", joins=["LEFT JOIN choices ON choices.key = failed.key"]))


def report_misses(mapping: Mapping, use: LookupUse, findings: Findings) -> None:
    """Warn of one selector's misses and ambiguities, or refuse them. Cached claims give the same findings."""
    spec, place = mapping.content.lookups[use.lookup], mapping.place(*use.keys)
    for is_missing, count, policy in ((True, use.missing, spec.missing), (False, use.ambiguous, spec.ambiguous)):
        if not count:
            continue
        examples = [miss for miss in use.examples if (miss.candidates is None) == is_missing]
        listed = ", ".join(_described(miss, use.asked_numbering) for miss in examples)
        has, key = ("no answer", "missing") if is_missing else ("several answers", "ambiguous")
        cause = f"the lookup {use.lookup} has {has} for {count:,} of {counted(use.asked, 'value')}, such as {listed}."
        if policy == "fail":
            report, rest = findings.error, f"Fix the data or the lookup, or give it `{key}: drop`."
        else:
            report, rest = findings.warn, f"Each is {_FATES[policy]}. See reports/lookups.csv."
        facts = {"lookup": use.lookup, "count": count, "policy": policy, "examples": [vars(each) for each in examples]}
        if is_missing:
            report(f"{cause} {rest}", place, code="lookup_missed", **facts)
        else:
            report(f"{cause} {rest}", place, code="lookup_ambiguous", **facts)


def _described(miss: Miss, numbering: Numbering) -> str:
    candidates = f": {miss.candidates:.80}" if miss.candidates else ""
    return f"{miss.value!r:.80} ({miss.file} {numbering} {miss.row}{candidates})"
