"""The page's files, and what it can ask of the desk. No request names a path."""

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
from lakewash.review.editor import ConflictError, Editor, OutdatedError, QuestionError, offered
from lakewash.review.edits import TESTS, Edit
from lakewash.review.scheduler import OvertakenError
from lakewash.review.source import CleanJob
from lakewash.review.views import View
from lakewash.rules.kinds import TYPES
from lakewash.rules.locales import NUMBERINGS

Body = TypeVar("Body")
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@dataclass(frozen=True)
class Nothing:
    pass


@dataclass(frozen=True)
class Asked:
    revision: int
    """Of the plan that the page shows."""


@dataclass(frozen=True)
class Editing(Asked):
    edit: Edit


@dataclass(frozen=True)
class Stepping(Asked):
    by: Literal[-1, 1]


@dataclass(frozen=True)
class Saving(Asked):
    overwrite: bool = False


def application(editor: Editor, job: CleanJob) -> Starlette:
    routes = [
        _call("about", Nothing, lambda _: _about(editor)),
        _call("state", Nothing, lambda _: editor.state()),
        _call("look", View, editor.look),
        _call("edit", Editing, lambda asked: editor.edit(asked.revision, asked.edit)),
        _call("step", Stepping, lambda asked: editor.step(asked.revision, asked.by)),
        _call("save", Saving, lambda asked: editor.save(asked.revision, asked.overwrite)),
        _call("notebook", Asked, lambda asked: _notebook(editor, asked.revision)),
        _call("run", Asked, lambda asked: job.start(editor.current(asked.revision).plan)),
        _call("progress", Nothing, lambda _: job.status),
    ]
    for file in (files(__package__) / "page").iterdir():
        if media := _MEDIA.get(PurePath(file.name).suffix):
            routes.append(_file(file.name.removeprefix("index.html"), file.read_bytes(), media))
    return Starlette(routes=routes, exception_handlers={LakewashError: _refusal, OvertakenError: _no_answer})


def _file(name: str, content: bytes, media: str) -> Route:
    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=media)

    return Route(f"/{name}", endpoint)


def _call(name: str, body: type[Body], answer: Callable[[Body], object]) -> Route:
    adapter = TypeAdapter(body)

    async def endpoint(request: Request) -> Response:
        try:
            asked = adapter.validate_json(await request.body())
        except ValidationError:
            return JSONResponse({"error": f"That is not a request for {name}."}, 400)
        return JSONResponse(await run_in_threadpool(answer, asked))

    return Route(f"/{name}", endpoint, methods=["POST"])


def _refusal(_: Request, error: Exception) -> Response:
    refusal = {
        "error": str(error),
        "choices": offered(error.choices) if isinstance(error, QuestionError) else [],
        "outdated": isinstance(error, OutdatedError),
        "conflict": isinstance(error, ConflictError),
    }
    return JSONResponse(refusal, 409)


def _no_answer(_: Request, error: Exception) -> Response:
    return JSONResponse(None)


def _about(editor: Editor) -> dict[str, Any]:
    return {
        "name": editor.subject.name,
        "source": editor.subject.location,
        "rows": editor.subject.tallies.count(),
        "file": str(editor.file.path),
        "target": editor.subject.target,
        "appends": editor.subject.earlier is not None,
        "purges": editor.subject.to.purge,
        "types": TYPES,
        "countries": [*NUMBERINGS],
        "tests": [*TESTS],
    }


def _notebook(editor: Editor, revision: int) -> dict[str, Any]:
    from lakewash.notebooks import generate, to_json

    plan, types, table = plan_for_notebooks(editor.subject.location, editor.current(revision).plan, Options(), None)
    notebook = to_json(generate(plan, table=table, types=types)["clean"])
    return {"notebook": notebook, "table": table, "landed": editor.subject.source.version is not None}
