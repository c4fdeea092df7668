"""A shell as a tool."""

import os
from collections.abc import Callable, Mapping

from roundel.harness.tool import Tool, ToolOutput
from roundel.tools.process import run_program
from roundel.tools.workspace import Workspace


def shell(
    folder: str | os.PathLike[str] = ".",
    *,
    approval: bool | Callable[..., object] = True,
    timeout: float = 60,
    env: Mapping[str, str] | None = None,
) -> Tool:
    """A tool that runs commands. It starts in `folder` but is not confined to it, which is why it needs approval.

    Args:
        folder: Where commands start.
        approval: False, or a predicate on `command`, to ask a person less often.
        timeout: Seconds after which a command is killed, with all that it started.
        env: Variables to add to a scrubbed environment.
    """
    root = Workspace(folder).root

    async def run(command: str) -> ToolOutput:
        """Run a shell command, and give its output. It gets no input, and nothing that it starts outlives it.

        Args:
            command: The command line.
        """
        words = ["/bin/sh", "-c", command] if os.name == "posix" else ["cmd", "/c", command]
        return await run_program(words, root, env or {}, timeout)

    # The gate's own timeout comes later, so that the output so far reaches the model.
    return Tool(run, name="shell", approval=approval, sequential=True, timeout=timeout + 5)
