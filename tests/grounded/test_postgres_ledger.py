"""A ledger on a real PostgreSQL server, through an account that is allowed to write."""

import psycopg
import pytest
from support.helpers import use

from roundel import Agent
from roundel.grounded import Grounded, Ledger
from roundel.testing import ScriptedModel, call

SETUP = """
CREATE TABLE journals (journal text, posted date, amount numeric(12, 2));
INSERT INTO journals VALUES ('JNL-1', '2026-05-08', 1184600.10), ('JNL-2', '2026-06-10', 285000.20);
CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM journals; SELECT 1' LANGUAGE sql;
CREATE VIEW trap AS SELECT wipe();
"""


@pytest.fixture(scope="module")
def ledger(postgres):
    url = postgres.fresh()
    with psycopg.connect(url) as db:
        db.execute(SETUP)
    return Ledger(lambda: psycopg.connect(url), dialect="postgres", unit="£")


def query(ledger, sql):
    return use([Grounded(ledger=ledger)], call("query_ledger", sql=sql))[0]


def test_its_tables_are_listed(ledger):
    assert "journals(journal, posted, amount)" in query(ledger, "").result


def test_a_total_is_exact_and_can_be_cited(ledger):
    sql = "SELECT sum(amount) AS total FROM journals WHERE journal LIKE 'JNL%'"
    script = [call("query_ledger", sql=sql), "They total £1,469,600.30 [S1]."]
    assert Agent(ScriptedModel(script), hooks=[Grounded(ledger=ledger)]).run("go").text == script[1]


@pytest.mark.parametrize("month", ["to_char(posted, 'YYYY-MM')", "date_trunc('month', posted)::date"])
def test_amounts_by_month(ledger, month):
    assert "| 2026-06" in query(ledger, f"SELECT {month}, round(sum(amount), 2) FROM journals GROUP BY 1").result


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM trap",
        "SELECT wipe() FROM journals",
        "WITH gone AS (DELETE FROM journals RETURNING *) SELECT * FROM gone",
        "SELECT * INTO other FROM journals",
        "SELECT to_char(amount, '\"90210\"') FROM journals",
        "SELECT $$90210$$ FROM journals",
        "SELECT E'90210' FROM journals",
        "SELECT * FROM journals, unnest(ARRAY[90210])",
        "SELECT * FROM journals, generate_series(90210, 90210)",
    ],
)
def test_nothing_is_written_or_invented(ledger, sql):
    assert query(ledger, sql).is_error
    assert query(ledger, "SELECT count(*) FROM journals").result.endswith("| 2 |")
