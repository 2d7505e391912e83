"""`lawgold theory`"""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lawgold import analytic
from lawgold._support.noise_shapes import NOISES, checked_choices, parse_noise
from lawgold.cli.options import Json
from lawgold.theory.analytic.checks import check_number, check_positive

if TYPE_CHECKING:
    from lawgold.theory.analytic.overview import Summary

NOISE_HELP = f"{', '.join(NOISES)}, or a symmetric SciPy distribution such as 't(3)'."


def command(
    noise: Annotated[str, Option(metavar="NAME", help=NOISE_HELP)] = "gaussian",
    choices: Annotated[int, Option(metavar="M", help="The number of possible answers.")] = 2,
    within: Annotated[float, Option(help="The loss that still counts as near-optimal.")] = 0.02,
    precision: Annotated[float, Option(help="The learner's precision at the start.")] = 1.0,
    learning_rate: Annotated[float, Option(help="The learning rate of both curves.")] = 0.01,
    error_rate: Annotated[
        float | None, Option(help="The error rate to hold. Default: the optimum.")
    ] = None,
    difficulty: Annotated[
        float | None, Option(help="The stimulus strength to hold. Default: the initial optimum.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print the optimal error rate and learning curves of the theory."""
    parse_noise(noise)
    checked_choices(choices)
    check_positive("precision", precision)
    numbers = {
        "within": within,
        "learning_rate": learning_rate,
        "error_rate": error_rate,
        "difficulty": difficulty,
    }
    for name, value in numbers.items():
        if value is not None:
            check_number(name, value, choices)
    summary = analytic.summary(
        noise,
        choices=choices,
        within=within,
        precision=precision,
        learning_rate=learning_rate,
        error_rate=error_rate,
        difficulty=difficulty,
    )
    print(json.dumps(summary, indent=2) if as_json else _text(summary))


def _text(summary: "Summary") -> str:
    def row(label: str, values: Iterable[float], form: str) -> str:
        return f"{label:<32}" + "".join(f" {format(value, form):>8}" for value in values)

    def band(of: str, low: float, high: float) -> str:
        label = f"{of} within {100 * summary['within']:g} % of best"
        return f"{label:<32} error rates {low:.4f} to {high:.4f}"

    adaptive, fixed = summary["fixed_error_rate"], summary["fixed_difficulty"]
    lines = [
        "{0:<32} {noise}".format("Noise", **summary),
        "{0:<32} {choices:,}".format("Choices", **summary),
        "{0:<32} {optimal_error_rate:.6f} (accuracy {optimal_accuracy:.6f})".format(
            "Optimal error rate", **summary
        ),
        "{0:<32} {optimal_difficulty:.5g} at precision {precision:g}".format(
            "Optimal difficulty", **summary
        ),
        band("Gain", *summary["gain_band"]),
        band("Precision", *summary["precision_band"]),
        "",
        row("Error rate", summary["error_rates"], ".2f"),
        row("Relative gain", summary["relative_gain"], ".3f"),
        "",
        "Learning from precision {precision:g} at rate {learning_rate:g}".format(**summary),
        row("Trials", summary["trials"], ","),
        row(f"Precision at error rate {adaptive['error_rate']:.4g}", adaptive["precision"], ".4g"),
        row(f"Precision at difficulty {fixed['difficulty']:.4g}", fixed["precision"], ".4g"),
        row("  and its error rate", fixed["error_rate"], ".4f"),
    ]
    return "\n".join(lines)
