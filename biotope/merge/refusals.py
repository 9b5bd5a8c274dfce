"""Store the links and key matches that were refused, and count what became of each source's."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from biotope.core.errors import Findings, counted
from biotope.merge.identity.curated import CURATED_VETO
from biotope.merge.identity.identify import Identity
from biotope.merge.identity.vertices import prefix_marks
from biotope.model.claim_tables import ClaimTables, slot_of
from biotope.model.claims import Claims
from biotope.model.identity import REASONS, REFUSED_COLUMNS, LinkCount
from biotope.sql.expressions import count_where
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import literal, quote, union_all
from biotope.sql.relation import Relation


def store_refusals(tables: ClaimTables, identity: Identity, path: Path) -> Relation | None:
    """Write the table that `model.identity` describes, and return it. None if nothing was refused."""
    refused, vertices = identity.clusters.refused, identity.clusters.vertices
    if not refused:
        return None
    steps = {"stated": union_all([*_links(tables), *_key_values(tables, identity)])}
    joins = ["JOIN stated ON stated._claim = claim AND stated._key = coalesce(key, -1)"]
    joins += [f"LEFT JOIN {vertices} of_{name} ON of_{name}.vertex = refused.{name}" for name in ("held", "rival")]
    rules = [
        f"WHEN refused.mark = {mark} THEN {literal(f'unique prefix {p}')}"
        for p, mark in prefix_marks(identity.rules).items()
    ]
    if vetoing := [claims for claims in tables.of_links if claims.link and "different" in claims.link.kinds]:
        steps["vetoes"] = union_all(_vetoes(tables, claims) for claims in vetoing)
        joins.append("LEFT JOIN vetoes ON veto = refused.mark")
        rules.append("WHEN veto IS NOT NULL THEN veto_place")
    if decisions := identity.rules.decisions:
        places = literal([f"veto at {decision.place}" for decision in decisions])
        rules.append(f"WHEN refused.mark >= {CURATED_VETO} THEN {places}[refused.mark - {CURATED_VETO} + 1]")
    values = {"kind": "stated.kind", "held": "of_held.id", "rival": "of_rival.id"}
    values["rule"] = f"CASE {' '.join(rules)} END" if rules else "NULL"
    columns = [f"CAST({values.get(name, name)} AS {kind}) AS {name}" for name, kind in REFUSED_COLUMNS.items()]
    query = select(columns, f"{refused} refused", joins=joins, order_by="claim, key")
    tables.engine.store("store_refused", with_steps(steps, query), path)
    return tables.engine.stored("refused_file", path)


def _links(tables: ClaimTables) -> Iterator[str]:
    for claims in tables.of_links:
        yield select(["_claim", "-1 AS _key", "kind", "a", "b", "_file", "_row"], tables.view(claims))


def _key_values(tables: ClaimTables, identity: Identity) -> Iterator[str]:
    for number, key in enumerate(identity.rules.keys):
        for slot, names in {member.slot: member.properties for member in key.members}.items():
            claims = tables.slots[slot]
            fields = [quote(claimed.column) for name in names if name and (claimed := claims.property(name))]
            value = f"concat_ws(', ', {', '.join(fields)}) AS b"
            columns = ["_claim", f"{number} AS _key", "'key' AS kind", "id AS a", value, "_file", "_row"]
            yield select(columns, tables.view(claims))


def _vetoes(tables: ClaimTables, claims: Claims) -> str:
    file = f"{literal(claims.files)}[_file + 1]" if claims.files else literal(claims.record_set)
    place = f"'veto in ' || {file} || ' row ' || _row AS veto_place"
    return select(["_claim AS veto", place], tables.view(claims), where="kind = 'different'")


def count_links(tables: ClaimTables, identity: Identity, refused: Relation | None) -> tuple[LinkCount, ...]:
    """The counts for each source that has links, and then for each that has key matches."""
    engine, by_number = tables.engine, {claims.slot: claims for claims in (*tables.of_links, *tables.of_nodes)}
    outcomes: dict[int, Counter[str]] = defaultdict(Counter)
    for claims in tables.of_links:
        vetoes = 0
        if claims.link and "different" in claims.link.kinds:
            (vetoes,) = engine.row("vetoes_count", select([count_where("kind = 'different'")], tables.view(claims)))
        outcomes[claims.slot].update(accepted=claims.count - vetoes, vetoes=vetoes)
    slot = slot_of("claim")
    if identity.rules.keys:
        for number, count in engine.rows(
            "matches_count", select([slot, "count(*)"], identity.clusters.matches, group_by=slot)
        ):
            outcomes[number]["accepted"] = count
    if refused:
        query = select([slot, "reason", "count(*)"], refused, group_by=f"{slot}, reason")
        for number, reason, count in engine.rows("refused_count", query):
            outcomes[number][reason] = count
            if by_number[number].link:
                outcomes[number]["vetoes" if reason == "overruled" else "accepted"] -= count
    totals: dict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
    for number in (number for number in by_number if number in outcomes):
        totals[by_number[number].source, bool(by_number[number].link)].update(outcomes[number])
    return tuple(
        LinkCount(source, "link" if is_link else "key", n["accepted"], n["vetoes"], {r: n[r] for r in REASONS if n[r]})
        for (source, is_link), n in totals.items()
    )


def warn_of_refusals(tables: ClaimTables, counts: tuple[LinkCount, ...], refused: Relation, findings: Findings) -> None:
    reasons = sum((Counter(count.refused) for count in counts), Counter[str]())
    kinds = {count.kind for count in counts if count.refused}
    nouns = {"link": ("link", "links"), "key": ("key match", "key matches")}
    total = counted(reasons.total(), *(nouns[kinds.pop()] if len(kinds) == 1 else ("", "links and key matches")))
    names = ("a", "b", "reason", "held", "rival", "rule")
    first = tables.engine.row("first_refused", select(names, refused, order_by="_n") + "\nLIMIT 1")
    example = dict(zip(names, first, strict=True))
    listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    findings.warn(
        f"{total} refused ({listed}), such as {example['a']!r:.80} with {example['b']!r:.80}:"
        f" {REASONS[example['reason']].format(**example)}. See reports/refused_links.csv.",
        code="refused_links",
        count=reasons.total(),
        reasons=dict(reasons),
        example=example,
    )
