"""A network's loss after each epoch, in each fold."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup
from matplotlib.figure import Figure

from rarebird.neural import Losses
from rarebird.report._drawing import COLOURS, drawing, shortened


def loss_chart(panels: Mapping[str, Sequence[Losses]]) -> Markup:
    across = min(len(panels), 3)
    rows = -(-len(panels) // across)
    height = 0.8 + 2.2 * rows

    def draw(figure: Figure) -> None:
        margins = {"left": 0.08, "right": 0.99, "bottom": 0.55 / height, "top": 1 - 0.55 / height}
        grid, lines = figure.add_gridspec(rows, across, hspace=0.35, **margins), {}
        for at, (title, folds) in enumerate(panels.items()):
            axes = figure.add_subplot(grid[at])
            axes.set_title(shortened(title, 110 // across), fontsize=9.5, pad=3)
            axes.locator_params(axis="x", integer=True)
            for own in folds:
                for (name, values), colour in zip(vars(own).items(), COLOURS, strict=False):
                    if not values:
                        continue
                    epochs = range(1, len(values) + 1)
                    (lines[name],) = axes.plot(
                        epochs, values, color=colour, linewidth=0.9, alpha=0.7
                    )
        figure.supxlabel("Epoch", fontsize=9.5)
        figure.supylabel("Loss", fontsize=9.5, x=0.005)
        figure.legend(lines.values(), lines, loc="upper center", ncols=2)

    return drawing("losses", (9, height), draw)
