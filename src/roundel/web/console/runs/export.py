"""A session as one HTML file: the console's own view of a run, with its code and its data inside."""

import base64
import hashlib
import posixpath
import re
from html import escape
from pathlib import Path

import msgspec

from roundel.journal.entries import Record
from roundel.web.console.runs.requests import pack
from roundel.web.console.runs.timeline import Windows, story_of
from roundel.web.console.sources import sources_in

STATIC = Path(__file__).parent.with_name("static")
STYLES = ("base.css", "answer.css", "run.css")
ENTRY = "saved.js"
_IMPORT = re.compile(r'(from ?")(\.[\w./-]+\.js)"')
PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="content-security-policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · Roundel</title>
<style>{style}</style>
<script type="importmap">{modules}</script>
<script type="application/json" id="data">{data}</script>
<script type="module">{start}</script>
</head>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>
<!--
{licences}
-->
"""


def page_of(session: str, records: list[Record], windows: Windows) -> bytes:
    story = story_of(session, records, windows)
    data = {"story": story, "requests": pack(records, story.turns), "sources": sources_in(records)}
    style = "".join((STATIC / "styles" / name).read_text("utf-8") for name in STYLES)
    modules, start = _json({"imports": _modules(ENTRY, {})}), f'import "roundel/{ENTRY}";'
    policy = f"default-src 'none'; script-src data: {_hash(modules)} {_hash(start)}; style-src {_hash(style)}"
    licences = "\n".join(path.read_text("utf-8") for path in sorted(STATIC.glob("vendor/*.LICENSE")))
    parts = {"style": style, "modules": modules, "start": start, "licences": licences.replace("--", "- -")}
    return PAGE.format(policy=f"{policy}; base-uri 'none'", title=escape(session), data=_json(data), **parts).encode()


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """A module and all that it imports, as data URLs. Those cannot import by a relative path, so each gets a name."""

    def named(match: re.Match[str]) -> str:
        other = posixpath.normpath(posixpath.join(posixpath.dirname(name), match[2]))
        _modules(other, found)
        return f'{match[1]}roundel/{other}"'

    if (key := f"roundel/{name}") not in found:
        found[key] = ""
        code = _IMPORT.sub(named, (STATIC / name).read_text("utf-8"))
        found[key] = f"data:text/javascript;base64,{base64.b64encode(code.encode()).decode()}"
    return found


def _json(value: object) -> str:
    """With no `<`, nothing in it can end the element that holds it."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
