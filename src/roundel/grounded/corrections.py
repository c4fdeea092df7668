"""What goes back to the model when its answer is not shown. Each fault is one line, by which it is known again."""

from roundel import Deny, Run
from roundel.grounded.figures import Check, Figure
from roundel.grounded.turns import task, tools_called, was_told
from roundel.grounded.unsearched import says_not_found, seems_to_give_up

FAILED = "Your answer was not shown, because these figures failed the check:"
CURE = (
    "For each one: correct it from its source; or, if it is right, point at its cell or row, as in [S1:B7] or "
    "[S1:Row label]; or work it out with the calculator and cite that stamp; or leave it out. "
    "Then answer again in full. A figure that fails again in the same way is taken out."
)
CONTESTED = "Your answer was not shown, because a reviewer doubts that these figures are what you call them:"
CONTESTED_CURE = (
    "For each one: use the right figure; or name it as its source does, and point at its cell or row; or leave it "
    "out. Keep it if you are sure. Then answer again in full."
)
UNSEARCHED = (
    "Your answer was not shown, because you have not looked for it. Search first, and then answer in full. "
    "If the message needs no search, give the same answer again."
)


def for_failures(check: Check, run: Run) -> Deny | None:
    """None if the model has been told of all these faults already."""
    lines = list(dict.fromkeys(_failure(figure) for figure in check.figures if not figure.ok))
    return None if all(was_told(run, line) for line in lines) else Deny("\n".join([FAILED, *lines, CURE]))


def for_contested(check: Check, run: Run) -> Deny | None:
    """Only once in a turn, since the reviewer may be the one that is wrong."""
    lines = list(dict.fromkeys(_contest(figure) for figure in check.figures if figure.opinion == "contested"))
    return Deny("\n".join([CONTESTED, *lines, CONTESTED_CURE])) if lines and not was_told(run, CONTESTED) else None


def for_no_search(answer: str, run: Run) -> Deny | None:
    """For an answer with no search behind it. One that follows another tool's call may well be about that call."""
    gives_up = says_not_found(answer) or (not tools_called(run) and seems_to_give_up(answer, task(run)))
    return Deny(UNSEARCHED) if gives_up and not was_told(run, UNSEARCHED) else None


def _failure(figure: Figure) -> str:
    reason = figure.reason if figure.reason.startswith(figure.text) else f"{figure.text}: {figure.reason}"
    return " ".join(["-", *reason.split()])


def _contest(figure: Figure) -> str:
    label = f' has it as "{figure.label}"' if figure.label else " has the number"
    return " ".join(f"- {figure.text}: {figure.stamp}{label}.".split())
