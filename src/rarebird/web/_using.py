"""The routes that use a model: the served one, or with `?run=` a finished run's."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.datastructures import FormData, UploadFile

from rarebird import workflows
from rarebird.data.write import write_csv
from rarebird.errors import RarebirdError, listing
from rarebird.store import save_model
from rarebird.web._context import SERVED, Context, Shared
from rarebird.web._training import Reading, describe
from rarebird.web._uploads import Upload, as_uploaded
from rarebird.workflows import Service

router = APIRouter(prefix="/api", tags=["using a model"])

_FEW = 20_000  # bytes of JSON, up to which a request takes the quick lane
_MOST_FILES = 1_000


class Rows(BaseModel):
    """`GET /api/model` lists the columns."""

    rows: list[dict[str, str | bool | float | None]]


class Problem(BaseModel):
    detail: str


class Predictions(BaseModel):
    """Each row has `prediction`, `p_<class>` for each class, and any id that it was sent with."""

    rows: list[dict[str, Any]]
    findings: list[dict[str, Any]]


_FORM = {
    "files": {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": "Photos, a zip of them, or a table, under this or any other name.",
    },
    "rows": {"type": "string", "description": "The other columns of the photos, as a JSON list."},
    **Reading.model_json_schema()["properties"],
}
_INPUT: dict[str, Any] = {
    "responses": {"4XX": {"model": Problem}},
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {
                "application/json": {"schema": Rows.model_json_schema()},
                "multipart/form-data": {"schema": {"type": "object", "properties": _FORM}},
            },
        }
    },
}
#: Is given the model, its input and the reading flags.
Task = Callable[[Service, Any, dict[str, Any]], Any]


def _rows(content: bytes | str) -> Any:
    try:
        given = json.loads(content, parse_constant=lambda _: None)  # NaN, as pandas sends a blank
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The rows are not valid JSON: {error}.") from error
    rows = given.get("rows") if isinstance(given, dict) else given
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise RarebirdError('Send {"rows": [{column: value}]}: "rows" is a list of objects.')
    for n, name in (
        (n, name)
        for n, row in enumerate(rows, 1)
        for name in row
        if isinstance(row[name], list | dict)
    ):
        raise RarebirdError(
            f"In row {n}, {listing([name])} must be a number, text, true, false or null."
        )
    try:
        json.dumps(rows, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        raise RarebirdError(
            "The rows hold broken Unicode, or a number that is too large."
        ) from error
    return rows


def _from_form(service: Service, form: FormData, task: Task) -> Any:
    files = [own for _, own in form.multi_items() if isinstance(own, UploadFile)]
    texts = {name: own for name, own in form.items() if isinstance(own, str)}
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        upload = Upload.save(files, Path(folder))
        with upload.reading():
            if not (upload.table or upload.zip):
                rows, sent = _rows(texts.get("rows", "[]")), [own.filename or "" for own in files]
                return task(
                    service,
                    service.table(rows, upload.folder, [*zip(upload.photos, sent, strict=True)]),
                    {},
                )
            if upload.photos or "rows" in texts:
                raise RarebirdError("Single photos and rows cannot come with a table or a zip.")
            if upload.table and upload.zip and not texts.get("photo_id"):
                raise RarebirdError("Say which of the table's columns names the photos (photo_id).")
            return task(service, upload.data, Reading(**texts).flags(upload))


async def _answer(request: Request, context: Context, run: str, task: Task) -> JSONResponse:
    """Run `task` on what was sent, as JSON or as a form, away from the event loop."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        async with request.form(max_files=_MOST_FILES) as form:
            return await context.work(
                lambda: JSONResponse(_from_form(context.service(run), form, task))
            )

    def from_json(content: bytes) -> JSONResponse:
        service = context.service(run)
        with Upload(context.runs.root / ".nothing").reading():
            return JSONResponse(task(service, service.table(_rows(content)), {}))

    content = await request.body()
    return await context.work(
        from_json, content, quick=task is _predictions and len(content) < _FEW
    )


