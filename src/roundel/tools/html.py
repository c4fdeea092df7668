"""HTML as Markdown: all of it, or with word that some is missing."""

import re
from html import escape
from html.parser import HTMLParser
from typing import NamedTuple

REST_UNREAD = "A comment, a tag or a quotation mark in it is never closed, so what follows that could not be read."
TOO_DEEP = "Its tables or lists are nested too deeply, so not all of it could be read."
_END = "\ue001"  # put after the page, to see whether the converter gets that far
_RAISED = "\ue000"  # the converter puts this on both sides of a superscript or a subscript
_SUPERSCRIPT = re.compile(rf"{_RAISED}([^{_RAISED}]*){_RAISED}")
_FIGURE_END = re.compile(r"(?:[\d*%)~]|\d[.,])\Z")
_FIELD = re.compile(r"""<(?:input|option)\s(?:[^<>"']|"[^"]*"|'[^']*')*+>""", re.IGNORECASE)
_NO_TEXT_SHOWN = ("hidden", "password", "submit", "reset", "button", "image", "file")
# Elements that a style makes into what these tags would.
_STYLED = {
    tag: re.compile(rf"<(span|font)\s(?=[^<>]*?(?:{style}))[^<>]*+>([^<>]{{1,40}})</\1>", re.IGNORECASE)
    for tag, style in {"sup": r"vertical-align: ?super|[;\"' ]top: ?-", "s": "line-through"}.items()
}
_TAG = re.compile(r"</?([a-z][\w:-]*+)[^<>]*>", re.IGNORECASE)
# Tags that give the text its structure or hide it; and those that only style a run of it.
_NEEDED = re.compile(r"table|t[rdh]|caption|h[1-6]|p|li|br|a|sup|head|title|script|style|template|svg", re.IGNORECASE)
_INLINE = re.compile(r"font|span|[bius]|em|strong|small|big|tt|code|label|nobr|sub|o:p", re.IGNORECASE)


class Converted(NamedTuple):
    text: str
    problem: str  # why some of it is missing; empty if it is whole

    def __str__(self) -> str:
        return f"{self.text}\n\n[{self.problem}]".strip() if self.problem else self.text


def to_markdown(html: str, *, navigation: bool = True) -> Converted:
    """Without scripts, styles or pictures. `navigation` keeps a site's menus, and what is named like them."""
    html = _FIELD.sub(_filled_in, html)
    for tag, styled in _STYLED.items():
        html = styled.sub(rf"<{tag}>\2</{tag}>", html)
    converted = _convert(html, navigation)
    if converted.problem:
        # A tag that is left open on each line nests the whole page, and the converter stops at a depth of 1,024.
        html = _TAG.sub(_flat, html)
        converted = _convert(html, navigation)
    if not converted.problem and _END not in _convert(html + _END, navigation).text:
        return Converted(converted.text, REST_UNREAD)
    return converted


def _convert(html: str, navigation: bool) -> Converted:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    # Some sites wrap the whole page in a form.
    tidy = PreprocessingOptions(remove_forms=False, remove_navigation=not navigation)
    options = ConversionOptions(
        extract_metadata=False, skip_images=True, preprocessing=tidy, sup_symbol=_RAISED, sub_symbol=_RAISED
    )
    result = convert(html, options)
    text = _SUPERSCRIPT.sub(_apart_from_figures, result.content or "").replace(_RAISED, "")
    is_cut = any(str(warning.kind) in ("depth_limit_exceeded", "truncated_input") for warning in result.warnings)
    return Converted(text.strip(), TOO_DEEP if is_cut else "")


def _apart_from_figures(raised: re.Match[str]) -> str:
    """A raised 1 after 2,340 must not make 2,3401."""
    start, end = raised.span()
    if not raised[1][:1].isdigit():
        return raised[1]
    if raised.string[end : end + 1].isdigit():
        return f" ({raised[1]}) "
    return f" ({raised[1]})" if _FIGURE_END.search(raised.string, max(start - 2, 0), start) else raised[1]


class _StartTag(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.name = ""
        self.attributes: dict[str, str] = {}
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.name = tag
        self.attributes = {name: value or "" for name, value in attrs}


def _filled_in(field: re.Match[str]) -> str:
    """What a form's field shows, which the converter would drop."""
    tag = _StartTag(field[0])
    kind = tag.attributes.get("type", "").lower()
    if tag.name == "option":
        return f"{field[0]}[x] " if "selected" in tag.attributes else field[0]
    if kind in ("checkbox", "radio"):
        return " [x] " if "checked" in tag.attributes else " "
    return " " if kind in _NO_TEXT_SHOWN else f" {escape(tag.attributes.get('value', ''))} "


def _flat(tag: re.Match[str]) -> str:
    if _NEEDED.fullmatch(tag[1]):
        return tag[0]
    return "" if _INLINE.fullmatch(tag[1]) else "<br>"
