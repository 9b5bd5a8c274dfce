"""The JSON API. The docstrings and types here become its OpenAPI description."""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from biotope.core.errors import Findings, UsageError
from biotope.explore import downloads
from biotope.explore.about import About, about
from biotope.explore.index import IndexedStore
from biotope.explore.neighbours import Direction, Neighbours, neighbours, relations
from biotope.explore.nodes import Node, find_node, nodes_by_id, nodes_of_label
from biotope.explore.paths import Step, shortest_path
from biotope.explore.problems import ProblemName, Problems, filtered, problems
from biotope.explore.resolve import Resolutions, resolve
from biotope.explore.saved_queries import SavedQuery, project_of, saved_queries, saved_query
from biotope.explore.search import Hits, search
from biotope.graph.explain import explain_edge
from biotope.graph.graph import MAX_LIMIT
from biotope.report.diagrams import Expansion, Neighbourhood
from biotope.report.layout import Diagram
from biotope.server import user_sql
from biotope.server.session import USUAL_LIMIT, Session, Sessions

BUILD_HEADER = "X-Biotope-Build"
_Answer = TypeVar("_Answer")
_CSV: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/csv": {}}}}}

api = APIRouter(prefix="/api")


class _Build:
    """One request's way to the latest build. It names that build in a header of the answer."""

    def __init__(self, request: Request, response: Response) -> None:
        self.sessions: Sessions = request.app.state.sessions
        self._headers = response.headers

    def answer(self, work: Callable[[Session], _Answer]) -> _Answer:
        answer, session = self.sessions.answer(work)
        self._headers[BUILD_HEADER] = session.token
        return answer

    def read(self, work: Callable[[IndexedStore], _Answer]) -> _Answer:
        return self.answer(lambda session: _with_store(session, work))

    def csv(self, write: Callable[[Session, Path], object]) -> Response:
        """A file that is written whole before any of it is sent, so that a failure never leaves half a download."""

        def written(session: Session) -> BinaryIO:
            path = session.scratch / f"{uuid.uuid4().hex}.csv"
            try:
                write(session, path)
                return path.open("rb")
            finally:
                path.unlink(missing_ok=True)

        def chunks() -> Iterator[bytes]:
            with file:
                yield from iter(lambda: file.read(1 << 20), b"")

        file = self.answer(written)
        return StreamingResponse(chunks(), media_type="text/csv", headers={"Content-Disposition": "attachment"})

    def table(self, write: Callable[[IndexedStore, Path], object]) -> Response:
        return self.csv(lambda session, path: _with_store(session, lambda store: write(store, path)))


def _with_store(session: Session, work: Callable[[IndexedStore], _Answer]) -> _Answer:
    with session.store() as store:
        return work(store)


Build = Annotated[_Build, Depends()]
AnyId = Annotated[str, Query(description="Any of a node's ids.")]
PageSize = Annotated[int, Query(ge=0, le=1_000)]
Offset = Annotated[int, Query(ge=0, le=10**12)]
ListSize = Annotated[int, Query(ge=1, le=MAX_LIMIT, description="Cuts each list, and changes no count.")]
Words = Annotated[str, Query(max_length=1_000, description="Keeps the rows that hold each of these words.")]


@dataclass(frozen=True)
class NameList:
    text: str  # a name or id on each line
    label: str | None = None


@dataclass(frozen=True)
class Ids:
    ids: list[str]


@dataclass(frozen=True)
class Statement:
    sql: str  # or the name of a saved query
    parameters: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Picture:
    id: str
    expansions: list[Expansion] = field(default_factory=list)


@dataclass(frozen=True)
class Route:
    source: Node
    target: Node
    steps: list[Step] | None  # null if there is no path


@dataclass(frozen=True)
class SavedQueries:
    results: list[SavedQuery]
    errors: list[str]  # of the files that cannot be read


@api.get("/graph")
def get_graph(build: Build) -> About:
    """The graph's name, its labels with their counts and columns, and any warning."""
    return build.answer(lambda session: about(session.reader.catalog, build.sessions.warnings()))


@api.get("/overview")
def get_overview(build: Build) -> dict[str, Any]:
    """What `biotope view --json` prints, and a diagram of the types."""
    return build.answer(Session.overview)


@api.get("/search")
def search_nodes(
    build: Build, q: Annotated[str, Query(max_length=1_000)], label: str | None = None, limit: PageSize = 20
) -> Hits:
    """Nodes by any id, name, synonym or value, the best first."""
    return build.read(lambda store: search(store, q, limit, label))


@api.get("/nodes")
def list_nodes(build: Build, label: str, offset: Offset = 0, limit: PageSize = 50) -> list[Node]:
    """A page of one label's nodes, by id."""
    return build.read(lambda store: nodes_of_label(store, label, offset, limit))