def _predicted(
    service: Service, data: Any, reading: dict[str, Any]
) -> tuple[pd.DataFrame, list[Any]]:
    frame = service.predict(data, **reading)
    findings = [
        {"code": own.code, "column": own.column, "message": as_uploaded(own.message)}
        for own in frame.attrs.pop("findings")
    ]
    for name in getattr(data, "photos", ()):
        frame[name] = frame[name].map(as_uploaded, na_action="ignore")
    return frame, findings


def _predictions(service: Service, data: Any, reading: dict[str, Any]) -> dict[str, Any]:
    frame, findings = _predicted(service, data, reading)
    columns = {
        name: [None if pd.isna(v) else v for v in own.tolist()] for name, own in frame.items()
    }
    rows = [
        dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)
    ]
    return {"rows": rows, "findings": findings}


@router.post("/predict", response_model=Predictions, **_INPUT)
async def predict(request: Request, context: Shared, run: str = SERVED) -> JSONResponse:
    """A class and calibrated probabilities for each row or photo, in order."""
    return await _answer(request, context, run, _predictions)


@router.post("/predict-file", **_INPUT)
async def predict_file(request: Request, context: Shared, run: str = SERVED) -> JSONResponse:
    """The same as the text of the file that `rarebird predict` writes, in `csv`."""

    def task(service: Service, data: Any, reading: dict[str, Any]) -> dict[str, Any]:
        frame, findings = _predicted(service, data, reading)
        with TemporaryDirectory() as folder:
            write_csv(frame, path := Path(folder, "predictions.csv"))
            text = path.read_bytes().decode()
        sizes = Counter(map(str, frame["prediction"].dropna())).most_common(10)
        return {"csv": text, "rows": len(frame), "classes": sizes, "findings": findings}

    return await _answer(request, context, run, task)


@router.post("/explain", **_INPUT)
async def explain(
    request: Request, context: Shared, run: str = SERVED, target: str | None = None
) -> JSONResponse:
    """The reasons for the first row's prediction. `target` is one of a model's several labels."""

    def task(service: Service, data: Any, reading: dict[str, Any]) -> dict[str, Any]:
        (case,) = workflows.explain(service.model, data, rows=1, target=target, **reading).cases
        return {name: own for name, own in asdict(case).items() if name != "heat"} | {
            "pictures": [*case.pictures()]
        }

    return await _answer(request, context, run, task)


@router.get("/model")
def show_model(context: Shared, run: str = SERVED) -> dict[str, Any]:
    """The columns that it needs, and its labels and their classes."""
    service = context.service(run)
    request: Any = (
        {"name": context.served_name} if run == SERVED else context.run(run).read("request")
    )
    reading = Reading(**request.get("options", {})).model_dump(exclude_defaults=True)
    about = {"name": request["name"], "reading": reading}
    return about | {"fields": service.fields, "labels": service.labels}


@router.get("/thresholds")
def show_thresholds(
    context: Shared, run: str = SERVED, target: str | None = None
) -> dict[str, Any]:
    """What each threshold does per 1,000 rows, or the `problem` if the model cannot say."""
    model = context.service(run).model
    try:
        found = workflows.threshold(model, target=target)
    except RarebirdError as error:
        return {"problem": str(error)}
    return {
        "threshold": found.threshold,
        "note": found.summary[-1],
        "table": found.table.to_dict("records"),
    }


class NewThreshold(BaseModel):
    threshold: float
    target: str | None = None


@router.post("/thresholds", status_code=201)
def save_threshold(new: NewThreshold, context: Shared, run: str = SERVED) -> dict[str, Any]:
    """Save the model with another threshold, as a new run. The model itself stays as it is."""
    flags = {"set": new.threshold, "target": new.target, "output": "new.rarebird"}
    changed = workflows.threshold(context.service(run).model, set=new.threshold, target=new.target)
    command = workflows.command_line(
        "threshold", context.served_name if run == SERVED else "model.rarebird", flags
    )
    saved = context.runs.create(
        None, verb="threshold", name=show_model(context, run)["name"], command=command
    )
    save_model(changed.model_, saved.results / "model.rarebird")
    saved.write("outcome", state="finished", summary=changed.summary)
    return describe(context, saved)
