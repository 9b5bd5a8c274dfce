"""Read a user's YAML file into plain values that remember their lines, and validate it against a model."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from biotope.core.errors import BiotopeError, Findings, Place, nearest

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

MAX_BYTES = 2_000_000
MAX_DEPTH = 40
MAX_VALUES = 200_000  # after aliases are expanded
MAX_TEXT = 10_000_000  # characters, likewise

Model = TypeVar("Model", bound="BaseModel")
KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Document:
    """The content of a YAML file. Keys are always text, as typed."""

    file: str
    data: Any
    lines: dict[KeyPath, int]

    def place(self, *keys: str | int) -> Place:
        """Where a key is written or, if it is absent, its nearest parent."""
        known = next((keys[:n] for n in range(len(keys), 0, -1) if keys[:n] in self.lines), ())
        return Place(self.file, self.lines.get(known, 1), ".".join(map(str, keys)))

    def parse(self, model: type[Model], findings: Findings, *keys: str | int) -> Model | None:
        """Validate the part under `keys`. What is wrong goes to `findings`, and gives None."""
        from pydantic import ValidationError

        part = self.data
        for key in keys:
            part = part[key]
        try:
            return model.model_validate({} if part is None else part)
        except ValidationError as error:
            for fault in error.errors():
                _report(fault, model, self.place(*keys, *fault["loc"]), findings)
            return None


def read_yaml(path: Path, shown: str, *, keep_spelling: bool = False) -> Document:
    """Read `path`, which messages call `shown`. With `keep_spelling`, numbers such as `007` and `1.10` stay text."""
    if not path.is_file():  # a folder, a dangling link, or a pipe, on which a read would wait for ever
        raise BiotopeError("this is not a readable file. Remove or rename it.", Place(shown), code="unreadable_file")
    if path.stat().st_size > MAX_BYTES:
        raise BiotopeError(
            f"the file is larger than the limit of {MAX_BYTES:,} bytes. Split it.",
            Place(shown),
            code="file_too_large",
            limit_bytes=MAX_BYTES,
        )
    content = path.read_bytes()
    try:
        yaml = YAML(typ="safe", pure=True)
        yaml.Composer = _BoundedComposer
        root = yaml.compose(content)
        reader = _Reader(yaml, shown, keep_spelling)
        data = None if root is None else reader.value(root, ())
    except _OverLimit as error:
        raise BiotopeError(
            str(error.problem), Place(shown, error.problem_mark.line + 1), code="yaml_too_large"
        ) from error
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        if "'\\t'" in cause:
            cause = "a tab is used to indent. Use spaces."
        elif mark and "\xa0".encode() in b"".join(content.splitlines()[max(0, mark.line - 1) : mark.line + 1]):
            cause += ". This line or the one above has a no-break space. Type a plain one."
        elif "flow mapping" in cause:
            cause += ". Inside { }, put double quotes around a value that has a comma, a colon or brackets."
        raise BiotopeError(
            f"not valid YAML: {cause}", Place(shown, mark.line + 1 if mark else None), code="invalid_yaml"
        ) from error
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:  # an unknown %YAML version or \U escape
        cause = str(error).splitlines()[0]
        raise BiotopeError(
            f"not readable as YAML: {cause}. Save the file as UTF-8.", Place(shown), code="invalid_yaml"
        ) from error
    reader.findings.stop_on_errors()
    return Document(shown, data, reader.lines)


def yaml_text(data: object) -> str:
    """Plain values as block YAML, in their own order."""
    yaml, stream = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.dump(data, stream)
    return stream.getvalue()


class _OverLimit(ComposerError):
    pass


class _BoundedComposer(Composer):
    """Stops at the first node past a limit, without reading the rest."""

    level = nodes = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.level, self.nodes, self.warn_double_anchors = self.level + 1, self.nodes + 1, False
        if self.level > MAX_DEPTH + 1 or self.nodes > MAX_VALUES:
            problem = f"the file passes the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels of nesting."
            raise _OverLimit(problem=problem, problem_mark=self.parser.peek_event().start_mark)
        node = super().compose_node(parent, index)
        self.level -= 1
        return node

    def compose_scalar_node(self, anchor: Any) -> Any:
        node = super().compose_scalar_node(anchor)
        try:  # JSON, which is also YAML, escapes one emoji as two halves
            node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            raise ComposerError(problem="a \\u escape is half a character.", problem_mark=node.start_mark) from None
        return node


class _Reader:
    def __init__(self, yaml: YAML, file: str, keep_spelling: bool) -> None:
        self.yaml, self.file, self.keep_spelling = yaml, file, keep_spelling
        self.lines: dict[KeyPath, int] = {}
        self.findings = Findings()
        self.values = self.characters = 0

    def value(self, node: Node, at: KeyPath) -> Any:
        self.count(node, len(at))
        if isinstance(node, MappingNode):
            return {key: self.child(name, item, (*at, key)) for key, (name, item) in self.entries(node, at).items()}
        if isinstance(node, SequenceNode):
            return [self.child(item, item, (*at, index)) for index, item in enumerate(node.value)]
        try:
            value = self.yaml.constructor.construct_object(node, deep=True)
            str(value)  # Python cannot write an integer of thousands of digits
        except (ValueError, LookupError, TypeError, ArithmeticError) as error:
            raise BiotopeError(
                f"cannot read {node.value!r:.60}: {error}. Put it in quotes.", self.place(node), code="invalid_yaml"
            ) from error
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return node.value if self.keep_spelling and is_number and str(value) != node.value else value

    def child(self, start: Node, node: Node, at: KeyPath) -> Any:
        self.lines[at] = start.start_mark.line + 1
        return self.value(node, at)

    def entries(self, node: MappingNode, at: KeyPath, merges: int = 0) -> dict[str, tuple[Node, Node]]:
        """A mapping's own entries, over those that it takes from others with `<<`."""
        own: dict[str, tuple[Node, Node]] = {}
        inherited: dict[str, tuple[Node, Node]] = {}
        for key, item in node.value:
            self.count(key, merges)
            if str(key.tag).endswith(":merge"):
                for parent in item.value if isinstance(item, SequenceNode) else [item]:
                    self.count(parent, merges)
                    if not isinstance(parent, MappingNode):
                        raise BiotopeError(
                            "'<<' takes a mapping, or a list of mappings.", self.place(key), code="invalid_yaml"
                        )
                    inherited = self.entries(parent, at, merges + 1) | inherited
            elif not isinstance(key.value, str):
                self.findings.error("a key must be plain text.", self.place(key), code="invalid_yaml")
            elif key.value in own:
                first = own[key.value][0].start_mark.line + 1
                self.findings.error(
                    f"the key '{key.value}' is given twice, first on line {first}. Remove or rename one.",
                    self.place(key),
                    code="duplicate_key",
                    key=key.value,
                    first_line=first,
                )
            else:
                own[key.value] = key, item
        return inherited | own

    def count(self, node: Node, depth: int) -> None:
        self.values += 1
        self.characters += len(node.value) if isinstance(node.value, str) else 0
        if self.values > MAX_VALUES or self.characters > MAX_TEXT or depth > MAX_DEPTH:
            raise BiotopeError(
                f"with its aliases expanded, the file passes the limit of {MAX_VALUES:,} values,"
                f" {MAX_TEXT:,} characters or {MAX_DEPTH} levels.",
                self.place(node),
                code="yaml_too_large",
            )

    def place(self, node: Node) -> Place:
        return Place(self.file, node.start_mark.line + 1)


