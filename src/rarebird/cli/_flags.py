"""Each flag's type and help, written once for all the commands that take it."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def _flag(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


Data = Annotated[
    Path,
    Argument(metavar="DATA", help="A table (CSV, Excel and more), or a folder or zip of photos."),
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model.rarebird written by fit.")]
Folder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")
]
File = Annotated[Path, Option("--output", "-o", metavar="OUT.csv", help="The file to write.")]
Force = Annotated[bool, Option("--force", help="Replace earlier results in -o.")]

Target = Annotated[
    list[str] | None,
    _flag("COL", "The column to predict, a condition such as 'G3<10', or several labels as A,B,C."),
]
Use = Annotated[list[str] | None, _flag("A,B", "Learn from these columns only.")]
Drop = Annotated[list[str] | None, _flag("A,B", "Leave these columns out.")]
Keep = Annotated[list[str] | None, _flag("A,B", "Keep columns that a check would leave out.")]
Kind = Annotated[
    list[str] | None, _flag("COL=KIND", "Read a column as number, category, date or text.")
]
Groups = Annotated[
    str | None, _flag("COL", "Rows that belong together, such as one patient's, or none.")
]
Id = Annotated[list[str] | None, _flag("A,B", "Copy these columns into the predictions.")]

Sensitive = Annotated[
    list[str] | None, _flag("A,B", "Audit by these columns, which are no features unless in --use.")
]
Sequence = Annotated[
    list[str] | None, _flag("NAME=A,B,C", "One measure's columns in order of time, or none.")
]
Time = Annotated[
    str | None, _flag("COL", "The period, in a file with a row for each --id and period.")
]
Fair = Annotated[
    str | None,
    _flag("RULE", "equal-opportunity, equalized-odds, demographic-parity or equal-accuracy."),
]
Tolerance = Annotated[float, _flag("GAP", "The gap that --fair allows in training.")]
FairBlind = Annotated[bool, Option("--fair-blind", help="Need no sensitive column to predict.")]
OneTarget = Annotated[str, _flag("COL", "The true labels, or a condition such as 'G3<10'.")]
Predicted = Annotated[str, _flag("COL", "Classes, scores, or a condition such as 'score>=5'.")]
Score = Annotated[str | None, _flag("COL", "The scores behind predicted classes.")]
Threshold = Annotated[
    float | None, _flag("X", "The least score that counts as the positive class.")
]
NameColumn = Annotated[str, _flag("COL", "The names to label, such as those of degrees.")]
Keywords = Annotated[str, _flag("stem|stem-health|FILE", "Or a table of keyword and label.")]
Overrides = Annotated[list[Path] | None, _flag("FILE", "A reviewed table of name and label.")]
NewName = Annotated[str, _flag("COL", "The name of the new column.")]
Optimize = Annotated[
    str,
    _flag(
        "AIM",
        "balanced-accuracy, accuracy, f1, mcc, recall@precision=P, specificity@recall=R "
        "or cost=FILE.",
    ),
]
Positive = Annotated[str | None, _flag("CLASS", "The class to find.  [default: the rarest]")]
Prevalence = Annotated[
    float | None, _flag("SHARE", "Also give PPV and NPV where that class is this common.")
]

Effort = Annotated[str, _flag("LEVEL", "quick, standard or thorough.")]
Folds = Annotated[int, _flag("N", "Folds of cross-validation.")]
Holdout = Annotated[
    float | None, _flag("SHARE", "Score on this share of the rows, kept from training.")
]
Test = Annotated[Path | None, _flag("DATA", "Score on this table.")]
SplitBy = Annotated[
    str | None, _flag("DATE", "Score on the latest rows by this column (30%, or --holdout).")
]
Seed = Annotated[int, _flag("N", "The same seed gives the same result.")]
Jobs = Annotated[int | None, _flag("N", "Cores to use.  [default: all]")]

Device = Annotated[str, _flag("NAME", "Where networks run: auto, cpu, cuda, cuda:N or mps.")]
Encode = Annotated[
    str | None,
    _flag("NAME", "An encoder of `rarebird methods` or `pretrain`, or a Hugging Face name."),
]
Select = Annotated[
    str | None, _flag("NAME", "Keep the features that this method picks, as NAME:k=20.")
]
Sampler = Annotated[str | None, _flag("NAME", "Resample the training rows with this method.")]
Learner = Annotated[
    str | None, _flag("NAME", "Use this learner alone, as NAME or NAME:key=value,key=value.")
]

Pretrain = Annotated[str | None, _flag("NAME", "First learn an embedding with this method.")]
Unlabelled = Annotated[Path | None, _flag("DATA", "Further rows or photos to pretrain on.")]
Loss = Annotated[str | None, _flag("NAME", "Train a neural learner with this loss.")]
Pretrains = Annotated[list[str] | None, _flag("NAME", "A pretraining to try, or none. Likewise.")]
Losses = Annotated[list[str] | None, _flag("NAME", "A loss to try, or none. Likewise.")]
Network = Annotated[
    str | None, _flag("KEY=VALUE,...", "One network and budget for all, as model=resnet8,epochs=9.")
]
Images = Annotated[
    Path, Argument(metavar="IMAGES", help="A folder or zip of photos, or a table of their paths.")
]
EncoderFolder = Annotated[
    Path, Option("--output", "-o", metavar="ENCODER", help="The folder for the encoder and report.")
]
Method = Annotated[str, _flag("NAME", "A pretrain method, as NAME or NAME:key=value,key=value.")]
Epochs = Annotated[int | None, _flag("N", "Passes over the photos.  [default: 100]")]
Start = Annotated[
    str | None, _flag("NAME", "A pretrained network or encoder to go on from.  [default: none]")
]
PretrainTarget = Annotated[str | None, _flag("COL", "A table's labels, if the method needs them.")]
Recipe = Annotated[
    str | None, _flag("STEPS", "All the steps in order, as 'scut + rfe + logistic'.")
]

Source = Annotated[Path, Argument(metavar="DATA|STUDY.toml", help="A table, or a study file.")]
StudyData = Annotated[Path | None, _flag("DATA", "Run the study file on this table instead.")]
Title = Annotated[str | None, _flag("TEXT", "The report's heading.")]
Repeats = Annotated[int, _flag("N", "Repeat the folds or the holdout with this many seeds.")]
Encoders = Annotated[list[str] | None, _flag("NAME", "An encoder to try. Repeat it for a grid.")]
Selectors = Annotated[list[str] | None, _flag("NAME", "A selector to try, or none. Likewise.")]
Samplers = Annotated[list[str] | None, _flag("NAME", "A sampler to try, or none. Likewise.")]
Learners = Annotated[list[str] | None, _flag("NAME", "A learner to try. Likewise.")]
Recipes = Annotated[
    list[str] | None, _flag("STEPS", "A whole recipe to try, as 'scut + rfe + logistic'. Likewise.")
]
Decisions = Annotated[
    list[str] | None,
    _flag(
        "tuned|plain",
        "Score after the decision layer, or as papers do. Repeat it for both.  [default: tuned]",
    ),
]
Baseline = Annotated[
    str | None, _flag("STEPS", "The recipe to test against.  [default: the best with no remedy]")
]
Scheduler = Annotated[str | None, _flag("ADDRESS", "Run on the Dask cluster at this address.")]
OneSampler = Annotated[str, _flag("NAME", "The method, as NAME or NAME:key=value,key=value.")]
Label = Annotated[str | None, _flag("LABEL", "The label meant, if the model has several.")]

Sheet = Annotated[
    str | None, _flag("NAME", "A workbook's sheet, by name or number.  [default: the largest]")
]
Encoding = Annotated[
    str | None, _flag("NAME", "The text encoding, if not UTF-8, UTF-16 or Windows-1252.")
]
Missing = Annotated[
    list[str] | None, _flag("CODE", "Further codes for a missing value, such as 999.")
]
Photos = Annotated[
    Path | None, _flag("DIR", "A folder or zip of photos to join to the table's rows.")
]
PhotoId = Annotated[str | None, _flag("COL", "The column that holds those photos' names.")]
Robustness = Annotated[
    bool, Option("--robustness", help="Also score blurred, noisy and attacked photos.")
]
Decimal = Annotated[str | None, _flag("point|comma", "The decimal mark, where it is ambiguous.")]
Dates = Annotated[
    str | None, _flag("day-first|month-first", "The order in dates, where it is ambiguous.")
]

Rows = Annotated[
    str | None, _flag("3,10-20|all", "The rows to explain, counting from 1.  [default: up to 200]")
]

NewThreshold = Annotated[float | None, _flag("P", "The probability from which a row is flagged.")]
NewModel = Annotated[
    Path | None, Option("--output", "-o", metavar="NEW.rarebird", help="The model to write.")
]
Served = Annotated[Path | None, Argument(metavar="[MODEL]", help="A model to answer with.")]
Host = Annotated[str, _flag("ADDRESS", "Any but this machine's loopback needs a token.")]
Port = Annotated[int, _flag("N", "0 takes any free port.")]
Token = Annotated[
    str | None,
    Option(
        metavar="SECRET",
        envvar="RAREBIRD_TOKEN",
        help="What clients must show. One is made if needed.",
    ),
]
RunsFolder = Annotated[Path, _flag("DIR", "Where runs are kept, with their data.")]
MaxUpload = Annotated[int, _flag("MB", "The largest upload.")]
MethodName = Annotated[
    str | None, Argument(metavar="[NAME]", help="A method to describe, with its arguments.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def _group(**flags: Any) -> list[Parameter]:
    """From each flag's type, or from its type and a default other than None."""
    pairs = {name: own if isinstance(own, tuple) else (own, None) for name, own in flags.items()}
    return [
        Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in pairs.items()
    ]


