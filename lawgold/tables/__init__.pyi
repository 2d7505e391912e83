from .options import TableOptions as TableOptions
from .table import Table as Table, read_table as read_table
from .trials import Trials as Trials, read_trials as read_trials
