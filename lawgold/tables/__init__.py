"""The one reader of users' tables: text, xlsx, MATLAB's .mat, a DataFrame or a dict of arrays.

A heading only suggests a role, and the values must confirm it. Where two readings remain, the
reader refuses, names both, and gives the one of `TableOptions` that settles it.

`read_trials` gives an observer's trials, and `read_table` the columns of any other table.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
