"""Redraws the gallery from the commands on its page: `python docs/gallery.py [RECIPE ...]`."""

import re
import sys
from pathlib import Path

from PIL import Image

import lawgold as lg
from lawgold.experiment.reading import parse_settings

FOLDER = Path(__file__).with_suffix("")
TEXT = FOLDER.with_suffix(".md").read_text(encoding="utf-8")
SCALE, COLOURS = 0.65, 128  # each image is then under 100 kB


def commands() -> dict[str, list[str]]:
    """Each recipe's settings."""
    found = re.findall(r"^`lawgold reproduce ([\w-]+)(.*?)`", TEXT, re.MULTILINE)
    return {name: settings.split()[1::2] for name, settings in found}


def shrink(path: Path) -> None:
    image = Image.open(path).convert("RGB")
    image = image.resize([round(SCALE * side) for side in image.size], Image.Resampling.LANCZOS)
    image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


def redraw(recipe: str) -> None:
    report = lg.reproduce(recipe, parse_settings(commands()[recipe]))
    for name, figure in report.figures.items():
        shrink(lg.plot.save(figure, FOLDER / f"{recipe}.{name}.png"))


if __name__ == "__main__":
    for recipe in sys.argv[1:] or commands():
        redraw(recipe)
