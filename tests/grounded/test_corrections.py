import pytest

from roundel import Agent, Limits, clock, tool
from roundel.grounded import Grounded, verdict_of
from roundel.testing import ScriptedModel, assert_replays, call

OPEN = call("open_document", file="accounts")
RIGHT = "Total revenue for May 2026 was £21,063k [S1]."
COSTS = "Carrier costs for May 2026 were £4,832k [S1]."


def wrong(number):
    return f"Total revenue for May 2026 was £{number}k [S1]."


def agent_on(documents, script, *tools, **options):
    return Agent(ScriptedModel(script), tools, hooks=[Grounded(documents, **options)])


def marked(result):
    """What a screen would mark, with each figure's level."""
    check = verdict_of(result).redacted
    assert check.text == result.text == result.kept["check"]["check"]["text"]
    return [(check.text[figure.start : figure.end], figure.level) for figure in check.figures]


def test_a_new_fault_earns_another_correction(close):
    agent = agent_on(close, [OPEN, wrong("21,603"), wrong("21,630"), RIGHT])
    result = agent.run("go", session="s")
    assert (result.stop, result.text) == ("answer", RIGHT)
    told = agent.model.requests[-1].messages[-1].text
    assert all(part in told for part in ("£21,630k", "correct it", "[S1:B7]", "calculator", "leave it out"))
    assert_replays(agent.sessions.records("s"), agent)


def test_a_fault_that_was_corrected_once_earns_no_more(close):
    result = agent_on(close, [OPEN, wrong("21,603"), wrong("21,630"), f"Sorry. {wrong('21,603')}"]).run("go")
    assert (result.stop, result.rounds) == ("unverified", 4)


def test_corrections_are_bounded_and_each_turn_has_its_own(close):
    drafts = [wrong(f"31,60{n}") for n in range(4)]
    agent = agent_on(close, [OPEN, *drafts, drafts[0], RIGHT])
    assert agent.run("go", session="s").stop == "unverified"
    assert agent.run("Again.", session="s").text == RIGHT


def test_a_resumed_run_knows_what_it_has_corrected(close):
    agent = agent_on(close, [OPEN, wrong("21,603"), wrong("21,603")]).replace(limits=Limits(requests=2))
    assert agent.run("go", session="s").stop == "budget"
    assert agent.replace(limits=Limits(), store=agent.sessions.store).resume("s").stop == "unverified"


def test_the_answer_is_given_without_the_figure_that_failed(close):
    answer = f"{wrong('21,603')} {COSTS}"
    result = agent_on(close, [OPEN, answer, answer]).run("go")
    assert result.stop == "unverified" and "21,603" not in result.text
    assert result.text.startswith(f"Total revenue for May 2026 was [figure removed] [S1]. {COSTS}\n\n")
    assert marked(result) == [("[figure removed]", "failed"), ("£4,832k", "matched")]
    draft = verdict_of(result).check
    failed = draft.figures[0]
    assert draft.text == answer and answer[failed.start : failed.end] == failed.text == "£21,603k"
    assert failed.reason.split()[-1] in result.text.rpartition("\n")[2]


def test_figures_are_taken_out_of_a_table_and_each_has_its_reason(close):
    answer = (
        "| £ thousand | May 2026 | April 2026 |\n|---|---|---|\n"
        "| Total revenue | **21,603** [S1] | 20,238 [S1] |\n| Carrier costs | 4,832 [S1] | 4,574 [S1] |"
    )
    result = agent_on(close, [OPEN, answer, answer]).run("go")
    assert "| Total revenue | **[figure 1 removed]** [S1] | 20,238 [S1] |" in result.text
    assert [text for text, _ in marked(result)] == ["[figure 1 removed]", "20,238", "4,832", "[figure 2 removed]"]
    assert "\n- Figure 1: " in result.text and "\n- Figure 2: " in result.text
    assert "21,603" not in result.text and "4,574" not in result.text


def test_a_failed_figure_goes_wherever_it_is_repeated_unless_it_is_matched_there(close):
    answer = f"Total revenue for April 2026 was £21,063k [S1].\n\nThe figure was £21.063m [S1].\n\n{RIGHT}"
    result = agent_on(close, [OPEN, answer, answer]).run("go")
    assert marked(result) == [("[figure removed]", "failed"), ("[figure removed]", "failed"), ("£21,063k", "matched")]


def test_taking_out_a_small_number_leaves_stamps_and_dates_alone(close):
    answer = f"On 1 May 2026 the fee was £1 [S1].\n\n1. {RIGHT}"
    result = agent_on(close, [OPEN, answer, answer]).run("go")
    assert result.text.startswith(f"On 1 May 2026 the fee was [figure removed] [S1].\n\n1. {RIGHT}")


