"""Answers with figures at each level: by the real check, and from a verdict that a test states."""

import re
from pathlib import Path

import msgspec

from roundel import Hook, Reply, User
from roundel.documents import Collection
from roundel.grounded import Check, Figure, Source
from roundel.testing import call
from support.gateways import echo

MATCHED = "Total revenue for May 2026 was £21,063k [S1]."
FOUND = "The figure was £7,412k [S1]."
FAILED = "Total revenue for April 2026 was £20,239k [S1]."
ANSWERS = {"matched": MATCHED, "found": f"{MATCHED}\n\n{FOUND}", "failed": f"{MATCHED}\n\n{FOUND}\n\n{FAILED}"}
RESULTS = '£000,May 2026,April 2026\nTotal revenue,"21,063","20,238"\nCarrier costs,"7,412","7,105"\n'


def add_results(folder, **options):
    """The collection `results`, which `analyst` answers from."""
    path = Path(folder) / "results.csv"
    path.write_text(RESULTS, "utf-8")
    collection = Collection("results", **options)
    collection.add(path, embed=False)
    return collection


def analyst(request):
    """Reads the file, and gives the answer that a question's last word names, however often it is sent back."""
    has_read = False
    for message in reversed(request.messages):
        if isinstance(message, User) and (answer := ANSWERS.get(message.text.split()[-1])):
            return answer if has_read else call("open_document", file="results.csv")
        has_read = has_read or isinstance(message, Reply)
    return echo(request)


def verdict_on(text, figures, **fields):
    """As it is stored. `figures` has the fields of each, by its text, which may stand in the answer more than once."""
    places = re.finditer("|".join(map(re.escape, sorted(figures, key=len, reverse=True))), text)
    stated = [Figure(m[0], m.start(), m.end(), **{"ok": True, "stamp": "S1", **figures[m[0]]}) for m in places]
    source = Source("page", "", "S1", "Annual report 2025.pdf", 41)
    return msgspec.to_builtins({"check": Check(True, stated, text, []), "sources": [source], **fields})


class Keeps(Hook):
    """Stores a verdict with each answer, as `Grounded` does."""

    def __init__(self, verdict):
        self.verdict = verdict

    def on_answer(self, text, run):
        page = Source("page", "Net sales were 4,832.", "S1", "Annual report 2025.pdf", 41)
        run.keep("source", msgspec.to_builtins(page))
        run.keep("check", self.verdict)


def _segment(found, row, year):
    label = f"Note 14. Segment information, Net sales by reportable segment (in millions), {row}, Fiscal {year}"
    return {"found": found, "row": row, "label": label, "doubt": "The answer has other words for the row."}


REPORT = """Net sales for 2025 were $4,832m [S1], up 6.3% [S1] on the year. Adjusted operating profit was $611m [S1], \
and the group held $1.2bn [S1] of undrawn facilities.

| Segment | 2025 | 2024 |
|---|--:|--:|
| Americas | $2,410m [S1] | $2,288m [S1] |
| Europe | $1,507m [S1] | $1,431m [S1] |
| Rest of the world | $915m [S1] | $828m [S1] |
| **Total** | $4,832m [S1] | $4,547m [S1] |

- Sales rose by $285m in all.
- Gross margin was 34.1% [S1].
- Without one-off items, profit would still be $611m [S1]."""
REPORT_FIGURES = {
    "$4,832m": {"level": "matched", "found": "4,832", "label": "Income statement, Net sales, 2025"},
    "$4,547m": {"level": "matched", "found": "4,547", "label": "Income statement, Net sales, 2024"},
    "6.3%": {"level": "matched", "found": "6.3%", "label": "Income statement, Net sales, Change"},
    "34.1%": {"level": "matched", "found": "34.1%", "label": "Highlights, Gross margin, 2025"},
    "$611m": {
        "found": "611",
        "label": "Consolidated statements of income, Operating income, Year ended December 31, 2025",
        "doubt": "The source does not say that it is adjusted.",
        "opinion": "contested",
    },
    "$1.2bn": {
        "found": "$1.2",
        "label": "As of December 31, 2025, we had $1.2 billion available for borrowing under our revolving credit "
        "facility, net of outstanding letters of credit, which expires in **June 2029** <b>unless</b> extended.",
        "doubt": "The sentence does not name undrawn facilities.",
        "opinion": "confirmed",
    },
    "$2,410m": _segment("2,410", "North and South America", 2025),
    "$2,288m": _segment("2,288", "North and South America", 2024),
    "$1,507m": _segment("1,507", "Europe, Middle East and Africa", 2025),
    "$1,431m": _segment("1,431", "Europe, Middle East and Africa", 2024),
    "$915m": _segment("915", "Asia Pacific", 2025),
    "$828m": _segment("828", "Asia Pacific", 2024),
    "$285m": {"stamp": None, "label": "$4,832m - $4,547m", "doubt": "It is worked out from the answer's figures."},
}
REPORT_VERDICT = verdict_on(REPORT, REPORT_FIGURES, opinion_by="acme:judge")
