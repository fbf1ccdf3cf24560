from rarebird.data.options import ReadOptions
from rarebird.data.readers import read_table
from rarebird.files import StrPath
from rarebird.parallel import Progress, silent
from rarebird.workflows._verbs import Run, fit


def demo(output: StrPath, *, force: bool = False, progress: Progress = silent) -> Run:
    """Fit the Wisconsin breast cancer data that scikit-learn ships, with malignancy made rare."""
    from sklearn.datasets import load_breast_cancer

    source = load_breast_cancer(as_frame=True)
    frame = source.data.assign(diagnosis=source.target_names[source.target])
    malignant = frame["diagnosis"] == "malignant"
    table = read_table(frame[~malignant | (malignant.cumsum() % 5 == 0)], ReadOptions())
    table.name = "the Wisconsin breast cancer data"
    return fit(table, target="diagnosis", output=output, force=force, progress=progress)
