"""Which records a chat window shows."""

import pytest

from roundel import Record, Reply, Stop, ToolResult, User
from roundel.journal.entries import Began, Ended, Failed, History, Queued
from roundel.web.apis.transcript import transcript_of

ANSWERED = Ended(Stop.answer)
TRANSCRIPTS = {
    "only the last reply is the answer": (
        [User("Sum?"), Reply("Let me see."), Reply("42"), ANSWERED],
        ["user: Sum?", "assistant: 42"],
    ),
    "an answer that a hook changed": ([Reply("42"), Ended(Stop.answer, text="43")], ["assistant: 43"]),
    "a stop with no text gives its reason": ([Ended(Stop.budget, "It is spent.", "")], ["assistant: It is spent."]),
    "a pause or a cancel has no answer": ([Reply("Wait."), Ended(Stop.approval), Ended(Stop.cancelled)], []),
    "a note from the harness": ([User("Be brief.", note="memory")], []),
    "a queued message is shown once, where it arrived": (
        [Queued(User("Also")), Reply("Paid."), ANSWERED, User("A note", note="memory"), User("Also"), User("Next")],
        ["user: Also", "assistant: Paid.", "user: Next"],
    ),
    "a caller's history": (
        [History((User("Rules", note="caller"), User("Hi"), Reply(""), ToolResult("1", "add", "3"), Reply("Hello")))],
        ["user: Hi", "assistant: Hello"],
    ),
    "a failure": ([Failed("No credit.")], ["notice: The turn failed."]),
    "a failure that was tried again": ([Failed("No credit."), Began()], []),
}


@pytest.mark.parametrize(("entries", "shown"), TRANSCRIPTS.values(), ids=TRANSCRIPTS)
def test_what_is_shown(entries, shown):
    records = [Record(n, 0, entry) for n, entry in enumerate(entries)]
    assert [f"{said.role}: {said.text}" for said in transcript_of(records, with_errors=False)] == shown


def test_an_admin_is_shown_the_error_but_not_what_a_sub_agent_said():
    records = [Record(0, 0, User("A task"), branch="/1#1"), Record(1, 0, Failed("No credit."))]
    assert [said.text for said in transcript_of(records, with_errors=True)] == ["The turn failed. No credit."]
