"""What the release's manual promises: its Python, its examples, and the names in its reference."""

import re

from releases.making.dumps import keep_files, keep_json
from support.helpers import blocks


def rows(text):
    """The cells of each row that begins with code, without their backticks."""
    lines = (line for line in text.splitlines() if line.startswith("| `"))
    return [[cell.strip().replace("`", "") for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def names_in(reference):
    python, commands, config = re.split(r"(?m)^## .*", reference)[1:]
    packages = dict(section.split("\n", 1) for section in python.split("\n### ")[1:])
    return {
        "python": {package: [row[0] for row in rows(table)] for package, table in packages.items()},
        "commands": {row[0]: row[2] for row in rows(commands) if row[0].startswith("roundel ")},
        "config": {key: {"default": default, "choices": choices} for key, default, choices in rows(config)},
    }


def make(source, target):
    (target / "pages").mkdir()
    for page in (source / "docs").glob("*.md"):
        if python := blocks(page, "python"):
            (target / "pages" / f"{page.stem}.py.txt").write_text("\n".join(python), "utf-8")
    keep_files(source / "examples", target / "examples")
    keep_json(target / "reference.json", names_in((source / "docs/reference.md").read_text("utf-8")))
