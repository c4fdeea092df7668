"""PDFs: from positioned glyphs to lines, columns and tables.

A PDF records only where each character is drawn. `reader` takes a page through these steps:

1. `glyphs` gathers the characters into words. For a scan, `ocr` finds the words.
2. `reading_order` sorts the words into lines, and `chunks` cuts each line where it has gaps.
3. `regions` finds the lines of each table, and `columns` finds its columns.
4. `headers` and `rows` fill in the cells, and `layout` adds the captions and the prose between the tables.
5. `breaks` joins a table to its start on an earlier page.

Positions are in points. A distance in "heights" is a multiple of the height of the text, so it suits any font size.
"""