def _report(fault: ErrorDetails, model: type[BaseModel], place: Place, findings: Findings) -> None:
    """Record one of pydantic's faults in a user's words."""
    key = str(fault["loc"][-1]) if fault["loc"] else ""
    if fault["type"] == "extra_forbidden":
        known = _keys_at(model, fault["loc"][:-1])
        findings.error(f"unknown key '{key}'. {nearest(key, known)}", place, code="unknown_key", key=key, known=known)
    elif fault["type"] == "missing":
        findings.error(f"the key '{key}' is missing.", place, code="missing_key", key=key)
    else:
        findings.error(_why_invalid(fault), place, code="invalid_value", key=key)


def _why_invalid(fault: ErrorDetails) -> str:
    match fault["type"]:
        case "value_error":
            return str(fault["ctx"]["error"])
        case "list_type" if isinstance(fault["input"], str):
            return f"expected a list. Write [{fault['input']:.60}]."
        case "model_type" | "dict_type":
            return f"expected keys and values, not {fault['input']!r:.60}."
    return f"{fault['msg'].replace('Input should be', 'expected')}, not {fault['input']!r:.60}."


def _keys_at(model: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    """The keys that the model allows at a location, read from its JSON Schema."""
    schema = model.model_json_schema()

    def shapes(node: Any) -> list[dict[str, Any]]:
        if not isinstance(node, dict):
            return []
        if "$ref" in node:
            return shapes(schema["$defs"][node["$ref"].rpartition("/")[2]])
        return [shape for option in node["anyOf"] for shape in shapes(option)] if "anyOf" in node else [node]

    candidates = shapes(schema)
    for key in location:
        children = [
            s.get("properties", {}).get(key) or s.get("additionalProperties") or s.get("items") for s in candidates
        ]
        candidates = [shape for child in children for shape in shapes(child)]
    return [key for shape in candidates for key in shape.get("properties", {})]
