"""How the figure check does on answers as a model writes them, right and wrong.

    python benchmarks/natural.py [--tuning] [--show]

The answers in natural/ are model-written and model-labelled, by models that saw the pages and never the check or a
verdict. Each names the pages that it read and the sums that it did. A wrong one has one wrong figure, of one of 13
kinds. The documents are public filings and workbooks under ROUNDEL_TEST_DATA, and some made-up ones in natural/.

The check was tuned on tuning.jsonl. To keep blind.jsonl blind, `--show` does not list its misses.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from roundel import Agent, Hook
from roundel.documents import Collection
from roundel.grounded import Grounded, verdict_of
from roundel.testing import ScriptedModel, call

HERE = Path(__file__).parent / "natural"
DATA = Path(os.environ.get("ROUNDEL_TEST_DATA", Path(__file__).parent.parent.parent / "shared" / "data"))


def documents():
    """Each file by the name that the answers give it."""
    paths = {path.name: path for folder in (DATA, HERE / "documents") for path in folder.rglob("*.*")}
    for filing in (DATA / "tieout").glob("*/report.md"):
        paths[f"{filing.parent.name}_text.md"] = filing
        paths[f"{filing.parent.name}_tables.html"] = filing.with_name("source.html")
    return paths


class Stopwatch(Hook):
    """Put before and after another hook, it times what that does with each answer."""

    def __init__(self, times):
        self.times = times

    def on_answer(self, text, run):
        self.times.append(time.process_time())


def first_check(case, collection):
    """The verdict on an answer's first draft, and the seconds that it took if it passed."""
    calls = [call("open_document", file=file, page=page) for file, page in case["open"]]
    calls += [call("calculator", expression=expression) for expression in case["calculate"]]
    times = []
    grounded = Grounded(collection)
    grounded.corrections = 0
    model = ScriptedModel([*([calls] if calls else []), case["answer"]])
    result = Agent(model, hooks=[Stopwatch(times), grounded, Stopwatch(times)]).run(case["question"])
    return result.stop == "answer", verdict_of(result).check, times[1] - times[0] if times[1:] else None


def tally(case, passed, check):
    """What an answer adds to the counts, and the figures that count against the check."""
    if case["right"]:
        missed = [figure for figure in check.figures if figure.level != "matched"]
        counts = Counter(right=1, passed=passed, figures=len(check.figures), matched=len(check.figures) - len(missed))
        return counts, [figure for figure in missed if not figure.ok]
    start = check.text.index(case["wrong_figure"])
    wrong = [one for one in check.figures if one.start < start + len(case["wrong_figure"]) and start < one.end]
    levels = {figure.level for figure in wrong}
    return Counter(
        wrong=1, stopped="failed" in levels, green=levels == {"matched"}
    ), [] if "failed" in levels else wrong


def share(counts, part, whole):
    return f"{counts[part]} of {counts[whole]} ({counts[part] / counts[whole]:.1%})" if counts[whole] else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tuning", action="store_true", help="use the answers that are for tuning")
    parser.add_argument("--show", action="store_true", help="list the misses among those")
    options = parser.parse_args()
    lines = (HERE / ("tuning.jsonl" if options.tuning else "blind.jsonl")).read_text(encoding="utf-8").splitlines()
    cases = list(map(json.loads, lines))
    paths = documents()
    kinds = defaultdict(Counter)
    seconds = []
    with tempfile.TemporaryDirectory() as home, Collection(folder=Path(home, "index")) as collection:
        names = {file for case in cases for file, _ in case["open"]}
        collection.add(*(shutil.copy(paths[name], Path(home, name)) for name in sorted(names)), embed=False)
        for case in cases:
            passed, check, taken = first_check(case, collection)
            counts, misses = tally(case, passed, check)
            kinds[not case["right"], case["kind"]].update(counts)
            seconds += [] if taken is None else [taken]
            for figure in misses if options.show and options.tuning else []:
                print(case["id"], repr(case["answer"]), figure.text, figure.level, figure.reason or figure.label)
    print("| Kind | Right answers passed | Their figures matched | Wrong figures stopped | Wrong figures matched |")
    print("|---|---|---|---|---|")
    columns = [("passed", "right"), ("matched", "figures"), ("stopped", "wrong"), ("green", "wrong")]
    for (_, kind), counts in [*sorted(kinds.items()), ((True, "All"), sum(kinds.values(), Counter()))]:
        print("|", " | ".join([kind, *(share(counts, *column) for column in columns)]), "|")
    deciles = statistics.quantiles(seconds, n=10)
    print(f"\nA check that passes: median {deciles[4] * 1000:.1f} ms, 90th percentile {deciles[8] * 1000:.1f} ms.")


if __name__ == "__main__":
    main()
