"""What people do to a month. Each act is recorded under a name."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from roundel.base.errors import UsageError, counted
from roundel.reconcile.checks import Outcome
from roundel.reconcile.month import Act, Input, Item, Match, Month, Suggestion, act, difference, money, same_person
from roundel.reconcile.reviewing import Review, review


def accept(month: Month, line: str, *, by: str, comment: str = "") -> None:
    """Accept the suggestion that has this line. Any difference in it becomes a proposed journal."""
    suggestion = _suggestion(month, line)
    _apply(month, act("accept", by, suggestion.lines, suggestion.kind, comment))


def reject(month: Month, line: str, *, by: str, comment: str = "") -> None:
    """Reject the suggestion that has this line. Its lines stay outstanding."""
    suggestion = _suggestion(month, line)
    _apply(month, act("reject", by, suggestion.lines, suggestion.kind, comment))


def match(month: Month, lines: Iterable[str], *, by: str, comment: str = "") -> None:
    """Match unmatched lines. If they do not net to zero it needs a comment, and the difference is listed."""
    ids = _known(month, lines)
    items = [item for item in month.items if item.id in ids]
    if len(ids) < 2:
        raise UsageError("A match needs two lines or more, as in B12 C40.")
    if taken := [line for each in month.matches for line in each.lines if line in ids]:
        raise UsageError(f"{taken[0]} is matched already. Unmatch it first.")
    if difference(items) and not comment.strip():
        raise UsageError(f"These lines differ by {money(difference(items))}. To match them, say why with --comment.")
    _apply(month, act("match", by, ids, comment=comment))


def unmatch(month: Month, line: str, *, by: str, comment: str = "") -> None:
    """Undo the match that has this line."""
    [line] = _known(month, [line])
    found = next((each for each in month.matches if line in each.lines), None)
    if found is None:
        raise UsageError(f"{line} is not matched.")
    _apply(month, act("unmatch", by, found.lines, found.rule, comment))


def decide(month: Month, lines: Iterable[str], choice: str, *, by: str, comment: str = "") -> None:
    """Decide on flagged lines: reissue, write back or carry forward; for a bank's line, journal or carry forward."""
    ids, choice = _known(month, lines), choice.lower().replace("-", " ").strip()
    _require_reviewer(month, by, "decide on a flagged line")
    choices = {each.item.id: each.choices for each in review(month).outstanding}
    for line in ids:
        if not choices.get(line):
            raise UsageError(f"{line} is not flagged, so there is nothing to decide.")
        if choice not in choices[line]:
            raise UsageError(f"The choices for {line} are: {', '.join(choices[line])}.")
    _apply(month, act("decide", by, ids, choice, comment))


def obstacles(month: Month, found: Review | None = None) -> list[str]:
    """What stands in the way of signing."""
    found = found or review(month)
    problems = [
        f"{check.name}: {check.verdict}. {check.detail}" for check in found.checks if check.outcome is Outcome.failed
    ]
    if found.totals.difference is None:
        problems.append(found.checks[-1].detail)
    for what, lines in {
        "suggestion": [suggestion.lines[0] for suggestion in month.suggestions],
        "flagged line": [each.item.id for each in found.undecided],
    }.items():
        if lines:
            problems.append(f"{counted(len(lines), what)} to decide: {', '.join(lines[:10])}{'…' * (len(lines) > 10)}.")
    return problems


def sign(month: Month, *, by: str, comment: str = "") -> None:
    """Sign off and lock. Within `Months.editing`, that also writes the file that next month starts from."""
    require_open(month)
    if any(same_person(by, preparer) for preparer in month.preparers):
        raise UsageError(f"{by} prepared this reconciliation, so someone else must sign it.")
    _require_reviewer(month, by, "sign")
    changed = [f"{each.file} has changed since. Reconcile it again." for each in month.inputs if _differs(each)]
    if problems := obstacles(month) + changed:
        raise UsageError("\n- ".join([f"{month.name} cannot be signed yet:", *problems]))
    if (
        missed := [check.name for check in review(month).checks if check.outcome is Outcome.not_made]
    ) and not comment.strip():
        raise UsageError(f"Not checked: {'; '.join(missed)}. To sign without that, say why with --comment.")
    month.acts.append(act("sign", by, comment=comment))


def reopen(month: Month, *, by: str, reason: str) -> None:
    if not month.signature:
        raise UsageError(f"{month.name} is not signed, so it is open already.")
    if not reason.strip():
        raise UsageError("Say why the month is reopened, with --reason.")
    month.acts.append(act("reopen", by, comment=reason))


