"""`compare`: recipes side by side on the same splits."""

import math
from dataclasses import fields
from functools import partial
from typing import Any

from rarebird.assess.resample import Resampler
from rarebird.catalog import SLOTS
from rarebird.data.checks import check_sizes
from rarebird.data.options import as_list
from rarebird.data.write import write_csv
from rarebird.errors import RarebirdError, listing, suggest
from rarebird.files import RunFolder, StrPath, text_writer
from rarebird.findings import Finding, warn_about_training
from rarebird.neural.device import running_on
from rarebird.parallel import Progress, silent
from rarebird.report import Comparison, by_urgency, comparison_words
from rarebird.study.contest import Contest
from rarebird.study.grid import make_grid
from rarebird.study.mitigation import Mitigation
from rarebird.study.published import spelt_names
from rarebird.study.ranking import Ranking, rank
from rarebird.study.shortlist import usual_encoder
from rarebird.study.trials import Trial
from rarebird.workflows._command import fit_command
from rarebird.workflows._for_pretraining import prepare_pretraining
from rarebird.workflows._history import versions
from rarebird.workflows._options import CompareOptions
from rarebird.workflows._overlap import copies_of_training
from rarebird.workflows._scoring import resampling
from rarebird.workflows._setup import Setup, set_aside, set_up
from rarebird.workflows._study_file import is_study, read_study, spelt_out

_FILES = ("results.csv", "splits.csv", "results.tex", "report.html", "report.json")
_CACHE = ".fits"


def compare(
    source: Any,
    *,
    data: Any = None,
    output: StrPath | None = None,
    force: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
    **flags: Any,
) -> Comparison:
    """Do what `rarebird compare` does, on a table or a study file.

    `flags` are the command's, with a list for one that is repeated. They overrule a study file's
    keys, as `data` does its path. With `output`, the results go into that folder, and a run that
    was stopped goes on from the fits that it finished there.
    """
    rows, options = _settings(source, data, flags)
    inputs = [source, rows, options.test, options.unlabelled]
    folder = None if output is None else RunFolder(output, _FILES, force=force, inputs=inputs)
    progress("Reading and checking", 0, 1)
    with running_on(options.device):
        setup = set_up(rows, options, progress)
    slots = {slot: as_list(getattr(options, slot)) for slot in SLOTS}
    listed, decisions = as_list(options.recipe), as_list(options.decisions)
    grid = make_grid(setup.data, slots, listed, decisions, options.baseline, options.network)
    prepare_pretraining(setup, options, [own.recipe for own in grid.contenders])
    if as_list(options.sensitive) and setup.data.labels is not None:
        raise RarebirdError("compare audits one label at a time. Give one --target, or use fit.")
    contest, names = _contest(setup, options), spelt_names(options.names, options.network)
    cache = folder.path / _CACHE if folder else None
    with running_on(options.device):
        measured = contest.run(grid.contenders, cache, scheduler, options.jobs, progress)
    report = _report(rows, options, setup, contest, rank(contest, grid, measured))
    warn_about_training(report.findings)
    report.names, report.references = names, options.reference or []
    report.summary = comparison_words.summary(report, named_baseline=grid.named)
    report.methods = comparison_words.methods(report)
    if folder:
        progress("Writing the results", 0, 1)
        tables = (partial(write_csv, frame) for frame in (report.to_frame(), report.splits_frame()))
        texts = map(text_writer, (report.to_latex, report.to_html, report.to_json))
        folder.write(dict(zip(_FILES, [*tables, *texts], strict=True)))
    return report


def _settings(source: Any, data: Any, flags: dict[str, Any]) -> tuple[Any, CompareOptions]:
    known = [flag.name for flag in fields(CompareOptions) if flag.name != "reference"]
    for name in sorted(flags.keys() - known):
        raise RarebirdError(f"compare has no option {name!r}. {suggest(name, known)}")
    flags = {name: value for name, value in flags.items() if value is not None}
    if not is_study(source):
        if data is not None:
            raise RarebirdError("--data replaces a study file's table, but this is no study file.")
        return source, CompareOptions(**flags)
    study = read_study(source)
    own = study.pop("data", None)
    for name in flags.keys() & {*SLOTS, "recipe", "baseline"}:
        texts = [spelt_out(text, study.get("names", {})) for text in as_list(flags[name])]
        flags[name] = texts[0] if name == "baseline" else texts
    if data is None and (own is None or not own.exists()):
        state = "names no table" if own is None else f"reads {own}, which is not there"
        raise RarebirdError(f"The study {source} {state}. Give the table with --data.")
    # One way of validating replaces another, rather than clashing with it.
    if "test" in flags:
        study |= {"holdout": None, "split_by": None}
    elif flags.keys() & {"holdout", "split_by"}:
        study.pop("test", None)
    return own if data is None else data, CompareOptions(**study | flags)


