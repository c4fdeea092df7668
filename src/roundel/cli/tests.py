"""`replay` and `eval`."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from roundel.base.errors import UsageError
from roundel.cli.agents import agent_options
from roundel.cli.output import EXIT_ERROR, diverted, one_line, open_sessions, print_json, print_table, say, store_option

if TYPE_CHECKING:
    from roundel.config.setup import Setup
    from roundel.journal.entries import Record
    from roundel.testing import Report

TEST = """from pathlib import Path

from roundel.testing import assert_replays


def {name}():
    assert_replays(Path(__file__).with_suffix(".jsonl"){options})
"""


@click.command()
@click.argument("session", metavar="SESSION|FILE.jsonl")
@click.option(
    "--live", metavar="TOOL", multiple=True, help="Really run this tool. The others give their recorded results."
)
@click.option("--all-live", is_flag=True, help="Really run every tool, side effects included.")
@click.option("--ignore-prompt", is_flag=True, help="Do not count a changed system prompt or tool description.")
@click.option("--save", metavar="test_NAME.py", help="Write the replay as a pytest test, with its recording beside it.")
@store_option
@agent_options
def replay(
    session: str,
    live: tuple[str, ...],
    all_live: bool,
    ignore_prompt: bool,
    save: str | None,
    store: str | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Play a session's recorded replies to today's agent, offline, and show where the two first part."""
    from roundel.config.setup import Setup
    from roundel.journal.journal import Journal
    from roundel.journal.jsonl import parse
    from roundel.testing import replaying
    from roundel.testing.player import RecordedModel

    records = (
        parse(Path(session).read_bytes(), session)[1]
        if session.endswith(".jsonl")
        else open_sessions(store).records(session)
    )
    recorded = Journal(session, records).root.began.setup
    if recorded is None and not given["agent"]:
        raise UsageError(f"Session {session!r} was run from Python. Name its agent with --agent MODULE:NAME.")
    setup = Setup(**given).over(recorded)
    options: dict[str, Any] = {"live": all_live or list(live)} if all_live or live else {}
    options |= {"prompt": False} if ignore_prompt else {}
    with diverted(), setup.build(RecordedModel()) as agent:
        outcome = replaying.replay(records, agent, **options)
    if save:
        _save_test(Path(save), records, setup, options)
    if as_json:
        print_json(
            {"ok": outcome.ok, "turns": outcome.turns, "rounds": outcome.rounds, "differences": outcome.differences}
        )
    else:
        say(str(outcome) + (f"\nWrote {save}. Run it with pytest from this folder." if save else ""))
    return 0 if outcome.ok else EXIT_ERROR


def _save_test(path: Path, records: "list[Record]", setup: "Setup", options: dict[str, Any]) -> None:
    import msgspec
    from msgspec.structs import replace

    from roundel.journal.entries import Began
    from roundel.journal.jsonl import dump

    if path.suffix != ".py" or path.exists():
        raise UsageError(f"--save takes the name of a new .py file, such as tests/test_refund.py, not {path}.")
    # The test must work in another checkout, so it keeps no absolute path and no address.
    portable = msgspec.to_builtins(replace(setup, folder=os.path.relpath(setup.folder), base_url=None))
    records = [
        replace(r, entry=replace(r.entry, setup=portable)) if isinstance(r.entry, Began) and not r.branch else r
        for r in records
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".jsonl").write_bytes(dump(path.stem, records))
    name = "test_" + re.sub(r"\W", "_", path.stem).removeprefix("test_")
    path.write_text(TEST.format(name=name, options="".join(f", {key}={value!r}" for key, value in options.items())))


@click.command("eval")
@click.argument("file", metavar="TASKS.toml|SAVED.json")
@click.option("--repeat", type=click.IntRange(1), default=1, show_default=True, help="Attempts at each task.")
@click.option("--concurrency", type=click.IntRange(1), default=8, show_default=True, help="Attempts at once.")
@click.option("--save", metavar="FILE.json", help="Keep the results, to compare with later.")
@click.option("--compare", metavar="FILE.json", help="Show what changed since that run.")
@click.option("--junit", metavar="FILE.xml", help="Write JUnit XML.")
@click.option(
    "--min-pass",
    type=click.FloatRange(0, 1),
    help="The pass rate that succeeds. [default: 1; with --compare, no task worse]",
)
@store_option
@agent_options
def eval_(
    file: str,
    save: str | None,
    compare: str | None,
    junit: str | None,
    min_pass: float | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Run golden tasks, or show a saved run. The exit code says whether they passed."""
    from roundel.testing import Report

    earlier = Report.load(compare) if compare else None
    for output in filter(None, [save, junit]):  # before the run, so that a bad path does not waste it
        Path(output).parent.mkdir(parents=True, exist_ok=True)
    report = Report.load(file) if file.lower().endswith(".json") else _evaluate(Path(file), **given)
    if save:
        report.save(save)
    if junit:
        Path(junit).write_bytes(report.junit())
    shifts = report.compare(earlier) if earlier else []
    passed = (
        not any(s.is_worse for s in shifts)
        if earlier and min_pass is None
        else report.pass_rate >= (1 if min_pass is None else min_pass)
    )
    if as_json:
        print_json(
            {
                "ok": passed,
                "pass_rate": report.pass_rate,
                "model": report.model,
                "attempts": report.attempts,
                "changes": shifts,
            }
        )
    else:
        _show(report)
    if earlier and not as_json:
        say(f"\nBefore, on {earlier.model}: {earlier.pass_rate:.0%}. Tasks that changed: {len(shifts)}")
        for shift in shifts:
            rates = " -> ".join("absent" if rate is None else f"{rate:.0%}" for rate in (shift.before, shift.after))
            say(f"  {shift.task}: {rates}", fg="red" if shift.is_worse else None)
    return 0 if passed else EXIT_ERROR


def _evaluate(path: Path, repeat: int, concurrency: int, store: str | None, **given: Any) -> "Report":
    from roundel.cli.turns import ready
    from roundel.config.setup import Setup
    from roundel.testing import evaluate, load_tasks

    with diverted():
        suite = load_tasks(path)
        if suite.agent and not given["agent"]:
            is_file = re.search(r"\.(toml|py)(:|$)", suite.agent)
            given["agent"] = str(path.parent / suite.agent) if is_file else suite.agent
        with ready(Setup(**given).over().build(), store) as agent:
            total = len(suite.task) * repeat
            with click.progressbar(length=total, label="Evaluating", show_pos=True, file=sys.stderr) as bar:
                return evaluate(
                    agent, suite.task, repeat=repeat, concurrency=concurrency, on_attempt=lambda _: bar.update(1)
                )


def _show(report: "Report") -> None:
    rows = []
    for task, attempts in report.by_task().items():
        failed = [attempt for attempt in attempts if attempt.failures]
        why = f"{one_line('; '.join(failed[0].failures), 100)} ({failed[0].session})" if failed else ""
        rows.append(
            (
                task,
                f"{len(attempts) - len(failed)}/{len(attempts)}",
                f"{sum(a.rounds for a in attempts) / len(attempts):.1f}",
                why,
            )
        )
    print_table(["task", "passed", "rounds", "first failure"], rows)
    costs = [attempt.usd for attempt in report.attempts]
    cost = f", ${sum(filter(None, costs)):.4f}" if any(costs) and None not in costs else ""
    passed, tokens = sum(not a.failures for a in report.attempts), sum(a.tokens for a in report.attempts)
    say(
        f"\n{passed} of {len(costs)} passed ({report.pass_rate:.0%}) on {report.model}; {tokens:,} tokens{cost}",
        bold=True,
    )
