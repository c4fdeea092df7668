"""What people do to a month. Each act is recorded under a name."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from roundel import UsageError
from roundel.extend import counted
from roundel.reconcile.checks import Outcome
from roundel.reconcile.month import (
    Act,
    Input,
    Item,
    Match,
    Month,
    Suggestion,
    difference,
    money,
    new_act,
    require_open,
    same_person,
)
from roundel.reconcile.notices import Notice, SayWhy
from roundel.reconcile.reviewing import Review, obstacles_to_signing, review


def accept(month: Month, line: str, *, by: str, comment: str = "") -> None:
    """Accept the suggestion that has this line. Any difference in it becomes a proposed journal."""
    suggestion = _suggestion_with(month, line)
    _apply(month, new_act("accept", by, suggestion.lines, suggestion.kind, comment))


def reject(month: Month, line: str, *, by: str, comment: str = "") -> None:
    """Reject the suggestion that has this line. Its lines stay outstanding."""
    suggestion = _suggestion_with(month, line)
    _apply(month, new_act("reject", by, suggestion.lines, suggestion.kind, comment))


def match(month: Month, lines: Iterable[str], *, by: str, comment: str = "") -> None:
    """Match unmatched lines. If they do not net to zero it needs a comment, and the difference is listed."""
    ids = _line_ids(month, lines)
    if len(ids) < 2:
        raise UsageError("A match needs two lines or more, as in B12 C40.")
    if taken := [line for each in month.matches for line in each.lines if line in ids]:
        raise UsageError(f"{taken[0]} is matched already. Unmatch it first.")
    gap = difference(item for item in month.items if item.id in ids)
    if gap and not comment.strip():
        raise UsageError(Notice(f"These lines differ by {money(gap)}. To match them, say why", SayWhy.comment, "."))
    _apply(month, new_act("match", by, ids, comment=comment))


def unmatch(month: Month, line: str, *, by: str, comment: str = "") -> None:
    """Undo the match that has this line."""
    [line] = _line_ids(month, [line])
    found = next((each for each in month.matches if line in each.lines), None)
    if found is None:
        raise UsageError(f"{line} is not matched.")
    _apply(month, new_act("unmatch", by, found.lines, found.rule, comment))


def decide(month: Month, lines: Iterable[str], choice: str, *, by: str, comment: str = "") -> None:
    """Decide on flagged lines: reissue, write back or carry forward; for a bank's line, journal or carry forward."""
    ids = _line_ids(month, lines)
    choice = choice.lower().replace("-", " ").strip()
    _require_reviewer(month, by, "decide on a flagged line")
    choices = {each.item.id: each.choices for each in review(month).outstanding}
    for line in ids:
        if not choices.get(line):
            raise UsageError(f"{line} is not flagged, so there is nothing to decide.")
        if choice not in choices[line]:
            raise UsageError(f"The choices for {line} are: {', '.join(choices[line])}.")
    _apply(month, new_act("decide", by, ids, choice, comment))


def obstacles(month: Month, found: Review | None = None) -> list[str]:
    """What stands in the way of signing."""
    return list(map(str, obstacles_to_signing(month, found or review(month))))


def sign(month: Month, *, by: str, comment: str = "") -> None:
    """Sign off and lock. Within `Months.editing`, that also writes the file that next month starts from."""
    require_open(month)
    if any(same_person(by, preparer) for preparer in month.preparers):
        raise UsageError(f"{by} prepared this reconciliation, so someone else must sign it.")
    _require_reviewer(month, by, "sign")
    found = review(month)
    changed = [f"{each.file} has changed since. Reconcile it again." for each in month.inputs if _has_changed(each)]
    if problems := [*obstacles_to_signing(month, found), *changed]:
        raise UsageError(Notice.joined("\n- ", [f"{month.name} cannot be signed yet:", *problems]))
    not_made = [check.name for check in found.checks if check.outcome is Outcome.not_made]
    if not_made and not comment.strip():
        problem = f"Not checked: {'; '.join(not_made)}."
        raise UsageError(Notice(problem, " To sign without that, say why", SayWhy.comment, "."))
    month.acts.append(new_act("sign", by, comment=comment))


def reopen(month: Month, *, by: str, reason: str) -> None:
    """Unlock a signed month. Within `Months.editing`, that also withdraws its signed file."""
    if not month.signature:
        raise UsageError(f"{month.name} is not signed, so it is open already.")
    if not reason.strip():
        raise UsageError(Notice("Say why the month is reopened", SayWhy.reason, "."))
    month.acts.append(new_act("reopen", by, comment=reason))