def _contest(setup: Setup, options: CompareOptions) -> Contest:
    data, outside = setup.all_rows(), None if setup.new is None else setup.new.labelled
    trials = []
    for seed in range(options.seed, options.seed + options.repeats):
        kept, held, _ = set_aside(data, options, seed)
        trials.append(Trial.plan(data, kept, outside or held, options.folds, seed))
    fair = [
        [
            Mitigation(own, aim.positive, options.fair, options.tolerance, trial.seed)
            if options.fair
            else None
            for own, aim in zip(data.take(trial.rows).each(), setup.aims, strict=True)
        ]
        for trial in trials
    ]
    scored = outside or data
    return Contest(
        data, setup.aims, trials, Resampler(len(scored.y), scored.units, options.seed), fair
    )


def _report(
    source: Any, options: CompareOptions, setup: Setup, contest: Contest, ranking: Ranking
) -> Comparison:
    data, trial, name = setup.data, contest.trials[0], setup.table.name
    targets = [own.target.name for own in data.each()]
    judged = data if setup.new is None else setup.new.labelled
    about = {"folds": len(trial.folds), "repeats": options.repeats, "rows": len(trial.places)}
    subject = targets[0] if len(targets) == 1 else f"{len(targets)} labels"
    return Comparison(
        title=options.title or f"Recipes for predicting {subject} in {name}",
        data=name,
        target=targets[0] if len(targets) == 1 else targets,
        validation=setup.validation | about | resampling(judged),
        classes=list(data.target.classes) if len(targets) == 1 else [],
        positive=data.target.classes[setup.aims[0].positive] if len(targets) == 1 else None,
        aim=setup.aims[0].words
        + f" under {str(options.fair).replace('-', ' ')}" * bool(options.fair),
        metric=setup.aims[0].metric,
        metrics=ranking.results[0].metrics,
        results=ranking.results,
        test=ranking.test,
        effects=ranking.effects,
        after_picking=ranking.after_picking,
        command=fit_command(
            source, options, ranking.measured[0].contender.recipe, usual_encoder(data)
        ),
        findings=_findings(setup, ranking),
        columns=setup.schema.kinds,
        splits=[
            {"recipe": own.contender.recipe.name, "decisions": own.contender.decisions}
            | {"repeat": repeat, "split": split}
            | {metric: None if math.isnan(value) else value for metric, value in points.items()}
            for own in ranking.measured
            for repeat, splits in enumerate(own.splits, start=1)
            for split, points in enumerate(splits, start=1)
        ],
        fits={"all": contest.fits, "reused": contest.reused},
        thirds={
            name: [data.target.classes[k] for k in own] for name, own in contest.thirds.items()
        },
        seed=int(options.seed),
        data_hash=setup.digest,
        versions=dict(versions()),
    )


def _findings(setup: Setup, ranking: Ranking) -> list[Finding]:
    data, new = setup.data, setup.new
    findings = [*data.findings, *check_sizes(data, training=True)]
    if new is not None:
        more = [*new.labelled.findings, *check_sizes(new.labelled, training=False)]
        findings += new.about(
            more + copies_of_training(setup.table, data, setup.schema, new, setup.network)
        )
    elif setup.held is not None:
        findings += check_sizes(setup.labelled.take(setup.held), training=False)
    failures: dict[str, dict[str, None]] = {}
    for line in ranking.results:
        findings += [Finding("method-note", None, note) for note in line.notes]
        if line.error:
            failures.setdefault(line.error, {})[line.recipe] = None
    findings += [
        Finding("recipe-failed", None, f"{listing(recipes, 4)} failed. {reason}")
        for reason, recipes in failures.items()
    ]
    return by_urgency(dict.fromkeys(findings))
