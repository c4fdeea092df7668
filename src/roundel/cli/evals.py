"""`eval`: run golden tasks, and compare runs of them."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from roundel.cli.agents import agent_options
from roundel.cli.output import EXIT_ERROR, diverted, one_line, print_json, print_table, say
from roundel.cli.stores import store_option

if TYPE_CHECKING:
    from roundel.testing import Report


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
    if min_pass is not None:
        passed = report.pass_rate >= min_pass
    elif earlier:
        passed = not any(shift.is_worse for shift in shifts)
    else:
        passed = report.pass_rate >= 1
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
        mean_rounds = sum(attempt.rounds for attempt in attempts) / len(attempts)
        rows.append((task, f"{len(attempts) - len(failed)}/{len(attempts)}", f"{mean_rounds:.1f}", why))
    print_table(["task", "passed", "rounds", "first failure"], rows)
    costs = [attempt.usd for attempt in report.attempts]
    cost = f", ${sum(filter(None, costs)):.4f}" if any(costs) and None not in costs else ""
    passed = sum(not a.failures for a in report.attempts)
    tokens = sum(a.tokens for a in report.attempts)
    say(
        f"\n{passed} of {len(costs)} passed ({report.pass_rate:.0%}) on {report.model}; {tokens:,} tokens{cost}",
        bold=True,
    )
