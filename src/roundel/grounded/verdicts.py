"""What the check found, as it is stored with an answer."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from roundel import Result
from roundel.grounded.figures import Check, check_figures
from roundel.grounded.stamps import Source, Stamps

KIND = "check"
RECENT = 20  # sources, in which a figure with no stamp is looked for


class Verdict(msgspec.Struct, frozen=True):
    """`sources` are those that the answer cites, and those that its calculations drew on."""

    check: Check
    sources: list[Source]


def verdict(check: Check, sources: Mapping[str, Source]) -> Any:
    stamps = _stamps_in(check.text)
    cited = {}
    for stamp in stamps:
        if stamp in sources and stamp not in cited:
            source = cited[stamp] = sources[stamp]
            if source.kind == "calculation":
                stamps += _stamps_in(source.text)
    # A page's text is in the journal once already.
    brief = [msgspec.structs.replace(s, text="") if s.kind == "page" else s for s in cited.values()]
    return msgspec.to_builtins(Verdict(check, brief))


def with_missing_stamps(check: Check, stamps: Stamps, question: str) -> Check:
    """Weak models leave stamps out. One is added where the figure is a calculation's, or in the row that it names."""
    text = check.text
    sources = stamps.texts()
    uncited = [figure for figure in check.figures if not figure.ok and not figure.stamp]
    if not uncited:
        return check
    trial = check_figures(text, sources, assume=list(sources)[-RECENT:])
    traced = {figure.start: figure for figure in trial.figures if figure.ok}
    for figure in reversed(uncited):
        found = traced.get(figure.start)
        if not (found and found.stamp and ("row" in found.proved or stamps.sources[found.stamp].kind == "calculation")):
            return check
        text = f"{text[: figure.end]} [{found.stamp}]{text[figure.end :]}"
    # A stamp also covers the figures around it, so the answer is checked as it will be shown.
    cited = check_figures(text, sources, question)
    return msgspec.structs.replace(cited, stripped=check.stripped) if cited.ok else check


def _stamps_in(text: str) -> list[str]:
    return re.findall(r"\bS\d+\b", text)


def verdict_of(result: Result) -> Verdict | None:
    """The check of a run's last answer. None if it gave none, or was not checked."""
    return msgspec.convert(result.kept[KIND], Verdict) if KIND in result.kept else None