def carry_acts(old: Month, new: Month) -> None:
    """Keep what people did when the files are read again. An act lapses while one of its lines is not there."""
    before, now = _places(old.items), {place: line for line, place in _places(new.items).items()}
    prepared, new.acts, lapsed = new.acts, [], 0
    for earlier in old.acts:
        places = earlier.was or tuple(before[line] for line in earlier.lines)
        if all(place in now for place in places):
            _apply(new, replace(earlier, lines=tuple(map(now.__getitem__, places)), lapsed=False, was=()), again=True)
        else:
            new.acts.append(replace(earlier, lapsed=True, was=places))
            lapsed += not earlier.lapsed
    if lapsed:
        new.notes.append(f"{counted(lapsed, 'earlier act')} lapsed, because the lines have changed.")
    is_new = old.inputs != new.inputs or prepared[0].by not in new.preparers
    new.acts += prepared * is_new


def _places(items: list[Item]) -> dict[str, str]:
    """What makes a line the same in another export, where its number may differ."""
    seen, places = Counter[str](), {}
    for item in items:
        content = f"{item.id[0]} {item.date} {item.amount.normalize():f} {item.description!r} {item.reference!r}"
        seen[content] += 1
        places[item.id] = f"{content} {seen[content]}"
    return places


def _apply(month: Month, done: Act, again: bool = False) -> None:
    if not again:
        require_open(month)
    month.acts.append(done)
    lines = set(done.lines)
    if done.what in ("accept", "match"):
        month.matches = [each for each in month.matches if lines.isdisjoint(each.lines)]
        month.suggestions = [each for each in month.suggestions if lines.isdisjoint(each.lines)]
        groups = _oldest_first(month, lines) if done.choice == "tie" else [done.lines]
        month.matches += [Match(group, done.choice or "by hand", done.by) for group in groups]
        month.suggestions += _twins(month, lines, {line for group in groups for line in group})
    elif done.what in ("reject", "unmatch"):
        # It says that these lines do not belong together, whatever a later run makes of them, and no more than that.
        month.matches = [each for each in month.matches if lines != set(each.lines)]
        month.suggestions = [each for each in month.suggestions if lines != set(each.lines)]


def _oldest_first(month: Month, lines: set[str]) -> list[tuple[str, ...]]:
    items = sorted((item for item in month.items if item.id in lines), key=lambda item: item.date)
    bank, book = ([item.id for item in items if item.side == side] for side in ("bank", "cashbook"))
    return list(zip(bank, book, strict=False))


def _twins(month: Month, lines: set[str], paired: set[str]) -> list[Suggestion]:
    """What a tie leaves over must not pass for an ordinary outstanding item if it may have been entered twice."""
    items = [item for item in month.items if item.id in lines] if lines != paired else []
    firsts = {(item.side, item.text, item.reference): item.id for item in items if item.id in paired}
    return [
        Suggestion((item.id,), "duplicate", f"It has the same amount and text as {first}.")
        for item in items
        if item.id not in paired and (first := firsts.get((item.side, item.text, item.reference)))
    ]


def _known(month: Month, lines: Iterable[str]) -> tuple[str, ...]:
    require_open(month)
    ids, items = tuple(dict.fromkeys(line.strip().upper() for line in _several(lines))), month.by_id()
    for line in ids:
        if line not in items:
            raise UsageError(
                f"There is no line {line}. B1 is the statement's first, C1 the cashbook's, F1 last month's."
            )
    return ids


def _several(lines: Iterable[str]) -> Iterable[str]:
    return lines.replace(",", " ").split() if isinstance(lines, str) else lines


def _suggestion(month: Month, line: str) -> Suggestion:
    [line] = _known(month, [line])
    for suggestion in month.suggestions:
        if line in suggestion.lines:
            return suggestion
    raise UsageError(f"No open suggestion has {line}.")


def require_open(month: Month) -> None:
    if signed := month.signature:
        raise UsageError(
            f"{month.name} was signed by {signed.by} on {signed.at:%Y-%m-%d}, and is locked. "
            f'To change it: roundel reconcile reopen {month.name} --by NAME --reason "…"'
        )


def _require_reviewer(month: Month, by: str, what: str) -> None:
    if month.policy.reviewer and not same_person(by, month.policy.reviewer):
        raise UsageError(f"Only {month.policy.reviewer} can {what}, and this is {by}.")


def _differs(source: Input) -> bool:
    return os.path.isfile(source.file) and hashlib.sha256(Path(source.file).read_bytes()).hexdigest() != source.sha256
