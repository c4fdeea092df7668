"""Workbooks and CSV files: from cells to tables.

`workbooks`, `xlsx` and `delimited` read a file into the sheets of `cells`. `grid` turns a sheet into tables:
`regions` cuts it into parts with one table each, and `headers` tells a table's title and header from its body.
"""
