"""Let Graphviz place boxes and draw the arrows around them.

Graphviz gets sizes and never a text. The page fits each text into its box, so the layout is the same in every font,
and no data can be read as markup.
"""

from __future__ import annotations

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

_POINTS_PER_INCH = 72  # a point is a pixel on the page
_LETTER, _PADDING, _LINE, _NARROWEST, _WIDEST = 7.4, 30, 18, 70, 230
_GRAPHVIZ = threading.Lock()  # the library keeps global state


@dataclass
class Box:
    """Lines of text, in a frame whose look goes by `kind`. `subject` tells the page what it stands for."""

    kind: str
    lines: list[str]
    subject: dict[str, Any] = field(default_factory=dict)
    x: float = 0  # of the top left corner
    y: float = 0
    width: float = 0
    height: float = 0


@dataclass
class Arrow:
    """A line from one box to another that stands further right. `head` says which of the two it points at."""

    start: int
    end: int
    head: Literal["forward", "back", "none"] = "forward"
    kind: str = ""
    curve: str = ""  # an SVG path
    tip: str = ""  # the points of an SVG polygon


@dataclass
class Diagram:
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    note: str = ""  # what it leaves out
    width: float = 0
    height: float = 0

    def add(self, box: Box) -> int:
        """Add a box, sized for its text, and return its number."""
        box.width = round(min(_WIDEST, max(_NARROWEST, _PADDING + _LETTER * max(map(len, box.lines)))))
        box.height = 10 + _LINE * len(box.lines)
        self.boxes.append(box)
        return len(self.boxes) - 1


def laid_out(diagram: Diagram) -> Diagram:
    """Fill in the places of a diagram's boxes and arrows."""
    if not diagram.boxes:
        return diagram
    import pygraphviz

    with _GRAPHVIZ:
        graph = pygraphviz.AGraph(string=_dot(diagram))
        drawing = json.loads(graph.draw(format="json", prog="dot"))
        graph.close()
    diagram.width, diagram.height = map(float, drawing["bb"].split(",")[2:])

    def points(steps: Sequence[dict[str, Any]]) -> list[str]:
        return [f"{x:.1f},{diagram.height - y:.1f}" for step in steps for x, y in step.get("points", ())]

    for placed in drawing["objects"]:
        box, (x, y) = diagram.boxes[int(placed["name"])], map(float, placed["pos"].split(","))
        box.x, box.y = round(x - box.width / 2, 1), round(diagram.height - y - box.height / 2, 1)
    for drawn in drawing.get("edges", ()):
        arrow, (start, *bends) = diagram.arrows[int(drawn["id"])], points(drawn["_draw_"])
        arrow.curve = f"M{start}C{' '.join(bends)}"
        arrow.tip = " ".join(points(drawn.get("_hdraw_") or drawn.get("_tdraw_", ())))
    return diagram


def _dot(diagram: Diagram) -> str:
    gap = 0.42 if any("tag" in box.kind for box in diagram.boxes) else 1.5  # inches; tags space the columns out
    lines = [
        f"rankdir=LR; nodesep=0.12; ranksep={gap}",
        'node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.7]',
    ]
    lines += [
        f"{number} [width={box.width / _POINTS_PER_INCH:.4f}, height={box.height / _POINTS_PER_INCH:.4f}]"
        for number, box in enumerate(diagram.boxes)
    ]
    lines += [
        f"{each.start} -> {each.end} [id={number}, dir={each.head}]" for number, each in enumerate(diagram.arrows)
    ]
    return "digraph {\n" + "\n".join(lines) + "\n}"
