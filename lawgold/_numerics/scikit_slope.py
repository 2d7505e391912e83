"""The logistic regression of `slope.py`, by scikit-learn."""

import numpy as np
from sklearn.linear_model import LogisticRegression


def slope_of(level: np.ndarray, correct: np.ndarray, total: np.ndarray) -> float:
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    # scikit-learn 1.10 renamed the penalty's strength.
    model.set_params(**({"alpha": 0.0} if "alpha" in model.get_params() else {"C": np.inf}))
    outcome = np.repeat([1, 0], level.size)
    count = np.concatenate([correct, total - correct])
    seen = count > 0  # older releases take many empty rows for a bad Hessian
    model.fit(np.tile(level, 2)[seen, None], outcome[seen], count[seen])
    return float(model.coef_[0, 0])
