from .dynamics import (
    precision_at_fixed_difficulty as precision_at_fixed_difficulty,
    precision_at_fixed_error_rate as precision_at_fixed_error_rate,
)
from .overview import NOISES as NOISES
from .gain import (
    Noise as Noise,
    difficulty_for as difficulty_for,
    error_rate as error_rate,
    gain_factor as gain_factor,
    learning_gain as learning_gain,
    near_optimal_band as near_optimal_band,
    optimal_difficulty as optimal_difficulty,
    optimal_error_rate as optimal_error_rate,
    relative_gain as relative_gain,
    relative_precision as relative_precision,
)
from .overview import summary as summary
