"""The one reader of users' tables: CSV, TSV, xlsx, a DataFrame or a dict of arrays.

Name each role that a column may play, with its usual headings; select the roles that you need;
then read each as what it is. Every refusal names the column and the row.

>>> cells = {"Coh": ["12.8%", "", "51.2%"], "Correct": ["TRUE", "TRUE", "FALSE"]}
>>> table = read_table(cells, {"level": "coherence coh", "correct": "correct .corr"})
>>> table = table.select("level", "correct")
>>> table.proportions("level"), table.booleans("correct")
(array([0.128, 0.512]), array([ True, False]))
>>> table.columns, table.skipped
({'level': 'Coh', 'correct': 'Correct'}, 1)
"""

from lawgold.tables.table import Table, read_table

__all__ = ["Table", "read_table"]
