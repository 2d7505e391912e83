"""The one look that all figures share."""

import io
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import wraps
from pathlib import Path
from string import ascii_lowercase
from typing import BinaryIO, Literal, ParamSpec, TypedDict, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter
from matplotlib.typing import ColorType

from lawgold._support.errors import InputError, nearest
from lawgold._support.files import atomic, check_writable, expanded
from lawgold._support.text import printable

P = ParamSpec("P")
T = TypeVar("T")

# Okabe and Ito's colour-blind-safe set.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#E69F00",
)
GREY = "#777777"
SHARED = "#6A3D9A"  # for what all conditions have in common
THEORY = "black"  # unless several series each have their own
DPI = 200
SCREEN_DPI = 120  # a notebook is read from further away than a page
WIDTH, COLUMN = 7.2, 3.5  # inches: a journal's 183 mm, and one column's 89 mm
LETTERS_AN_INCH = 16  # that fit in a title, or in the labels along an axis
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

# Sizes are those of print, so a figure needs no scaling.
STYLE = {
    "axes.linewidth": 0.6,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlepad": 5,
    "axes.titlesize": 7.5,
    "figure.constrained_layout.wspace": 0.05,  # so that a label is seen to belong to its panel
    "figure.titlesize": 8,
    "font.size": 7,
    "image.cmap": "viridis",
    "legend.edgecolor": "none",
    "legend.fontsize": 6.5,
    "legend.frameon": False,
    "legend.labelspacing": 0.3,
    "legend.title_fontsize": 6.5,
    "lines.linewidth": 1.1,
    "lines.markeredgewidth": 0.8,
    "lines.markersize": 3.2,
    "pdf.fonttype": 42,  # journals ask for text that can be edited
    "svg.fonttype": "none",
    "text.parse_math": False,  # a $ in a user's label stays a $; write symbols in Unicode
    "text.usetex": False,
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.minor.size": 1.5 for axis in "xy"},
}


class Line(TypedDict, total=False):
    """Options of `Axes.plot`."""

    color: ColorType
    label: str
    linestyle: str
    linewidth: float
    marker: str
    markerfacecolor: str
    markersize: float
    zorder: float


DASHED = Line(color=THEORY, linestyle="--", linewidth=1)
DOTTED = Line(color=GREY, linestyle=":", linewidth=1)
REFERENCE = Line(color=ORANGE, linestyle="", marker="s", markerfacecolor="none", zorder=3)


def styled(function: Callable[P, T]) -> Callable[P, T]:
    """Run a plotting function in the shared style, leaving the user's settings alone."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        with mpl.rc_context(STYLE):  # type: ignore[arg-type]
            return function(*args, **kwargs)

    return wrapper


class Sheet(Figure):
    """A figure that a notebook shows. Matplotlib's own needs pyplot for that."""

    @styled
    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = io.BytesIO()
        _write(self, image, "png")
        return image.getvalue(), {"width": round(self.get_figwidth() * SCREEN_DPI)}


def sheet(height: float, width: float = WIDTH) -> Figure:
    """An empty figure that fits a journal's page. Sizes are in inches."""
    return Sheet(figsize=(min(width, WIDTH), height), layout="constrained")


def panels(
    rows: int = 1, columns: int = 1, height: float | None = None, **options: bool
) -> tuple[Figure, list[Axes]]:
    """A figure one or two columns of a journal wide, and its panels row by row."""
    height = height or 0.3 + rows * (2.3 if columns < 3 else 2.0)
    figure = sheet(height, COLUMN if columns == 1 else WIDTH)
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)  # type: ignore


def panel(ax: Axes | None) -> tuple[Figure, Axes]:
    """The user's axes and their figure, or a new pair."""
    if ax is None:
        figure, (ax,) = panels()
        return figure, ax
    return ax.get_figure(root=True), ax  # type: ignore[return-value]


