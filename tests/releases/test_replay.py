"""A release's recordings replay today, whatever became of their calls, and a changed agent is still caught."""

import json

import pytest
from releases.kept import RELEASES
from releases.office import Office
from releases.verdicts import SAME, with_changed_agents, with_live_tools

from roundel import Sessions
from roundel.testing import assert_replays, replay

UNKNOWN = "Its outcome is unknown"
OVERTAKEN = "the user sent a new message before anyone decided"
# A part of each error in each recording, in the order of the calls. Sub-agents' own errors are not listed.
ERRORS = {
    "no-error": [],
    "waiting": ["No result"],
    "answered": [],
    "edited": [],
    "unknown-tool": ["There is no tool named 'wire'"],
    "broken-json": ["not valid JSON", "not a JSON object"],
    "wrong-arguments": ["payee: No such argument", "should be a valid integer"],
    "tool-raised": ["ZeroDivisionError", "There is no such account.", "The paper is blank."],
    "timeout": [f"timed out after 0.05 s. {UNKNOWN}"],
    "timeout-idempotent": ["timed out after 0.05 s. It is safe to try again"],
    "timeout-thread": ["It may still be running"],
    "still-running": ["timed out", "an identical call is still running", "it must run alone"],
    "denied": ["Not run: That payee is blocked.", "failed in before_tool"],
    "edited-and-denied": ["Not run: That payee is blocked."],
    "halted": ["Not run: The account is frozen."] * 2,
    "repeated": ["made 6 times already"],
    "withheld": ["withheld: It is confidential.", "withheld: The hook Rules failed."],
    "withheld-and-halted": ["withheld: An alarm went off.", "Not run: An alarm went off."],
    "refused": ["Dana refused this call: There is no invoice."],
    "declined": ["Dana declined to answer"],
    "cannot-wait": [],
    "question-not-idempotent": ["must mark it idempotent=True"],
    "overtaken-approval": [f"Not run: {OVERTAKEN}"],
    "overtaken-question": [f"Not answered: {OVERTAKEN}"],
    "overtaken-before-asking": [f"got none: {OVERTAKEN}"],
    "overtaken-sub-agent": [],
    "cancelled-during": [f"cancelled before it finished. {UNKNOWN}"],
    "cancelled-during-idempotent": ["cancelled before it finished. It is safe to try again."],
    "cancelled-during-edited": ["Dana changed the arguments"],
    "cancelled-before": [UNKNOWN, "Not run: The run was cancelled.", "Not run: The run was cancelled."],
    "cancelled-for-good": [UNKNOWN, "Not run: The run was cancelled."],
    "cancelled-at-the-gate": ["Not run: The run was cancelled."],
    "cancelled-while-waiting": ["Nobody had decided yet.", UNKNOWN],
    "cancelled-sub-agent": ["Its agent had made 2 calls"],
    "cancelled-unchecked": ["before the hooks had checked", "Not run: the run has stopped."],
    "budget-seconds": [UNKNOWN, "Not run: The limit of 1 s is reached."],
    "budget-requests": [],
    "budget-sub-agent": ["helper stopped early (budget)"],
    "killed": ["interrupted before its result was recorded"],
    "killed-idempotent": [],
    "killed-sub-agent": [],
    "killed-then-a-message": ["interrupted before its result was recorded"],
    "killed-for-good": ["No result"],
    "forked": ["the session that this one was forked from"],
}


def recordings(*, replayed_then):
    """Each recording with what its release made of it: those that it found the same as recorded, or the others."""
    return [
        pytest.param(release / "replay" / f"{name}.jsonl", then, id=f"{release.name}-{name}")
        for release in RELEASES
        for name, then in json.loads((release / "replay" / "verdicts.json").read_text()).items()
        if (then["unchanged"] == SAME) == replayed_then
    ]


every_recording = pytest.mark.parametrize(("recording", "then"), recordings(replayed_then=True))


def test_the_recordings_hold_every_kind_of_error(release):
    sessions = Sessions()
    names = [sessions.import_(path.read_bytes()) for path in (release / "replay").glob("*.jsonl")]
    assert sorted(names) == sorted(ERRORS)
    for name, parts in ERRORS.items():
        errors = [each.text for each in sessions.messages(name) if each.role == "tool" and each.is_error]
        assert len(errors) == len(parts), name
        for error, part in zip(errors, parts, strict=True):
            assert part in error, name


@every_recording
def test_it_replays_and_nothing_runs(recording, then):
    office = Office()
    assert_replays(recording, office.agent)
    assert office.ran == []
    assert office.model.requests == []


@every_recording
def test_a_changed_agent_is_caught_at_the_same_place(recording, then):
    assert with_changed_agents(recording) == then["changed"]
    assert "the system prompt differs" in str(replay(recording, Office(system="You cook the books.").agent))


@every_recording
def test_live_tools_run_only_where_they_did(recording, then):
    today = with_live_tools(recording)
    if then["live"]["verdict"] == SAME:
        assert today == then["live"]
    else:  # the release saw a difference in an unchanged agent, which today's code need not
        assert set(today["ran"]) <= set(then["live"]["ran"])


@pytest.mark.parametrize(("recording", "then"), recordings(replayed_then=False))
def test_one_that_its_release_could_not_replay_runs_no_tool(recording, then):
    assert with_live_tools(recording)["ran"] == then["live"]["ran"] == []
    assert_replays(recording, Office().agent)


@pytest.mark.parametrize("name", ["answered", "declined", "forked"])
def test_with_live_tools_a_question_gets_its_answer_and_a_forks_open_call_does_not_run(release, name):
    today = with_live_tools(release / "replay" / f"{name}.jsonl")
    assert today["verdict"] == SAME and "pay" not in str(today["ran"])
