"""How many true claims the figure check passes, and how many falsified ones it catches.

    python benchmarks/claims.py [--tuning] [--show KIND]

Claims are generated from TAT-QA's dev split (Zhu et al., 2021) and from statement pages of FinanceBench's filings,
under ROUNDEL_TEST_DATA. Even contexts, the first half of the filings and two thirds of the wordings are for tuning;
the report is on the rest. The baseline passes a claim if each of its numbers, years apart, is in the source.

Claims about cells leave out: tables without one column for each year, rows whose label is missing, is repeated or has
a digit, zeros, wrong figures within 7% of the right one, and scale faults where no scale is stated. They name a row
by its label or a common synonym, never by a free paraphrase. TAT-QA's questions supply other people's wording.
"""

import argparse
import json
import os
import re
import statistics
import time
from collections import defaultdict
from pathlib import Path
from random import Random

from claim_cells import amount, statement_cells, tatqa_cells, tatqa_source
from claim_wordings import HELD_OUT, TUNING, claim

from roundel import ToolError
from roundel.grounded.figures import check_figures, work_out

DATA = Path(os.environ.get("ROUNDEL_TEST_DATA", Path(__file__).parent.parent.parent / "shared" / "data"))
FAULTS = ("digit", "sign", "scale", "period", "row")
STATEMENT = re.compile(r"(?i)consolidated (?:statements? of (?:income|operations|earnings|cash flows)|balance sheets?)")


def baseline(answer, source):
    """Whether each of the answer's numbers, but for years and list numbers, is somewhere in the source."""

    def numbers(text):
        return {float(one.replace(",", "")) for one in re.findall(r"(?<![A-Za-z\d])\d[\d,]*(?:\.\d+)?", text)}

    return numbers(re.sub(r"\b20[012]\d\b|(?m:^\d\. )", "", answer)) <= numbers(source)


class Tally:
    """Whether the check and the baseline were right about each claim. `show` is a pattern for misses to print."""

    def __init__(self, show):
        self.show = show
        self.rows = defaultdict(list)
        self.seconds = []

    def add(self, group, kind, answer, sources):
        start = time.perf_counter()
        check = check_figures(answer, sources)
        self.seconds.append(time.perf_counter() - start)
        true = not kind.startswith("wrong")
        right = (check.ok and bool(check.figures)) == true
        self.rows[group, kind].append((right, baseline(answer, sources["S1"]) == true))
        if not right and self.show and re.search(self.show, f"{group} {kind}"):
            notes = [one.reason or f"{one.found}|{one.row}|{one.column}" for one in check.figures if one.ok != true]
            print(f"{kind}: {answer[:330]!r}\n     {' // '.join(notes)[:330]}")

    def table(self):
        print("| Source | Claims | Number | Check is right | Baseline is right |\n|---|---|---:|---:|---:|")
        for (group, kind), results in sorted(self.rows.items()):
            ours, plain = (f"{statistics.mean(column):.1%}" for column in zip(*results, strict=True))
            print(f"| {group} | {kind} | {len(results):,} | {ours} | {plain} |")


def about_cells(tally, group, source, cells, wordings, random, each):
    for cell in random.sample(cells, min(each, len(cells))):
        for kind, chosen in wordings.items():
            tally.add(group, kind, claim(cell, cells, chosen, random), {"S1": source})
        for fault in FAULTS:
            if answer := claim(cell, cells, random.choice(list(wordings.values())), random, fault):
                tally.add(group, f"wrong {fault}", answer, {"S1": source})


def statement(question, figure):
    """A question and its answer as one sentence, where the question allows."""
    asked = re.fullmatch(r"(?i)(?:what|how much) (is|was|were|are) (.*?)\s*\??", question.strip())
    return f"{asked[2][0].upper()}{asked[2][1:]} {asked[1]} {figure}" if asked else f"{question} It is {figure}"


def about_questions(tally, context, source):
    for question in context["questions"]:
        answer = question["answer"]
        scale = question["scale"]
        unit = {"percent": "%", "": ""}.get(scale, f" {scale}")
        if question["answer_type"] == "span" and amount(answer[0]) and not re.fullmatch(r"(19|20)\d\d", answer[0]):
            figure = answer[0] if "%" in answer[0] else answer[0] + unit
            tally.add(
                "TAT-QA", "true, from its questions", statement(question["question"], figure) + " [S1].", {"S1": source}
            )
        elif question["answer_type"] == "arithmetic":
            derived(tally, question, unit, source)


