"""The theory of Wilson et al. (2019): the error rate at which a learner improves fastest."""

from lawgold._lazy import exports

__getattr__, __dir__ = exports(
    __name__,
    {
        "checks": "NOISES",
        "dynamics": "precision_at_fixed_difficulty precision_at_fixed_error_rate",
        "gain": "difficulty_for error_rate gain_factor learning_gain near_optimal_band "
        "optimal_difficulty optimal_error_rate relative_gain relative_precision",
        "noise": "Noise",
        "overview": "summary",
    },
)
