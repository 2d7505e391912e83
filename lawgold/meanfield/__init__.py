"""A mean-field theory of the MT learner, with no fitted parameter. docs/prediction.md derives it.

It is plain NumPy, so that drawing it over a run compiles nothing.
"""

from lawgold._lazy import exports

__getattr__, __dir__ = exports(
    __name__, {"comparison": "compare prediction_for", "predicting": "predict"}
)
