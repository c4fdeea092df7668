import os
import re

import pytest

from roundel import Agent
from roundel.documents import Collection
from roundel.grounded import Grounded, verdict_of
from roundel.testing import ScriptedModel, assert_replays, call

OPEN = call("open_document", file="accounts")
RIGHT = "Total revenue for May 2026 was £21,063k [S1]."


def ask(documents, *script):
    agent = Agent(ScriptedModel(script), hooks=[Grounded(documents)], store="sessions.db")
    return agent, agent.run("Revenue?", session="s")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def level(result):
    [figure] = verdict_of(result).check.figures
    return figure.level


def edit(close, accounts):
    accounts.write_text(accounts.read_text().replace("21,063", "21,163"))


def edit_and_add(close, accounts):
    edit(close, accounts)
    close.add(accounts.parent, embed=False)


def remove(close, accounts):
    close.remove("accounts.csv")


def delete_and_add(close, accounts):
    accounts.unlink()
    close.add(accounts.parent, embed=False)


@pytest.mark.parametrize(
    ("change", "words"),
    [(edit, "changed on disk"), (edit_and_add, "replaced"), (remove, "no longer"), (delete_and_add, "no longer")],
)
def test_a_figure_from_a_file_that_has_changed_says_so_and_the_model_is_told_once(close, accounts, change, words):
    assert level(ask(close, OPEN, RIGHT)[1]) == "matched"
    change(close, accounts)
    for _ in range(2):
        agent, result = ask(close, RIGHT)
        verdict = verdict_of(result)
        assert (result.stop, level(result)) == ("answer", "found")
        assert words in verdict.sources[0].outdated and words in verdict.check.figures[0].doubt
        [note] = [each.text for each in agent.model.requests[0].messages if each.role == "user" and each.note]
        assert "S1: accounts.csv" in note and words in note


def touch(close, accounts):
    os.utime(accounts, (1, 1))


def rename(close, accounts):
    accounts.rename(accounts.with_name("final.csv"))
    close.add(accounts.parent, embed=False)


def delete_the_original(close, accounts):
    accounts.unlink()  # as the console does with an upload


@pytest.mark.parametrize("change", [touch, rename, delete_the_original])
def test_a_file_whose_bytes_are_still_in_the_collection_is_up_to_date(close, accounts, change):
    ask(close, OPEN, RIGHT)
    change(close, accounts)
    agent, result = ask(close, RIGHT)
    assert level(result) == "matched" and agent.model.requests[0].messages[-1].text == "Revenue?"


def test_reading_the_file_again_gives_a_source_that_is_matched(close, accounts):
    ask(close, OPEN, RIGHT)
    edit_and_add(close, accounts)
    _, result = ask(close, OPEN, "Carrier costs for May 2026 were £4,832k.")
    assert level(result) == "matched" and result.text.endswith("[S2].")


def test_a_change_in_the_middle_of_a_turn_is_seen(close, accounts):
    assert level(ask(close, OPEN, lambda _: edit(close, accounts) or RIGHT)[1]) == "found"


def test_a_query_and_a_calculation_are_as_old_as_their_file(close, accounts):
    def query(request):
        table = re.search(r"For query_tables: (\w+)", request.messages[-1].text)[1]
        return [call("calculator", expression="21063 - 20238"), call("query_tables", sql=f"SELECT * FROM {table}")]

    answer = "Total revenue rose by £825k [S2]. Carrier costs for May 2026 were £4,832k [S3]."
    assert not any(source.outdated for source in verdict_of(ask(close, OPEN, query, answer)[1]).sources)
    edit_and_add(close, accounts)
    verdict = verdict_of(ask(close, answer)[1])
    assert {source.kind for source in verdict.sources if source.outdated} == {"page", "query"}
    assert [figure.level for figure in verdict.check.figures] == ["found", "found"]


def test_a_session_that_goes_on_with_another_collection_or_none(close, accounts):
    ask(close, OPEN, RIGHT)
    with Collection("other") as other:
        assert [level(ask(documents, RIGHT)[1]) for documents in (other, None, close)] == ["found", "found", "matched"]
        other.add(accounts, embed=False)
        assert level(ask(other, RIGHT)[1]) == "matched"


def test_a_caller_with_no_documents_asks_its_sub_agents_collection(close, accounts):
    analyst = Agent(ScriptedModel([OPEN, RIGHT]), hooks=[Grounded(close)]).as_tool("analyst", "Finds figures.")
    agent = Agent(ScriptedModel([call("analyst", task="Revenue?"), RIGHT, RIGHT]), [analyst], hooks=[Grounded()])
    assert level(agent.run("Revenue?", session="s")) == "matched"
    edit_and_add(close, accounts)
    assert level(agent.run("Again?", session="s")) == "found"


def test_a_replay_sees_the_files_as_its_recording_did(close, accounts):
    ask(close, OPEN, RIGHT)
    ask(close, "Total revenue for May 2026 was £21,063k.")
    edit_and_add(close, accounts)
    agent, _ = ask(close, RIGHT)
    close.remove("*")
    assert_replays(agent.sessions.records("s"), agent)
