"""There is no screen, so showing a figure attaches it to the run's result."""

from typing import Any

from _amla.attachments import show


def show_figure(manager: Any) -> None:
    show(manager.canvas.figure)


def show_all(*, block: bool | None = None) -> None:
    """Its figures are then closed, as they would be when `plt.show` returns."""
    from matplotlib import pyplot

    for number in pyplot.get_fignums():
        show(pyplot.figure(number))
    pyplot.close("all")
