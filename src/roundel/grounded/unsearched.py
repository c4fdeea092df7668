"""Tells an answer which gives up without having looked from a greeting, a question, or a remark that needs no source.

Whether anything was looked up is known from the journal. These words only tell what kind of answer it is.
"""

import re

_NEGATION = re.compile(
    r"n['\u2019]t\b|\bn['\u2019]a|\b(?:no|not|cannot|unable|nothing|none|nowhere"
    r"|nichts?|kein\w*|pas|aucune?|rien|non|nessun\w?|nada|ning[uú]n\w?|não|niets?|geen)\b",
    re.IGNORECASE,
)
_FINDING = re.compile(
    r"\b(?:find|found|locate|finden|gefunden|trouv\w+|trov\w+|enc(?:o|ue)ntr\w+|vinden|gevonden)\b", re.IGNORECASE
)
_KNOWLEDGE = re.compile(r"\b(?:informa|data|record|document|file|mention|availab|disclos|access)", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|when|unless)\b[^,]*", re.IGNORECASE)
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]?")


def says_not_found(answer: str) -> bool:
    """It says so outright, as in "I could not find it"."""
    return any(_NEGATION.search(each) and _FINDING.search(each) for each in _statements(answer))


def seems_to_give_up(answer: str, question: str) -> bool:
    """It asks nothing, and opens by denying something about the sources or about what was asked."""
    if "?" in answer:
        return False
    opening = next((each for each in _statements(answer) if len(each.split()) > 2), "")
    is_on_topic = _KNOWLEDGE.search(opening) or _long_words(opening) & _long_words(question)
    return bool(_NEGATION.search(opening) and is_on_topic)


def _statements(answer: str) -> list[str]:
    """Its sentences, without what it only asks or supposes."""
    return [_CONDITION.sub("", each) for each in _SENTENCE.findall(answer) if not each.endswith("?")]


def _long_words(text: str) -> set[str]:
    return set(re.findall(r"\w{5,}", text.lower()))
