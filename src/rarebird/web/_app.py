"""The app: its pages, its routes and how a mistake is answered."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from rarebird import __version__
from rarebird.errors import RarebirdError
from rarebird.files import typed_path
from rarebird.store import load_model, model_file
from rarebird.web import _training, _using
from rarebird.web._context import Context
from rarebird.web._guard import COOKIE, Guard
from rarebird.web._runs import Runs
from rarebird.workflows import Service

_ASSETS = Path(__file__).with_name("assets")


def make_app(
    model: Path | None = None,
    *,
    folder: Path = Path("rarebird-runs"),
    token: str | None = None,
    max_upload: int = 500,
) -> FastAPI:
    """The ASGI app of `serve`. Without a `token`, it answers only to a loopback Host."""
    served = None if model is None else Service(load_model(model))
    runs = Runs(typed_path(folder).resolve())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        runs.clear_uploads()
        yield
        runs.interrupt_all()

    # FastAPI's own pages for the description load their scripts from the internet.
    app = FastAPI(
        title="rarebird", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None
    )
    app.state.context = Context(runs, served, "" if model is None else model_file(model).name)
    app.add_middleware(Guard, token=token, max_upload=max_upload)
    app.add_exception_handler(RarebirdError, _mistake)
    app.add_exception_handler(RequestValidationError, _mistake)
    app.add_exception_handler(OSError, _no_room)
    app.include_router(_using.router)
    app.include_router(_training.router)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry often has it as plain text.
    app.mount("/assets", StaticFiles(directory=_ASSETS))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_ASSETS / "index.html")

    @app.get("/health", include_in_schema=False)
    @app.get("/api/health")
    async def health() -> dict[str, Any]:
        """It needs no token."""
        return {"status": "ok", "model": served is not None, "needs_token": token is not None}

    @app.post("/api/session")
    async def open_session(request: Request, response: Response) -> dict[str, Any]:
        """The server's limits. It also keeps any token in a cookie, for the pages' downloads."""
        if token is not None:
            response.set_cookie(
                COOKIE,
                token,
                httponly=True,
                samesite="strict",
                secure=request.headers.get("origin", "").startswith("https:"),
            )
        return {"max_upload": max_upload, "version": __version__}

    return app


def _mistake(_: Request, error: Exception) -> JSONResponse:
    text = str(error)
    if isinstance(error, RequestValidationError):
        text = " ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors()[:5])
    return JSONResponse({"detail": text.encode(errors="replace").decode()}, 422)


def _no_room(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse(
        {"detail": f"The server cannot use its disk: {getattr(error, 'strerror', '')}."}, 507
    )
