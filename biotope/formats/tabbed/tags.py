"""A cell of tags with values, such as GFF3's attributes or VCF's INFO, as a struct with a member for each tag.

The rows keep the cell as text. Each member is an expression on that, so a build pays only for the tags that it uses.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from biotope.core.errors import Finding
from biotope.engine.base import Engine
from biotope.formats.file import DataFile
from biotope.formats.tabbed.fields import BOOLEAN, FLOAT, INTEGER, as_float, as_integer, items
from biotope.sql.expressions import each, struct_of
from biotope.sql.query import select, with_steps
from biotope.sql.quoting import distinct_names, literal, one_of
from biotope.sql.relation import Relation
from biotope.values.probe import POSITION, ROWS_PER_FILE
from biotope.values.shape import TEXT_SHAPE, Column, Shape

MAX_TAGS = 5_000

_NUMBERS = {"integer": (INTEGER, as_integer), "float": (FLOAT, as_float)}


@dataclass(frozen=True)
class Tag:
    """What a tag holds: `text`, `integer` or `float` values, or nothing, as a `boolean` flag does."""

    kind: str = "text"
    is_list: bool = False

    @classmethod
    def of(cls, shape: Shape, *, has_flags: bool) -> Tag:
        """The tag that gives a member the shape that a manifest declares."""
        kind = (shape.item or shape).kind
        is_own = kind in _NUMBERS or (kind == "boolean" and has_flags)
        return cls(kind if is_own else "text", bool(shape.item))

    @property
    def shape(self) -> Shape:
        if self.kind == "boolean":
            return BOOLEAN
        value = _NUMBERS[self.kind][0] if self.kind in _NUMBERS else TEXT_SHAPE
        return Shape("list", value) if self.is_list else value


@dataclass(frozen=True)
class TagSyntax:
    """How a format writes tags. The cell's SQL must give `separator` before and after each tag: `;ID=g1;DB;`."""

    separator: str = ";"
    assignment: str = "="
    item_separator: str = ","
    null: str = ""
    decoded: Callable[[str], str] = lambda value: value
    lists: Collection[str] = ()  # tags that are lists, if they occur
    header: Mapping[str, Tag] | None = None  # the tags that the file declares, if its format has flags

    def column(self, text: str, tags: Mapping[str, Tag]) -> Column:
        """The struct of these tags. Without any, there can be no struct, and the column is null."""
        if not tags:
            return Column("CAST(NULL AS VARCHAR)", TEXT_SHAPE)
        members = list(zip(distinct_names(map(unquote, tags)), tags.items(), strict=True))
        shape = Shape("struct", members=tuple((member, tag.shape) for member, (_, tag) in members))
        return Column(struct_of((member, self._member(text, name, tag)) for member, (name, tag) in members), shape)

    def _member(self, text: str, name: str, tag: Tag) -> str:
        separator, opening = literal(self.separator), literal(self.separator + name + self.assignment)

        def changed(how: str) -> str:
            fix = f": {name} {how}, unlike in the manifest. Run `biotope add --rebake`"
            return f"error('line ' || _row || {literal(fix)})"

        def typed(value: str) -> str:
            if tag.kind not in _NUMBERS:
                return self.decoded(value)
            number = _NUMBERS[tag.kind][1](value)
            return f"CASE WHEN {value} IS NOT NULL THEN coalesce({number}, {changed(f'is no {tag.kind}')}) END"

        if tag.kind == "boolean":
            is_set = f"contains({text}, {literal(self.separator + name + self.separator)})"
            return f"CASE WHEN contains({text}, {opening}) THEN {changed('has a value')} ELSE {is_set} END"
        values = each(f"string_split({text}, {opening})[2:]", lambda rest: f"split_part({rest}, {separator}, 1)")
        if not tag.is_list:
            only = f"CASE WHEN _number > 1 THEN {changed('repeats')} ELSE {typed(self._without_null('_value'))} END"
            return f"list_transform({values}, lambda _value, _number: {only})[1]"
        if self.item_separator:
            values = f"flatten({each(values, lambda value: f'string_split({value}, {literal(self.item_separator)})')})"
        if not self.null:
            return each(items(values), typed)
        # An item that is missing keeps its place, since the items may go with the alleles.
        kept = each(values, lambda value: typed(self._without_null(value)))
        return f"list_transform([{kept}], lambda _items: CASE WHEN list_count(_items) > 0 THEN _items END)[1]"

    def _without_null(self, value: str) -> str:
        return f"nullif(nullif({value}, ''), {literal(self.null)})" if self.null else f"nullif({value}, '')"

    def find_tags(
        self, engine: Engine, rows: Relation, text: str, files: Sequence[DataFile]
    ) -> tuple[dict[str, Tag], list[Finding]]:
        """The header's tags, then the others in the order in which they first occur, and warnings where they differ."""
        tags = dict(self.header or {})
        used = self._used(engine, rows, text)
        if len(tags.keys() | used) > MAX_TAGS:
            message = f"it has more than the limit of {MAX_TAGS:,} different tags. Pass --format delimited."
            raise files[0].error(message, code="too_many_fields", limit=MAX_TAGS)
        for name, repeats in used.items():
            tag = tags.get(name, Tag("text" if self.header is None else "boolean"))
            tags[name] = Tag(tag.kind, tag.is_list or repeats or name in self.lists)
        warnings = []
        for name, position in self._misfits(engine, rows, text, tags):
            if name in (self.header or ()):
                kind = "flag" if tags[name].kind == "boolean" else tags[name].kind
                message = f"'{name}' stays text: its value here is not the {kind} that the header declares."
                number, line = divmod(position, ROWS_PER_FILE)
                warnings.append(files[number].warning(message, line, code="column_stays_text", column=name, row=line))
            tags[name] = Tag("text", tags[name].is_list)
        return tags, warnings

    def _used(self, engine: Engine, rows: Relation, text: str) -> dict[str, bool]:
        """Each tag, and whether it repeats within a row. Most rows share their list of tags, so they go together."""
        pairs = f"string_split({text}, {literal(self.separator)})"
        names = each(pairs, lambda pair: f"split_part({pair}, {literal(self.assignment)}, 1)")
        steps = {
            "orders": select([f"{names} AS names", f"min({POSITION}) AS first"], rows, group_by="names"),
            "tags": select(["first", "unnest(names) AS name", "generate_subscripts(names, 1) AS place"], "orders"),
            "counts": select(["name", "first", "min(place) AS place", "count(*) AS times"], "tags", group_by="ALL"),
        }
        query = select(
            ["name", "max(times) > 1"], "counts", where="name <> ''", group_by="name", order_by="min([first, place])"
        )
        return dict(engine.rows(f"{rows.name}_tags", f"{with_steps(steps, query)}\nLIMIT {MAX_TAGS + 1}"))

    def _misfits(self, engine: Engine, rows: Relation, text: str, tags: Mapping[str, Tag]) -> list[tuple[str, int]]:
        """The tags with a value that is not of their kind, and the position of the first."""
        typed: dict[Tag, list[str]] = {}
        for name, tag in tags.items():
            if tag.kind != "text":
                typed.setdefault(tag, []).append(name)
        if not typed:
            return []
        pairs = select([f"unnest(string_split({text}, {literal(self.separator)})) AS pair", "_file", "_row"], rows)
        name = f"split_part(pair, {literal(self.assignment)}, 1)"
        steps = {"pairs": pairs, "tags": select([f"{name} AS name", "pair", "_file", "_row"], "pairs")}
        cases = " ".join(f"WHEN {one_of('name', names)} THEN {self._is_misfit(tag)}" for tag, names in typed.items())
        query = select(
            ["name", f"min({POSITION})"], "tags", where=f"CASE {cases} END", group_by="name", order_by="2, 1"
        )
        return engine.rows(f"{rows.name}_misfits", with_steps(steps, query))

    def _is_misfit(self, tag: Tag) -> str:
        if tag.kind == "boolean":
            return "pair <> name"
        value = "pair[length(name) + 2:]"
        values = f"string_split({value}, {literal(self.item_separator)})" if tag.is_list else f"[{value}]"
        unread = f"{self._without_null('_value')} IS NOT NULL AND {_NUMBERS[tag.kind][1]('_value')} IS NULL"
        return f"len(list_filter({values}, lambda _value: {unread})) > 0"
