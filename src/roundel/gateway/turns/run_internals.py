"""All that the gateway needs of a run beyond what `Run` shows a hook. No other module of it knows `ActiveRun`."""

import time

from roundel import Attachment, Message, Pending, Run, User
from roundel.extend import clean, entries
from roundel.harness.active_run import ActiveRun
from roundel.journal.doubts import Stage
from roundel.journal.entries import UNAWARE_NOTE


def add_person_message(run: Run, text: str, files: list[Attachment]) -> None:
    """Put a person's own words in a conversation that is under way. `Run.say` adds only notes."""
    ActiveRun.behind(run).record(User(clean(text), tuple(files)))


def withdraw_questions(run: Run, comment: str) -> None:
    """Refuse, in nobody's name, each of the run's own calls that waits for a person."""
    active = ActiveRun.behind(run)
    for asked in active.conversation.undecided():
        active.record(entries.Decided(asked.id, "", False, comment=comment))


def seconds_since_doubt_was_told(run: Run) -> float | None:
    """Since the run before this one ended. None unless this turn's message lets a doubtful call be repeated."""
    if not any(doubt.stage is Stage.released for doubt in ActiveRun.behind(run).conversation.doubts.by_key.values()):
        return None
    ends = (each.at for each in reversed(run.records) if isinstance(each.entry, entries.Ended) and not each.branch)
    return time.time() - next(ends, 0)


def hold_doubtful_calls(run: Run) -> None:
    """Until a later message."""
    ActiveRun.behind(run).record(entries.Noted(UNAWARE_NOTE, None))


def waiting_calls(run: Run) -> list[Pending]:
    """Those that wait for a person. A `Result` has them too, but comes after the transaction that ends the turn."""
    return ActiveRun.behind(run).journal.pending()


def kept_this_turn(run: Run, kind: str) -> object:
    """The last thing of this kind that a hook has kept in this turn, or None."""
    return ActiveRun.behind(run).conversation.kept.get(kind)


def has_notes(run: Run) -> bool:
    """Whether a hook has said anything in this turn, even before a restart."""
    return bool(ActiveRun.behind(run).conversation.notes)


def unsummarised_messages(run: Run) -> list[Message]:
    """Those that the model is still shown in full."""
    return run.messages[ActiveRun.behind(run).conversation.trim.cut :]
