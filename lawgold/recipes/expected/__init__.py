"""Numbers from other programs, for the simulations to reproduce. Each file names its source."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def expected(name: str) -> "pd.DataFrame":
    import pandas as pd

    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"), comment="#")
