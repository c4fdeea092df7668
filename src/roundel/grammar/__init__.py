"""How finance writes numbers, dates, periods and the names of things. It needs no extra.

| To read | Use |
|---|---|
| A cell or a field that is one number | `numbers.read_number`, with the style `CELL`, `BANK` or `PRINTED` |
| The numbers in running text | `prose.find_numbers` |
| A note such as "£000" or "in Mio. €" | `units.read_unit` |
| A date | `dates.read_date` and `dates.find_dates`, with the style `CELL`, `BANK` or `BANK_COLUMN` |
| Years, quarters and months in a text | `periods.read_marks`, or `periods.period_in` for a file's name or a question |
| Words such as "fell" and "loss", which give a figure its sign | `directions.read_directions` |
| "COGS" as "cost of sales" | `synonyms.terms_in` for a question, and `synonyms.renamer` for a label |

The words themselves are listed once: in `characters`, `currencies`, `scales`, `months`, `glossary.toml` and
`directions.toml`, and for other languages than English in `languages`. A constant that is described as a pattern is the
text of a regular expression with no capturing group, to be built into others.

Nothing here guesses. Where `1.234` or `01/02/2026` can be read in two ways, the caller is given both, or says which.
"""