def test_a_missing_stamp_is_added_beside_a_figure_that_fails(close):
    answer = "Total revenue for May 2026 was £21,063k. The salary is £90,000. Carrier costs for May 2026 were £4,832k."
    result = agent_on(close, [OPEN, answer, answer]).run("go")
    assert result.text.startswith(f"{RIGHT} The salary is [figure removed]. {COSTS}")
    assert marked(result) == [("£21,063k", "matched"), ("[figure removed]", "failed"), ("£4,832k", "matched")]


def test_a_stamp_is_not_added_to_a_figure_that_would_only_be_found(close):
    assert agent_on(close, [OPEN, *["The figure was £21,063k."] * 2]).run("go").stop == "unverified"


@pytest.mark.parametrize(
    "answer",
    [
        "I could not find it.",
        "Sorry. I couldn\u2019t find that. Shall I look elsewhere?",
        "The salary is not stated anywhere.",
        "I don't have access to that information.",
        "There is no payroll file.",
        "Ich konnte das nicht finden.",
        "Je n'ai rien trouvé.",
    ],
)
def test_giving_up_without_a_search_goes_back(close, answer):
    result = agent_on(close, [answer, call("search_documents", query="salary"), answer]).run("What is the salary?")
    assert (result.stop, result.text, len(result.calls)) == ("answer", answer, 1)


def test_a_search_in_an_earlier_turn_or_a_look_at_the_clock_is_no_search(close):
    agent = agent_on(close, [OPEN, RIGHT, call("clock"), *["I could not find it."] * 2], clock)
    agent.run("Revenue?", session="s")
    result = agent.run("And the salary?", session="s")
    assert result.stop == "unverified" and result.text.startswith("I could not find it.\n\nNo search was made")


def test_a_model_may_insist_that_no_search_is_needed(close):
    result = agent_on(close, ["I am not a person."] * 2).run("Are you a person?")
    assert (result.stop, result.text, result.rounds) == ("answer", "I am not a person.", 2)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Hello", "Hello! How can I help?"),
        ("Thanks, that is all for today.", "No problem at all. Don't hesitate to ask again."),
        ("What was revenue?", "I don't have enough information about the revenue. Which month do you mean?"),
        ("What can you do?", "I search your documents. If I cannot find something, I say so."),
        ("What is EBITDA?", "EBITDA is earnings before interest, tax and depreciation. It is not a GAAP measure."),
        ("Is that all?", "I did not find more than total revenue [S1]."),
    ],
)
def test_an_answer_that_needs_no_search_is_not_sent_back(close, question, answer):
    agent = agent_on(close, [OPEN, RIGHT, answer])
    agent.run("Revenue?", session="s")
    assert agent.run(question, session="s").text == answer


def test_it_is_not_sent_back_if_there_is_nothing_to_search_or_another_source_was_tried(close):
    payroll = tool(lambda: "Empty.", name="payroll")
    agents = [
        agent_on(None, ["I could not find it."]),
        agent_on(close, ["I could not find it."], off="documents"),
        agent_on(close, [call("payroll"), "I could not find it."], payroll, stamp="payroll"),
    ]
    assert [agent.run("Salary?").stop for agent in agents] == ["answer"] * 3


def test_describe_names_the_levels(close):
    described = str(agent_on(close, []).describe())
    assert all(word in described for word in ("matched", "found", "failed", "3 corrections", "no search"))


@tool
def sales() -> dict:
    """This year's sales."""
    return {"year": 2025, "revenue_gbp": 50000}


@pytest.mark.parametrize("answer", ['{"revenue": 50000}', '{"revenue": 50000, "note": "It was\\n\\u00a350,000."}'])
def test_a_typed_answer_is_checked_and_gets_no_stamp_put_in(answer):
    agent = agent_on(None, [call("sales"), answer], sales, stamp=["sales"]).replace(output=dict)
    assert agent.run("What was revenue in 2025?").output["revenue"] == 50000
    false = answer.replace("50000", "60000")
    agent = agent_on(None, [call("sales"), false, false], sales, stamp=["sales"]).replace(output=dict)
    assert agent.run("What was revenue in 2025?").stop == "unverified"


def test_giving_up_goes_back_if_a_stamped_tool_was_not_tried():
    script = ["I could not find it.", call("sales"), "Revenue in 2025 was 50,000 [S1]."]
    assert agent_on(None, script, sales, stamp=["sales"]).run("What was revenue?").text == script[-1]