def derived(tally, question, unit, source):
    expression = re.sub(r"[$£€,]|\s*(?:million|thousand|billion)", "", question["derivation"])
    expression = expression.replace("[", "(").replace("]", ")").replace("%", "" if unit == "%" else "/100")
    expression = re.sub(r"([\d.]+)/100", r"(\1/100)", expression)
    try:
        sources = {"S1": source, "S2": work_out(expression, {"S1": source}, question["question"])}
    except ToolError as error:
        tally.rows["TAT-QA", "true, calculated"].append((False, False))
        if tally.show and re.search(tally.show, "calculated"):
            print(f"refused: {expression}: {error}"[:200])
        return
    answer = statement(question["question"], f"{question['answer']}{unit}") + " [S2]."
    tally.add("TAT-QA", "true, calculated", answer, sources)


def about_prose(tally, context, source):
    for paragraph in context["paragraphs"]:
        for sentence in re.split(r"(?<=[a-z]{2}\.) (?=[A-Z])|\n\n", paragraph["text"]):
            if re.search(r"[$£€]\d|\d%", sentence):
                tally.add("TAT-QA", "true, quoted from its prose", f"{sentence} [S1]", {"S1": source})


def statement_pages(paths):
    """Up to three statements from each filing: the bare text, the text as Roundel reads it, and the cells."""
    import pypdfium2

    from roundel.documents.readers import read_page

    for path in paths:
        pdf = pypdfium2.PdfDocument(path)
        found = 0
        for at in range(len(pdf) // 5, min(len(pdf), 140)):
            text = pdf[at].get_textpage().get_text_range()
            cells = statement_cells(text) if STATEMENT.search(text[:300]) else []
            if len(cells) > 15:
                yield text, read_page(path, at + 1).text, cells
                found += 1
                if found == 3:
                    break


def speed(sources):
    """An answer that cites three of 48 sources, none of which the check has read before."""
    seconds = []
    for at in range(0, len(sources) - 2, 3):
        fresh = {f"S{n + 1}": f"{sources[(at + n) % len(sources)][0]}\n{' ' * at}" for n in range(48)}
        claims = (claim(cells[0], cells, TUNING, Random(at)) for _, cells in sources[at : at + 3])
        answer = "\n\n".join(text.replace("S1", f"S{n + 1}") for n, text in enumerate(claims))
        start = time.perf_counter()
        check_figures(answer, fresh)
        seconds.append(time.perf_counter() - start)
    return seconds


def times(seconds):
    ranked = sorted(one * 1000 for one in seconds)
    return f"median {statistics.median(ranked):.1f} ms, 99th percentile {ranked[len(ranked) * 99 // 100]:.1f} ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tuning", action="store_true", help="use the half that is for tuning")
    parser.add_argument("--show", help="print the misses of the kinds that match this pattern")
    parser.add_argument("--no-pdf", action="store_true")
    options = parser.parse_args()
    tally = Tally(options.show)
    random = Random(1)
    pages = []
    wordings = {"true": TUNING} | ({} if options.tuning else {"true, held-out wordings": HELD_OUT})
    contexts = json.loads((DATA / "tatqa" / "tatqa_dataset_dev.json").read_text())
    contexts = contexts[::2] if options.tuning else contexts[1::2]
    for context in contexts:
        source = tatqa_source(context)
        cells = tatqa_cells(context)
        about_cells(tally, "TAT-QA", source, cells, wordings, random, 14)
        about_questions(tally, context, source)
        about_prose(tally, context, source)
        if cells:
            pages.append((source, cells))
    print(f"{len(pages)} of {len(contexts)} contexts have cells to make claims about.")
    if not options.no_pdf:
        paths = sorted((DATA / "financebench" / "pdfs").glob("*10K.pdf"))
        half = len(paths) // 2
        pages = []
        for bare, read, cells in statement_pages(paths[:half] if options.tuning else paths[half:]):
            about_cells(tally, "PDF reader", read, cells, wordings, random, 14)
            about_cells(tally, "PDF bare text", bare, cells, wordings, random, 7)
            pages.append((read, cells))
        print(f"{len(pages)} statement pages.")
    print()
    tally.table()
    print(f"\nA check: {times(tally.seconds)}. Citing three unread pages among 48: {times(speed(pages))}.")


if __name__ == "__main__":
    main()
