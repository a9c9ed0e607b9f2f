"""The page's files, and the requests that it can make of the editor. No request names a path."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePath
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from lakewash.commands.plans import Options
from lakewash.commands.profile import plan_for_notebooks
from lakewash.errors import LakewashError
from lakewash.review.editor import ConflictError, Editor, OutdatedError, QuestionError
from lakewash.review.edits import FILTER_TESTS, Edit
from lakewash.review.quick_fixes import fixes_as_json
from lakewash.review.scheduler import OvertakenError
from lakewash.review.source import CleanJob
from lakewash.review.views import View
from lakewash.rules.kinds import TYPES
from lakewash.rules.locales import NUMBERINGS

Body = TypeVar("Body")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class EmptyRequest:
    """A request that has no arguments."""


@dataclass(frozen=True)
class PlanRequest:
    """A request about the plan. It is refused if the plan has changed since the `revision` that the page shows."""

    revision: int


@dataclass(frozen=True)
class EditRequest(PlanRequest):
    """A request to change the plan."""

    edit: Edit


@dataclass(frozen=True)
class StepRequest(PlanRequest):
    """A request to undo an edit, with -1, or to redo one, with 1."""

    by: Literal[-1, 1]


@dataclass(frozen=True)
class SaveRequest(PlanRequest):
    """A request to save the plan. With `overwrite`, even if another program has changed its file."""

    overwrite: bool = False


def create_app(editor: Editor, job: CleanJob) -> Starlette:
    """Make the web application: a POST route for each request, and a GET route for each of the page's files."""
    routes = [
        _json_route("about", EmptyRequest, lambda _: _about(editor)),
        _json_route("state", EmptyRequest, lambda _: editor.state()),
        _json_route("look", View, editor.look),
        _json_route("edit", EditRequest, lambda body: editor.edit(body.revision, body.edit)),
        _json_route("step", StepRequest, lambda body: editor.step(body.revision, body.by)),
        _json_route("save", SaveRequest, lambda body: editor.save(body.revision, body.overwrite)),
        _json_route("notebook", PlanRequest, lambda body: _notebook(editor, body.revision)),
        _json_route("run", PlanRequest, lambda body: job.start(editor.current(body.revision).plan)),
        _json_route("progress", EmptyRequest, lambda _: job.status),
    ]
    for file in (files(__package__) / "page").iterdir():
        media_type = _MEDIA_TYPES.get(PurePath(file.name).suffix)
        if media_type:
            path = "/" if file.name == "index.html" else f"/{file.name}"
            routes.append(_file_route(path, file.read_bytes(), media_type))
    return Starlette(routes=routes, exception_handlers={LakewashError: _refusal, OvertakenError: _no_answer})


def _file_route(path: str, content: bytes, media_type: str) -> Route:
    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return Route(path, endpoint)


def _json_route(name: str, body_type: type[Body], handler: Callable[[Body], object]) -> Route:
    """A route that checks its JSON body against a type, and answers with what the handler returns."""
    adapter = TypeAdapter(body_type)

    async def endpoint(request: Request) -> Response:
        try:
            body = adapter.validate_json(await request.body())
        except ValidationError:
            return JSONResponse({"error": f"That is not a request for {name}."}, 400)
        return JSONResponse(await run_in_threadpool(handler, body))

    return Route(f"/{name}", endpoint, methods=["POST"])


def _refusal(_: Request, error: Exception) -> Response:
    """The answer to a request that raised a `LakewashError`, with what the page can offer to do about it."""
    refusal = {
        "error": str(error),
        "choices": fixes_as_json(error.choices) if isinstance(error, QuestionError) else [],
        "outdated": isinstance(error, OutdatedError),
        "conflict": isinstance(error, ConflictError),
    }
    return JSONResponse(refusal, 409)


def _no_answer(_: Request, error: Exception) -> Response:
    return JSONResponse(None)


def _about(editor: Editor) -> dict[str, Any]:
    """What the page needs to know that no edit changes."""
    reviewed = editor.reviewed
    return {
        "name": reviewed.name,
        "source": reviewed.location,
        "rows": reviewed.tallies.count(),
        "file": str(editor.file.path),
        "target": reviewed.target,
        "appends": reviewed.append_context is not None,
        "purges": reviewed.destination.purge,
        "types": TYPES,
        "countries": list(NUMBERINGS),
        "tests": list(FILTER_TESTS),
    }


def _notebook(editor: Editor, revision: int) -> dict[str, Any]:
    """The text of `clean.ipynb` for the current plan, the table that it reads, and whether the source is a table."""
    from lakewash.notebooks import generate, to_json

    plan, types, table = plan_for_notebooks(editor.reviewed.location, editor.current(revision).plan, Options(), None)
    notebook = to_json(generate(plan, table=table, types=types)["clean"])
    return {"notebook": notebook, "table": table, "landed": editor.reviewed.source.version is not None}