COLUMNS = _group(use=Use, drop=Drop, keep=Keep, kind=Kind, groups=Groups, id=Id)
COLUMNS += _group(sensitive=Sensitive, sequence=Sequence, time=Time)
AIM = _group(optimize=(Optimize, "balanced-accuracy"), positive=Positive)
AIM += _group(fair=Fair, tolerance=(Tolerance, 0.01))
VALIDATION = _group(folds=(Folds, 5), holdout=Holdout, test=Test, split_by=SplitBy)
SEED = _group(seed=(Seed, 0))
WORK = _group(jobs=Jobs, device=(Device, "auto"))
FILE = _group(sheet=Sheet, encoding=Encoding)
CELLS = _group(missing=Missing, decimal=Decimal)
JOINING = _group(photos=Photos, photo_id=PhotoId)
READING = [*FILE, *CELLS, *_group(dates=Dates), *JOINING]
_FORCE = _group(force=(Force, False))


def taking[Command: Callable[..., None]](*groups: list[Parameter]) -> Callable[[Command], Command]:
    """Give a command --force and these groups of flags, which it gets in `**shared`."""

    def add(command: Command) -> Command:
        own = [*signature(command).parameters.values()][:-1]
        every = [*own, *_FORCE, *(flag for group in groups for flag in group)]
        vars(command)["__signature__"] = Signature(every)
        command.__annotations__ = {flag.name: flag.annotation for flag in every}
        return command

    return add
