"""The routes. Each reads a request, asks `Answers`, and shows the result."""

import io
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lexiscope.errors import InputError, LexiscopeError, ParameterError
from lexiscope.formats.tables.writing import write_stream
from lexiscope.web import recipes, uploads
from lexiscope.web.answers import MOST_ROWS, Answers, Question
from lexiscope.web.guard import Guard
from lexiscope.web.pages import PAGE_ROWS, USUAL_ROWS, Addresses, templates
from lexiscope.web.parameters import Parameter, conditions_of
from lexiscope.web.shelf import NotFound, Shelf
from lexiscope.web.views import VIEWS

_PAGE, _AT = Parameter("page", "", 1), Parameter("at", "", kind=int, most=10**15)
_SKIP, _LIMIT = Parameter("skip", "", 0, most=10**12), Parameter("limit", "", 100, most=10_000)
_STATUSES: dict[type, int] = {NotFound: 404, uploads.TooLarge: 413}
_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "svg": "image/svg+xml",
}


def _html(template: str, status: int = 200, **context: Any) -> Response:
    return HTMLResponse(templates().get_template(template).render(**context), status)


def _answers(request: Request) -> Answers:
    return request.app.state.answers


def _question(request: Request, *, as_typed: bool = False) -> Question:
    """`as_typed` is for showing a form again, with whatever is wrong in it."""
    name, given = request.path_params["corpus"], request.query_params
    _answers(request).shelf.entry(name)
    if (view := VIEWS.get(request.path_params["view"])) is None:
        raise NotFound(f"there is no view {request.path_params['view']}")
    values = {
        own.name: given.get(own.name, own.default) if as_typed else own.read(given)
        for own in view.parameters
    }
    where = tuple(dict.fromkeys(filter(None, map(str.strip, given.getlist("where")))))
    return Question(name, where, view, values, given.get("order") or None)


def home(request: Request) -> Response:
    shelf = _answers(request).shelf
    if shelf.home is None:
        return RedirectResponse(f"/c/{quote(shelf.names()[0])}/overview")
    return _html("home.html", names=shelf.names(), home=shelf.home, most=uploads.MOST_BYTES)


async def upload(request: Request) -> Response:
    return RedirectResponse(
        f"/c/{quote(await uploads.accept(request, _answers(request).shelf))}", 303
    )


def making(request: Request) -> Response:
    name = request.path_params["corpus"]
    if job := _answers(request).shelf.jobs.get(name):
        return _html("making.html", 400 if job.error else 200, name=name, job=job)
    return RedirectResponse(f"/c/{quote(name)}/overview")


def page(request: Request) -> Response:
    answers = _answers(request)
    question = _question(request, as_typed=True)
    found = dict[str, Any]()
    entry = answers.shelf.entry(question.corpus)
    try:
        question, number = _question(request), max(_PAGE.read(request.query_params), 1)
        found["subcorpus"] = answers.shelf.subcorpus(question.corpus, question.where)
        if not question.lacks:
            size = PAGE_ROWS.get(question.view.layout, USUAL_ROWS)
            answer = answers.rows(question, (number - 1) * size, size + 1)
            found |= {
                "answer": answer,
                "table": answer.table.head(size),
                "page": number,
                "size": size,
            }
            found |= {"has_next": answer.table.height > size, "at": _AT.read(request.query_params)}
            found |= {
                "command": recipes.command_line(entry, question),
                "python": recipes.python_lines(entry, question),
            }
    except LexiscopeError as error:
        found["error"] = str(error)
    return _html(
        "view.html",
        400 if "error" in found else 200,
        question=question,
        view=question.view,
        url=Addresses(question),
        corpus=entry.corpus,
        conditions=conditions_of(entry.corpus),
        **found,
    )


def download(request: Request) -> Response:
    answers, question, ending = _answers(request), _question(request), request.path_params["ending"]
    if ending not in _TYPES or (ending == "svg" and question.view.chart is None):
        raise NotFound(f"this view has no {ending}")
    if question.view.chart and ending == "svg":
        from lexiscope.plots.output import svg

        rows = USUAL_ROWS if question.view.name in ("words", "collocations") else MOST_ROWS
        table = answers.rows(question, 0, rows).table
        with answers.limited():
            chart = question.view.chart(
                answers.shelf.subcorpus(question.corpus, question.where), table, question.values
            )
        return Response(svg(chart), media_type=_TYPES[ending])
    if (table := answers.rows(question, 0, MOST_ROWS + 1).table).height > MOST_ROWS:
        raise InputError(
            f"a download has {MOST_ROWS:,} rows at most; make it narrower, or use the command"
        )
    write_stream(table, file := io.BytesIO(), ending)
    headers = {"Content-Disposition": f'attachment; filename="{question.view.name}.{ending}"'}
    return Response(file.getvalue(), headers=headers, media_type=_TYPES[ending])


def api_index(request: Request) -> Response:
    views = {
        view.name: {
            own.name: {
                "type": own.type.__name__,
                "default": own.default,
                "required": own.is_required,
            }
            for own in view.parameters
        }
        for view in VIEWS.values()
    }
    return JSONResponse({"corpora": _answers(request).shelf.names(), "views": views})


def api(request: Request) -> Response:
    question, given = _question(request), request.query_params
    for name in given.keys() - {*question.values, "where", "order", "skip", "limit"}:
        raise ParameterError(f"{question.view.name} takes no {name}; /api lists what it does")
    skip, limit = _SKIP.read(given), _LIMIT.read(given)
    answer = _answers(request).rows(question, skip, limit + 1)
    rest = JSONResponse({"more": answer.table.height > limit, "notes": answer.notes}).body
    return Response(
        b'{"rows":' + answer.table.head(limit).write_json().encode() + b"," + bytes(rest[1:]),
        media_type="application/json",
    )


def _failed(request: Request, error: Exception) -> Response:
    status, message = _STATUSES.get(type(error), 400), str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    if request.url.path.startswith("/api"):
        return JSONResponse({"error": message}, status)
    return _html("failed.html", status, error=message)


def application(shelf: Shelf, *, token: str | None = None, time_limit: float = 30) -> Starlette:
    routes = [
        Route("/", home),
        Route("/", upload, methods=["POST"]),
        Route("/c/{corpus}", making),
        Route("/c/{corpus}/{view}.{ending}", download),
        Route("/c/{corpus}/{view}", page),
        Route("/api", api_index),
        Route("/api/{corpus}/{view}", api),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    handlers: Any = dict.fromkeys((LexiscopeError, HTTPException), _failed)
    app = Starlette(
        routes=routes, middleware=[Middleware(Guard, token=token)], exception_handlers=handlers
    )
    app.state.answers = Answers(shelf, time_limit)
    return app
