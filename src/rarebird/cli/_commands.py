"""The commands. Workflows are imported inside them, which keeps `--help` quick."""

import json
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from rarebird import __version__
from rarebird.cli import _flags as f
from rarebird.cli._terminal import (
    progress_display,
    show,
    show_leaders,
    show_method,
    show_table,
    show_thresholds,
)
from rarebird.errors import RarebirdWarning

app = typer.Typer(
    help="Find the rare class in skewed data, and say honestly how well it works.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"rarebird {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _merged(flags: dict[str, Any]) -> dict[str, Any]:
    """A command's own flags and its shared ones."""
    return {name: flags[name] for name in flags if name != "shared"} | flags.get("shared", {})


def _call(verb: str, flags: dict[str, Any]) -> Any:
    """Run a workflow, whose keywords are the flags' names."""
    flags = _merged(flags)
    # The command prints the findings, so their warnings would only repeat them.
    quietly = warnings.catch_warnings(action="ignore", category=RarebirdWarning)
    with progress_display() as progress, quietly:
        from rarebird import workflows

        return getattr(workflows, verb)(**flags, progress=progress)


def _show_run(run: Any, folder: Path, *, model: bool) -> None:
    files = {"Report": folder / "report.html"} | (
        {"Model": folder / "model.rarebird"} if model else {}
    )
    show(run.report.summary, run.report.findings, files)


@app.command()
@f.taking(f.COLUMNS, f.AIM, f.VALIDATION, f.SEED, f.WORK, f.READING)
def fit(
    data: f.Data,
    *,
    target: f.Target = None,
    output: f.Folder,
    fair_blind: f.FairBlind = False,
    prevalence: f.Prevalence = None,
    effort: f.Effort = "standard",
    encode: f.Encode = None,
    pretrain: f.Pretrain = None,
    unlabelled: f.Unlabelled = None,
    select: f.Select = None,
    sampler: f.Sampler = None,
    loss: f.Loss = None,
    learner: f.Learner = None,
    recipe: f.Recipe = None,
    **shared: Any,
) -> None:
    """Train a model and report how good it is."""
    _show_run(_call("fit", locals()), output, model=True)


@app.command()
@f.taking(f.WORK, f.READING)
def predict(
    model: f.Model,
    data: f.Data,
    *,
    output: f.File,
    id: f.Id = None,
    **shared: Any,
) -> None:
    """Give each new row a class and probabilities."""
    frame = _call("predict", locals())
    sizes = frame["prediction"].value_counts()
    classes = ", ".join(
        f"{n:,} {repr(label) if label != '' else 'with no label'}"
        for label, n in sizes.head(10).items()
    )
    line = f"Predicted {classes}{', and others' * (len(sizes) > 10)}."
    show([line], frame.attrs["findings"], {"Predictions": output})


@app.command()
@f.taking(f.WORK, f.READING)
def evaluate(
    model: f.Model,
    data: f.Data,
    *,
    output: f.Folder,
    groups: f.Groups = None,
    id: f.Id = None,
    sensitive: f.Sensitive = None,
    robustness: f.Robustness = False,
    prevalence: f.Prevalence = None,
    **shared: Any,
) -> None:
    """Report how good a model is on new labelled rows."""
    _show_run(_call("evaluate", locals()), output, model=False)


@app.command()
@f.taking(f.COLUMNS, f.AIM, f.VALIDATION, f.SEED, f.WORK, f.READING)
def compare(
    context: typer.Context,
    source: f.Source,
    *,
    target: f.Target = None,
    output: f.Folder,
    data: f.StudyData = None,
    encode: f.Encoders = None,
    pretrain: f.Pretrains = None,
    unlabelled: f.Unlabelled = None,
    select: f.Selectors = None,
    sampler: f.Samplers = None,
    loss: f.Losses = None,
    learner: f.Learners = None,
    recipe: f.Recipes = None,
    decisions: f.Decisions = None,
    baseline: f.Baseline = None,
    network: f.Network = None,
    title: f.Title = None,
    repeats: f.Repeats = 1,
    scheduler: f.Scheduler = None,
    **shared: Any,
) -> None:
    """Try remedies side by side, and test whether any beats the baseline."""
    flags = _merged(locals())
    # Only a flag that was typed overrules a study file.
    typed = [n for n in flags if (how := context.get_parameter_source(n)) and how.name != "DEFAULT"]
    result = _call("compare", {name: flags[name] for name in typed})
    show_leaders(result)
    files = {"Report": output / "report.html", "Table": output / "results.csv"}
    show(result.summary, result.findings, files)
    if result.results[0].levels["decisions"] == "plain":
        print("`fit` always adds the decision layer, so its figures will not be the plain ones.")
    print(f"To train the first: {result.command}")


@app.command()
@f.taking(f.COLUMNS, f.SEED, f.READING)
def resample(
    data: f.Data,
    *,
    target: f.Target = None,
    sampler: f.OneSampler,
    output: f.File,
    **shared: Any,
) -> None:
    """Write the table with its classes balanced."""
    frame = _call("resample", locals())
    show(frame.attrs["summary"], frame.attrs["findings"], {"Table": output})


@app.command()
@f.taking(f.SEED, f.WORK, f.JOINING)
def pretrain(
    images: f.Images,
    *,
    method: f.Method = "simclr",
    output: f.EncoderFolder,
    epochs: f.Epochs = None,
    encode: f.Start = None,
    target: f.PretrainTarget = None,
    groups: f.Groups = None,
    unlabelled: f.Unlabelled = None,
    **shared: Any,
) -> None:
    """Train an encoder on photos, which need no labels."""
    if result := _call("pretrain", locals()):
        files = {"Report": output / "report.html", "Encoder, for --encode": output}
        show(result.summary, result.findings, files)


@app.command()
@f.taking(f.WORK, f.READING)
def explain(
    model: f.Model,
    data: f.Data,
    *,
    output: f.Folder,
    rows: f.Rows = None,
    target: f.Label = None,
    id: f.Id = None,
    **shared: Any,
) -> None:
    """Give the reasons for single predictions."""
    result = _call("explain", locals())
    show(
        result.summary,
        result.findings,
        {"Page": output / "reasons.html", "Table": output / "reasons.csv"}
        | ({"Words": output / "words.csv"} if result.cases[0].words else {}),
    )


@app.command()
@f.taking(f.SEED, f.FILE, f.CELLS)
def audit(
    data: f.Data,
    *,
    target: f.OneTarget,
    predicted: f.Predicted,
    sensitive: f.Sensitive,
    output: f.Folder,
    score: f.Score = None,
    threshold: f.Threshold = None,
    positive: f.Positive = None,
    kind: f.Kind = None,
    groups: f.Groups = None,
    **shared: Any,
) -> None:
    """Show how any model's predictions fall on each group."""
    result = _call("audit", locals())
    show(result.summary, result.findings, {"Report": output / "report.html"})


@app.command()
@f.taking(f.FILE)
def label(
    data: f.Data,
    *,
    column: f.NameColumn,
    keywords: f.Keywords = "stem",
    output: f.File,
    overrides: f.Overrides = None,
    name: f.NewName = "label",
    **shared: Any,
) -> None:
    """Make a target from a column of names, by keywords."""
    about = _call("label", locals()).attrs
    review = {"To review": about["review_file"]} if about["review_file"] else {}
    show(about["summary"], about["findings"], {"Table": output} | review)


@app.command()
@f.taking(f.WORK, f.READING)
def threshold(
    model: f.Model,
    *,
    set: f.NewThreshold = None,
    output: f.NewModel = None,
    target: f.Label = None,
    test: f.Test = None,
    **shared: Any,
) -> None:
    """Show what each threshold would do, or save a model with another."""
    result = _call("threshold", locals())
    if set is None:
        show_thresholds(result.table, result.threshold)
    unsaved = ["Add -o NEW.rarebird to save it."] * (set is not None and output is None)
    show(result.summary + unsaved, result.findings, {"Model": output} if output else {})


@app.command()
def serve(
    model: f.Served = None,
    *,
    host: f.Host = "127.0.0.1",
    port: f.Port = 8000,
    token: f.Token = None,
    folder: f.RunsFolder = Path("rarebird-runs"),
    max_upload: f.MaxUpload = 500,
) -> None:
    """Train and use models in a browser, and answer other programs."""
    flags = dict(locals())
    from rarebird import web

    with suppress(KeyboardInterrupt):
        web.serve(**flags, announce=partial(print, flush=True))


@app.command()
def methods(name: f.MethodName = None, as_json: f.Json = False) -> None:
    """List the methods for each step of a recipe, or describe one."""
    from rarebird import catalog

    entries = catalog.ENTRIES if name is None else [catalog.entry(name.lower())]
    lines: list[dict[str, Any]] = [
        {"name": e.name, "slot": e.slot, "summary": e.summary} for e in entries
    ]
    if as_json:
        if name is not None:
            about = catalog.describe(entries[0].name)
            lines[0] |= {"text": about.text, "arguments": [a._asdict() for a in about.arguments]}
        print(json.dumps(lines, indent=1))
    elif name is None:
        show_table(lines)
    else:
        show_method(entries[0], catalog.describe(entries[0].name))


@app.command()
def demo(output: f.Folder = Path("rarebird-demo"), force: f.Force = False) -> None:
    """Fit real data that is already installed."""
    _show_run(_call("demo", locals()), output, model=True)
