"""Prepare rows for BioCypher's writers. They escape little, so it is done here; what they still alter is reported."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from biotope.export.config_sections import WriterSettings
from biotope.export.job import ExportJob
from biotope.export.limitations import Limitation
from biotope.export.schema import type_name
from biotope.export.values import any_value, as_text, containing, each_value, replaced
from biotope.graph.tables import ElementType
from biotope.model.schema import NodeType, Property
from biotope.sql.quoting import literal, quote

RELATIONAL = ("postgresql", "sqlite")
_DELIMITED = {"neo4j": ";", "arangodb": "|"}  # with the delimiter of a list's items
_OWN_COLUMNS = ["id", "preferred_id", "_id", "_label", "_start_id", "_end_id", "_type", "_key", "_from", "_to"]
_OWN_COLUMNS += ["node_id", "node_label", "relationship_id", "source_id", "target_id", "relationship_label"]
_SQL_TYPES = {"text": "str", "integer": "long", "float": "double", "boolean": "boolean", "date": "str"}
# Reserved in PostgreSQL or SQLite. BioCypher does not quote the names of tables.
_KEYWORDS = re.compile(
    "add|all|alter|analy[sz]e|and|any|array|as|asc|asymmetric|authorization|autoincrement|between|binary|both|case"
    "|cast|check|collate|collation|column|commit|concurrently|constraint|create|cross|default|deferrable|delete|desc"
    "|distinct|do|drop|else|end|escape|except|exists|false|fetch|for|foreign|freeze|from|full|grant|group|having|if"
    "|ilike|in|index|initially|inner|insert|intersect|into|is|isnull|join|lateral|leading|left|like|limit|localtime"
    "|localtimestamp|natural|not|nothing|notnull|null|offset|on|only|or|order|outer|overlaps|placing|primary"
    "|references|returning|right|select|set|similar|some|symmetric|table|tablesample|then|to|trailing|transaction"
    "|true|union|unique|update|user|using|values|variadic|verbose|when|where|window|with",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class WriterInput:
    """The terms, ids and values of a graph, as one of BioCypher's writers must be given them."""

    job: ExportJob
    settings: WriterSettings

    @property
    def dbms(self) -> str:
        return self.job.variant

    @property
    def is_csv(self) -> bool:
        """Whether the writer joins cells by itself. It never quotes an id."""
        return self.dbms in (*RELATIONAL, "arangodb") or (self.dbms, self.settings.file_format) == ("neo4j", "csv")

    def term(self, term: str) -> str:
        """The term as words of ASCII letters and digits, since BioCypher puts it into scripts and SQL as it is."""
        words = re.sub(r" (?=\d)", "", " ".join(re.findall(r"[A-Za-z0-9]+", term)))[:60].strip()
        words = words if words[:1].isalpha() else f"x{words}"
        return f"{words} table" if self.dbms in RELATIONAL and _KEYWORDS.fullmatch(words.replace(" ", "")) else words

    def properties(self, element_type: ElementType) -> dict[str, Property]:
        return self.job.properties(element_type, _OWN_COLUMNS, r"[^A-Za-z0-9_]")

    def columns(self, element_type: ElementType) -> tuple[list[str], dict[str, tuple[str, str]]]:
        """SQL for the id columns, and each property's SQL and BioCypher's name for its type."""
        ids = [self._id(column) for column in self.job.id_columns(element_type)]
        named = self.properties(element_type)
        self.job.check(element_type, self._limitations(element_type, named))
        if self.dbms in RELATIONAL:
            properties = {f'"{name}"': self._for_sql(prop) for name, prop in named.items()}
        else:
            properties = {name: (self._dates_as_text(prop), type_name(prop.type)) for name, prop in named.items()}
        if isinstance(element_type, NodeType):
            own = {"id": "id", "preferred_id": literal(element_type.namespace)}
            properties |= {n: (self._escaped(v) if self.dbms in RELATIONAL else v, "str") for n, v in own.items()}
        return ids, properties

    def _id(self, column: str) -> str:
        if not self.is_csv:
            return column
        mark = literal(self.settings.quote_character)
        plain = f"regexp_full_match({column}, '[A-Za-z0-9_][A-Za-z0-9_:./-]*')"
        return f"CASE WHEN {plain} THEN {column} ELSE {mark} || {self._escaped(column)} || {mark} END"

    def _escaped(self, text: str) -> str:
        mark = self.settings.quote_character
        return replaced(text, {mark: mark * 2, "\0": "\ufffd"})

    def _dates_as_text(self, prop: Property) -> str:
        return (
            each_value(prop, lambda date: as_text(date, "date")) if prop.type.scalar == "date" else quote(prop.column)
        )

    def _for_sql(self, prop: Property) -> tuple[str, str]:
        scalar = prop.type.scalar
        if prop.type.is_list:
            items = each_value(prop, lambda item: self._escaped(_array_item(as_text(item, scalar))))
            return items, "str[]"
        column = self._dates_as_text(prop)
        return self._escaped(column) if scalar == "text" else column, _SQL_TYPES[scalar]

    def _limitations(self, element_type: ElementType, properties: dict[str, Property]) -> Iterator[Limitation]:
        if self.is_csv:
            has_nul = containing(r"\x00")(" || ".join(self.job.id_columns(element_type)))
            yield Limitation("an id has a NUL character.", has_nul, code="id_not_exportable", severity="error")
        for name, prop in properties.items():
            if prop.type.scalar == "text":
                yield from self._text_limitations(element_type, name, prop)
            if prop.type.is_list:
                yield from self._list_limitations(name, prop)
            elif self.dbms in ("csv", "networkx") and prop.type.scalar == "integer":
                message = f"{name!r} is null, so BioCypher turns the whole column into floats."
                yield Limitation(message, f"{quote(prop.column)} IS NULL", code="exported_as_float", property=name)

    def _text_limitations(self, element_type: ElementType, name: str, prop: Property) -> Iterator[Limitation]:
        has_break = any_value(prop, containing(r"[\r\n]"))
        if self.dbms in RELATIONAL:
            message = f"{name!r} has a NUL character, which is written as U+FFFD."
            yield Limitation(message, any_value(prop, containing(r"\x00")), code="character_replaced", property=name)
        elif isinstance(element_type, NodeType):
            message = f"{name!r} has a line break, which BioCypher replaces with a space."
            yield Limitation(message, has_break, code="character_replaced", property=name)
        elif self.is_csv:
            message = f"{name!r} has a line break, which BioCypher's script does not allow."
            yield Limitation(message, has_break, code="delimiter_in_value", property=name)
        if self.dbms == "sqlite" and not prop.type.is_list:
            message = f"{name!r} is empty text, which SQLite's import cannot tell from null."
            yield Limitation(message, f"{quote(prop.column)} = ''", code="empty_value_lost", property=name)

    def _list_limitations(self, name: str, prop: Property) -> Iterator[Limitation]:
        column, scalar = quote(prop.column), prop.type.scalar
        if self.is_csv and self.dbms in _DELIMITED:
            delimiter = (self.settings.array_delimiter or _DELIMITED[self.dbms]).replace("\\t", "\t")
            splits = any_value(
                prop, lambda item: f"{item} IS NULL OR contains({as_text(item, scalar)}, {literal(delimiter)})"
            )
            message = f"{name!r} has an item that is null or holds {delimiter!r}, which BioCypher does not escape."
            yield Limitation(message, splits, code="delimiter_in_value", property=name)
            if scalar == "boolean":
                message = f"{name!r} is written with `True`, which the database may read as false."
                yield Limitation(message, f"list_contains({column}, TRUE)", code="exported_as_text", property=name)
        if self.dbms == "neo4j":
            message = (
                f"{name!r} is an empty list, which Neo4j imports as empty text or as no value. neo4j:parquet keeps it."
            )
            yield Limitation(message, f"len({column}) = 0", code="empty_value_lost", property=name)
            if not self.is_csv and scalar not in ("text", "date"):
                message = (
                    f"{name!r} is a {prop.type}, which Neo4j cannot import from these files. Set file_format: csv."
                )
                yield Limitation(message, f"{column} IS NOT NULL", code="list_items_lost", property=name)
        if self.dbms == "sqlite":
            message = f"{name!r} is a list, which SQLite holds as text, such as {{a,b}}."
            yield Limitation(message, f"{column} IS NOT NULL", code="exported_as_text", property=name)


def _array_item(text: str) -> str:
    """An item of a PostgreSQL array."""
    escaped = replaced(text, {"\\": "\\\\", '"': '\\"'})
    special = containing(r'(?i)^$|^null$|[{},"\\\s\v]')(text)
    return f"""CASE WHEN {text} IS NULL THEN 'NULL' WHEN {special} THEN '"' || {escaped} || '"' ELSE {text} END"""