def letter_panels(axes: Iterable[Axes]) -> None:
    for letter, ax in zip(ascii_lowercase, axes, strict=False):
        formatter = ax.yaxis.get_major_formatter()
        formatter.set_locs(ax.get_yticks().tolist())
        # Seeking a title's height takes a sixth of the drawing. Only a "1e6" can be in its way.
        height = None if formatter.get_offset() else 1.0
        ax.set_title(f"{letter}   {ax.get_title('left')}", y=height)


def heading(figure: Figure, text: str) -> None:
    """A title over all panels, in lines that fit."""
    figure.suptitle(textwrap.fill(text, int(LETTERS_AN_INCH * figure.get_figwidth())))


def shared_legend(figure: Figure, columns: int | None = None) -> None:
    """One legend below all panels, with each label once. By default it is one row."""
    entries: dict[str, Artist] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    ncols = columns or len(entries)
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=ncols)


def number(value: float) -> str:
    """A number as a journal prints it.

    >>> number(20_000), number(-0.25), number(1e-7), number(2.5e-7)
    ('20,000', '−0.25', '10⁻⁷', '2.5×10⁻⁷')
    """
    digits, _, power = f"{value:,.{7 if abs(value) >= 1e5 else 6}g}".partition("e")
    if power:
        digits = f"{digits}×10{str(int(power)).translate(RAISED)}".removeprefix("1×")
    return digits.replace("-", "−")


def log_axis(ax: Axes, which: Literal["x", "y"] = "x") -> None:
    """Make an axis logarithmic, with plain numbers as labels."""
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis

    def minor(value: float, _: int) -> str:
        low, high = sorted(axis.get_view_interval())
        shown = high < 4 * low or (high < 100 * low and f"{value:e}"[0] in "25")
        return number(value) if shown else ""

    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axis.set_minor_formatter(FuncFormatter(minor))


def make_room(ax: Axes, share: float, side: Literal["top", "bottom"] = "top") -> None:
    """Extend the y axis, linear or not, so that this share of the panel is free for a legend."""
    scale = ax.yaxis.get_transform()
    bottom, top = scale.transform(np.array(ax.get_ylim()))
    room = (top - bottom) * share / (1 - share)
    ends = (bottom, top + room) if side == "top" else (bottom - room, top)
    ax.set_ylim(*scale.inverted().transform(np.array(ends)))


def shades(count: int, palette: str = "viridis") -> list[ColorType]:
    """Colours for an ordered set of curves."""
    return [mpl.colormaps[palette](place) for place in np.linspace(0, 0.85, count)]


@contextmanager
def _laid_out(figure: Figure) -> Iterator[None]:
    """Left to itself, `savefig` would draw the whole figure once more, only to lay it out."""
    engine, dpi = figure.get_layout_engine(), figure.dpi
    try:
        if isinstance(engine, ConstrainedLayoutEngine):
            figure.set_dpi(DPI)
            engine.execute(figure)
            figure.set_layout_engine(None)
        yield
    finally:
        figure.set_dpi(dpi)
        figure.set_layout_engine(engine)


def _write(figure: Figure, file: Path | BinaryIO, ending: str) -> None:
    with _laid_out(figure) if ending == "png" else nullcontext():
        figure.savefig(file, format=ending, dpi=DPI)


def distinct(count: int) -> list[ColorType]:
    """Colours for curves that have no order."""
    return list(COLOURS[:count]) if count <= len(COLOURS) else shades(count)


@styled
def save(figure: Figure, path: str | Path) -> Path:
    """Write a figure to a file, which appears whole or not at all.

    Args:
        figure: Any Matplotlib figure.
        path: Its ending gives the format, such as `.pdf` or `.svg`. With none, `.png` is added.

    Returns:
        The file's path.
    """
    path = expanded(path)
    if not path.suffix:
        path = path.with_suffix(".png")
    ending, known = path.suffix[1:].lower(), figure.canvas.get_supported_filetypes()
    if ending not in known:
        raise InputError(f"{path} does not end in a figure's format. {nearest(ending, known)}")
    check_writable(path.parent)
    with atomic(path) as partial:
        _write(figure, partial, ending)
        if ending == "svg":  # XML forbids control characters, which a label may hold
            partial.write_text(printable(partial.read_text("utf-8")), "utf-8")
    return path
