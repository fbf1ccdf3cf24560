"""The routes from an upload to a finished run."""

import shutil
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, UploadFile
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field

from rarebird import workflows
from rarebird.errors import RarebirdError
from rarebird.web._context import Context, Shared
from rarebird.web._runs import Run, read_json
from rarebird.web._uploads import Upload

router = APIRouter(prefix="/api", tags=["training"])

_FILES = (
    "report.html",
    "model.rarebird",
    "predictions.csv",
    "results.csv",
    "results.tex",
    "report.json",
)
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)


class Reading(BaseModel):
    """The flags for reading a file. None of them, or of a subclass's, can name a path."""

    photo_id: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    missing: str | None = None
    decimal: str | None = None
    dates: str | None = None

    def flags(self, upload: Upload) -> dict[str, Any]:
        given = self.model_dump(exclude_defaults=True, exclude={"photo_id"})
        return given | upload.joining(self.photo_id)


class Columns(Reading):
    model_config = ConfigDict(extra="forbid")

    target: list[str] = []
    groups: str | None = None
    sensitive: list[str] = []
    drop: list[str] = []
    keep: list[str] = []
    kind: dict[str, Literal["number", "category", "date", "text"]] = {}


class Settings(Columns):
    optimize: Annotated[
        str,
        Field(
            pattern=r"^(balanced-accuracy|accuracy|f1|mcc|(recall@precision|specificity@recall)=[0-9.]+)$"
        ),
    ] = "balanced-accuracy"
    positive: str | None = None
    fair: str | None = None
    effort: Literal["quick", "standard", "thorough"] = "standard"
    holdout: float | None = None


class Start(BaseModel):
    upload: str
    verb: Literal["fit", "compare"] = "fit"
    settings: Settings = Settings()
    #: The page's own record of the choices, by which it shows them again.
    page: dict[str, Any] | None = None


def _upload(context: Context, name: str) -> Upload:
    if (folder := context.runs.upload(name)) is None:
        raise HTTPException(404, "That upload is no longer here. Choose the file again.")
    return Upload(folder)


def _trained(context: Context, name: str) -> Run:
    if not (run := context.run(name)).data.is_dir():
        raise HTTPException(409, "That run has no data to train on.")
    return run


@router.post("/uploads")
def upload_data(files: list[UploadFile], context: Shared) -> dict[str, str]:
    """A table, a zip of photos, or one of each. It is kept for a day."""
    folder = context.runs.new_upload()
    try:
        return {"upload": folder.name, "name": Upload.save(files, folder).data.name}
    except BaseException:
        shutil.rmtree(folder)
        raise


@router.post("/uploads/{name}/overview")
async def look_at_upload(name: str, columns: Columns, context: Shared) -> dict[str, Any]:
    """Its columns, classes and findings, or the `problem` with these choices."""
    upload = _upload(context, name)

    def look() -> dict[str, Any]:
        about = {
            "name": upload.data.name,
            "is_table": bool(upload.table),
            "has_zip": bool(upload.zip),
        }
        try:
            with upload.reading():
                return about | {
                    "overview": workflows.overview(upload.data, **columns.flags(upload))
                }
        except RarebirdError as error:
            return about | {"problem": str(error)}

    return await context.work(look)


def _begin(
    context: Context, upload: Upload, verb: str, flags: dict[str, Any], page: Any
) -> dict[str, Any]:
    flags = flags | ({"photos": upload.zip.name} if "photos" in flags and upload.zip else {})
    command = workflows.command_line(verb, upload.data.name, flags | {"output": "results"})
    run = context.runs.create(
        upload.folder, verb=verb, name=upload.data.name, options=flags, command=command, page=page
    )
    context.runs.start(run)
    return describe(context, run)


@router.post("/runs", status_code=201)
def start_run(start: Start, context: Shared) -> dict[str, Any]:
    upload = _upload(context, start.upload)
    flags = start.settings.flags(upload)
    if start.verb == "compare":
        flags.pop("effort", None)
    return _begin(context, upload, start.verb, flags, start.page)


def describe(context: Context, run: Run) -> dict[str, Any]:
    state = context.runs.state(run)
    files = [name for name in _FILES if state == "finished" and (run.results / name).is_file()]
    about = {
        "id": run.folder.name,
        "state": state,
        "files": files,
        "progress": run.read("progress"),
    }
    return run.read("request") | run.read("outcome") | about


@router.get("/runs")
def list_runs(context: Shared) -> list[dict[str, Any]]:
    return [describe(context, run) for run in context.runs.every()]


@router.get("/runs/{name}")
def show_run(name: str, context: Shared) -> dict[str, Any]:
    return describe(context, context.run(name))


@router.post("/runs/{name}/cancel")
def cancel_run(name: str, context: Shared) -> dict[str, Any]:
    context.runs.cancel(context.run(name))
    return show_run(name, context)


@router.post("/runs/{name}/restart")
def restart_run(name: str, context: Shared) -> dict[str, Any]:
    """A comparison goes on from the fits that it finished."""
    context.runs.start(_trained(context, name))
    return show_run(name, context)


@router.post("/runs/{name}/best", status_code=201)
def fit_best_recipe(name: str, context: Shared) -> dict[str, Any]:
    """Start a fit of the recipe that a comparison ranked first."""
    run = context.run(name)
    if not (results := read_json(run.results / "report.json").get("results")):
        raise HTTPException(409, "That run is no finished comparison.")
    flags = run.read("request")["options"] | {"recipe": results[0]["recipe"]}
    return _begin(context, Upload(run.data), "fit", flags, run.read("request")["page"])


@router.post("/runs/{name}/upload")
def reuse_data(name: str, context: Shared) -> dict[str, str]:
    """The run's data as a new upload."""
    data = _trained(context, name).data
    shutil.copytree(data, folder := context.runs.new_upload(), dirs_exist_ok=True)
    folder.touch()  # Its day begins now.
    return {"upload": folder.name}


@router.delete("/runs/{name}")
def delete_run(name: str, context: Shared) -> dict[str, str]:
    """With its copy of the data and all its results."""
    context.runs.delete(context.run(name))
    return {"deleted": name}


@router.get("/runs/{name}/files/{file}")
def run_file(name: str, file: str, context: Shared) -> FileResponse:
    run = context.run(name)
    if file not in describe(context, run)["files"]:
        raise HTTPException(404, "That run has no such file.")
    if file == "report.html":
        return FileResponse(run.results / file, headers={"Content-Security-Policy": _REPORT_POLICY})
    return FileResponse(run.results / file, filename=file)