def carry_acts(old: Month, new: Month) -> None:
    """Keep what people did when the files are read again. An act lapses while one of its lines is not there."""
    old_prints = _fingerprints(old.items)
    new_ids = {fingerprint: line for line, fingerprint in _fingerprints(new.items).items()}
    preparation = new.acts
    new.acts = []
    newly_lapsed = 0
    for act in old.acts:
        prints = act.was or tuple(old_prints[line] for line in act.lines)
        if all(fingerprint in new_ids for fingerprint in prints):
            lines = tuple(new_ids[fingerprint] for fingerprint in prints)
            _apply(new, replace(act, lines=lines, lapsed=False, was=()))
        else:
            new.acts.append(replace(act, lapsed=True, was=prints))
            if not act.lapsed:
                newly_lapsed += 1
    if newly_lapsed:
        new.notes.append(f"{counted(newly_lapsed, 'earlier act')} lapsed, because the lines have changed.")
    # The same person reading the same files again is not a new act.
    if old.inputs != new.inputs or preparation[0].by not in new.preparers:
        new.acts += preparation


def _fingerprints(items: list[Item]) -> dict[str, str]:
    """For each id, what makes that line the same in another export, where its number may differ."""
    seen = Counter[str]()
    fingerprints = {}
    for item in items:
        content = f"{item.id[0]} {item.date} {item.amount.normalize():f} {item.description!r} {item.reference!r}"
        seen[content] += 1
        fingerprints[item.id] = f"{content} {seen[content]}"
    return fingerprints


def _apply(month: Month, act: Act) -> None:
    """Record an act, and change the matches and suggestions as it says."""
    month.acts.append(act)
    if act.what in ("accept", "match"):
        _join(month, act)
    elif act.what in ("reject", "unmatch"):
        _separate(month, set(act.lines))


def _join(month: Month, act: Act) -> None:
    """Match an act's lines, in place of any match or suggestion that has one of them."""
    lines = set(act.lines)
    month.matches = [each for each in month.matches if lines.isdisjoint(each.lines)]
    month.suggestions = [each for each in month.suggestions if lines.isdisjoint(each.lines)]
    if act.choice != "tie":
        month.matches.append(Match(act.lines, act.choice or "by hand", act.by))
        return
    tie = [item for item in month.items if item.id in lines]
    pairs = _paired_oldest_first(tie)
    month.matches += [Match(pair, "tie", act.by) for pair in pairs]
    month.suggestions += _duplicates_left(tie, paired={line for pair in pairs for line in pair})


def _separate(month: Month, lines: set[str]) -> None:
    """Just these lines do not belong together, whatever a later run makes of them. Each may still match another."""
    month.matches = [each for each in month.matches if lines != set(each.lines)]
    month.suggestions = [each for each in month.suggestions if lines != set(each.lines)]


def _paired_oldest_first(tie: list[Item]) -> list[tuple[str, str]]:
    items = sorted(tie, key=lambda item: item.date)
    bank, book = ([item.id for item in items if item.side == side] for side in ("bank", "cashbook"))
    return list(zip(bank, book, strict=False))


def _duplicates_left(tie: list[Item], paired: set[str]) -> list[Suggestion]:
    """What a tie leaves over must not pass for an ordinary outstanding item if it may have been entered twice."""
    originals = {(item.side, item.text, item.reference): item.id for item in tie if item.id in paired}
    return [
        Suggestion((item.id,), "duplicate", f"It has the same amount and text as {original}.")
        for item in tie
        if item.id not in paired and (original := originals.get((item.side, item.text, item.reference)))
    ]


def _line_ids(month: Month, lines: Iterable[str]) -> tuple[str, ...]:
    """The lines that a person named, in a list or in one text, each once. The month must be open and have them."""
    require_open(month)
    if isinstance(lines, str):
        lines = lines.replace(",", " ").split()
    ids = tuple(dict.fromkeys(line.strip().upper() for line in lines))
    items = month.by_id()
    if unknown := [line for line in ids if line not in items]:
        raise UsageError(
            f"There is no line {unknown[0]}. B1 is the statement's first, C1 the cashbook's, F1 last month's."
        )
    return ids


def _suggestion_with(month: Month, line: str) -> Suggestion:
    [line] = _line_ids(month, [line])
    for suggestion in month.suggestions:
        if line in suggestion.lines:
            return suggestion
    raise UsageError(f"No open suggestion has {line}.")


def _require_reviewer(month: Month, by: str, what: str) -> None:
    if month.policy.reviewer and not same_person(by, month.policy.reviewer):
        raise UsageError(f"Only {month.policy.reviewer} can {what}, and this is {by}.")


def _has_changed(source: Input) -> bool:
    """Whether the file is there, and is not what the month was made from."""
    return os.path.isfile(source.file) and hashlib.sha256(Path(source.file).read_bytes()).hexdigest() != source.sha256
