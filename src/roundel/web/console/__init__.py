"""The console: the routes of each screen, and the front end in `static`.

Screens do not import each other. `runs.export`, and all that it imports, needs no extra.
"""
