"""What `roundel init` writes."""

from importlib.resources import files
from pathlib import Path

from roundel.config.store import FILE, find_config
from roundel.extend import home

# Comments reach no model, so a file costs nothing until someone writes in it.
WORKSPACE = {
    "IDENTITY.md": "Who the agent is, in a line or two.",
    "SOUL.md": "Its manner: tone, length, language.",
    "TOOLS.md": "When to use which tool.",
    "MEMORY.md": "Facts about you. Only your own sessions see this file, and USER.md.",
    "HEARTBEAT.md": "A checklist, a task a line, for the agent to work through every half hour.",
}


def write_starter(config: str | None) -> dict[Path, bool]:
    """Write the config and the workspace's files, but none that exists. Gives each file, and whether it is new."""
    path = find_config(config) or home() / FILE
    texts = {path: files(__package__).joinpath(FILE).read_text("utf-8")}
    texts |= {path.parent / "workspace" / name: f"<!-- {hint} -->\n" for name, hint in WORKSPACE.items()}
    (path.parent / "workspace" / "skills").mkdir(0o700, parents=True, exist_ok=True)
    is_new = {each: not each.exists() for each in texts}
    for each, text in texts.items():
        if is_new[each]:
            each.touch(0o600)
            each.write_text(text, "utf-8")
    return is_new