@api.post("/names")
def get_names(build: Build, wanted: Ids) -> list[Node]:
    """The label and name of each of these ids that a node kept."""
    return build.read(lambda store: list(nodes_by_id(store, wanted.ids).values()))


@api.get("/node")
def get_node(build: Build, id: AnyId, limit: ListSize = USUAL_LIMIT) -> dict[str, Any]:
    """A node's values and where they came from, as `biotope explain ID --json` prints them."""
    return build.answer(lambda session: session.explain(id, limit))


@api.get("/edge")
def get_edge(build: Build, source: AnyId, label: str, target: AnyId, limit: ListSize = USUAL_LIMIT) -> dict[str, Any]:
    """The edges between two nodes, as `biotope explain SOURCE LABEL TARGET --json` prints them."""
    return build.read(lambda store: explain_edge(store, source, label, target, limit))


@api.get("/neighbours")
def get_neighbours(
    build: Build,
    id: AnyId,
    relation: str | None = None,
    direction: Direction | None = None,
    q: Words = "",
    offset: Offset = 0,
    limit: PageSize = 50,
) -> Neighbours:
    """A page of a node's edges, each with its values and the node at its other end."""
    return build.read(
        lambda store: neighbours(
            store, find_node(store, id), relation=relation, direction=direction, text=q, offset=offset, limit=limit
        )
    )


@api.post("/picture")
def draw_neighbourhood(build: Build, picture: Picture) -> Diagram:
    """The boxes and arrows of a node's neighbourhood."""
    return build.read(lambda store: Neighbourhood(store, find_node(store, picture.id), picture.expansions).diagram())


@api.get("/path")
def get_path(
    build: Build, source: AnyId, target: AnyId, relation: Annotated[list[str] | None, Query()] = None
) -> Route:
    """A shortest path in either direction, along the given relations or all."""

    def route(store: IndexedStore) -> Route:
        start, end = find_node(store, source), find_node(store, target)
        return Route(start, end, shortest_path(store, start, end, relations(store.catalog, relation or [])))

    return build.read(route)


def _resolved(store: IndexedStore, names: NameList) -> Resolutions:
    return resolve(store, f"FROM {store.terms()}", names.text, names.label)


@api.post("/resolve")
def resolve_list(build: Build, names: NameList) -> Resolutions:
    """Which names or ids are a node, which are ambiguous and which unknown, as `biotope resolve --json` prints it."""
    return build.read(lambda store: _resolved(store, names))


@api.post("/resolve.csv", **_CSV)
def download_matches(build: Build, names: NameList) -> Response:
    """Each name with its matches."""
    return build.table(lambda store, path: downloads.write_matches(store, _resolved(store, names), path))


@api.post("/nodes.csv", **_CSV)
def download_nodes(build: Build, wanted: Ids) -> Response:
    """These nodes with their values."""
    return build.table(lambda store, path: downloads.write_nodes(store, wanted.ids, path))


@api.post("/neighbours.csv", **_CSV)
def download_neighbours(build: Build, wanted: Ids) -> Response:
    """The edges at these nodes, each with its values and the node at its other end."""
    return build.table(lambda store, path: downloads.write_neighbours(store, wanted.ids, path))


@api.get("/problems")
def get_problems(
    build: Build, name: ProblemName, q: Words = "", kind: str | None = None, offset: Offset = 0, limit: PageSize = 50
) -> Problems:
    """A page of the conflicts, the orphans or the refused links."""
    return build.read(lambda store: problems(store, name, q, kind, offset, limit))


@api.get("/problems.csv", **_CSV)
def download_problems(build: Build, name: ProblemName, q: Words = "", kind: str | None = None) -> Response:
    """All such rows that pass the filters."""
    return build.table(lambda store, path: downloads.write_csv(store, filtered(store, name, q, kind), path))


@api.get("/queries")
def list_queries(build: Build) -> SavedQueries:
    """The project's saved queries, as their files are now."""
    findings = Findings()
    queries = build.answer(lambda session: saved_queries(project_of(session.graph), findings))
    return SavedQueries(queries, [str(finding) for finding in findings])


def _sql_and_values(session: Session, statement: Statement) -> tuple[str, dict[str, Any]]:
    if not statement.sql.strip():
        raise UsageError("the query is empty. Try `FROM nodes`.", code="invalid_query")
    saved = saved_query(project_of(session.graph), statement.sql)
    return (saved.sql, saved.defaults | statement.parameters) if saved else (statement.sql, statement.parameters)


@api.post("/query")
def run_query(build: Build, statement: Statement) -> user_sql.Rows:
    """The first rows of one statement that only reads, or of a saved query."""
    return build.answer(lambda at: user_sql.first_rows(at.graph.build_dir, *_sql_and_values(at, statement)))


@api.post("/query.csv", **_CSV)
def download_query(build: Build, statement: Statement) -> Response:
    """All its rows."""
    return build.csv(lambda at, path: user_sql.write_rows(at.graph.build_dir, *_sql_and_values(at, statement), path))
