"""Whether a mail is from a person, and from the one that it names."""

import re
from email.message import EmailMessage

_ROBOT = re.compile(r"(mailer-daemon|postmaster|bounces?|(no|do[-_.]?not)[-_.]?reply)([-+._].*)?@")
_ROBOT_HEADERS = ("List-Id", "List-Post", "List-Unsubscribe", "X-Autoreply", "X-Autorespond", "X-Failed-Recipients")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|\\.|[^"\\();\s]+|.', re.DOTALL)


def raw_headers(mail: EmailMessage, name: str) -> list[str]:
    """The values of a header, top first. They are undecoded, since an encoded word could spell out syntax."""
    return [str(value).strip() for key, value in mail.raw_items() if key.lower() == name.lower()]


def is_automated(mail: EmailMessage, sender: str) -> bool:
    """Whether a program sent it: a bounce, an automatic reply, a mailing list or a no-reply address."""

    def first_words(name: str) -> set[str]:
        return {re.split(r"[;(\s]", value.lower())[0] for value in raw_headers(mail, name)}

    return bool(
        _ROBOT.match(sender)
        or first_words("Auto-Submitted") - {"no"}
        or first_words("Precedence") & {"bulk", "list", "junk", "auto_reply"}
        or first_words("Return-Path") & {"<>", ""}
        or any(name in mail for name in _ROBOT_HEADERS)
        or mail.get_content_type() == "multipart/report"
    )


def is_authentic(mail: EmailMessage, sender: str, server: str) -> bool:
    """Whether `server` says that DMARC, DKIM or SPF passed for the sender's domain, and that DMARC did not fail.

    Only the top Authentication-Results header counts. The sender can write any that lie below it.
    """
    headers = raw_headers(mail, "Authentication-Results")
    clauses = _clauses(headers[0].lower()) if headers else []
    if not clauses or clauses[0][:1] != [server.lower()]:
        return False
    results = [clause for clause in clauses[1:] if clause]
    if any(clause[0] == "dmarc=fail" for clause in results):
        return False
    domain = sender.rpartition("@")[2]
    return any(_is_aligned(domain, _proven_domain(clause)) for clause in results)


def _proven_domain(clause: list[str]) -> str:
    """The domain that a clause such as `dkim=pass header.d=example.com` proves; empty if it proves none."""
    result, *words = clause
    facts = {name: value for name, _, value in (word.partition("=") for word in words)}
    proven = {
        "dmarc=pass": facts.get("header.from"),
        "dkim=pass": facts.get("header.d") or facts.get("header.i"),
        "spf=pass": facts.get("smtp.mailfrom"),
    }.get(result)
    return proven.rpartition("@")[2].strip('"') if proven else ""


def _is_aligned(domain: str, proven: str) -> bool:
    """Proof of example.com covers mail.example.com too. Proof of a bare `com` covers nothing."""
    return "." in proven and f".{domain}".endswith(f".{proven}")


def _clauses(header: str) -> list[list[str]]:
    """The words between semicolons, or nothing if the header is malformed.

    Comments and quoted strings repeat what the sender chose, so comments are left out and strings are not split.
    """
    clauses: list[list[str]] = [[]]
    word = ""
    depth = 0  # of comments, which are in brackets and can nest
    for token in (found[0] for found in _TOKEN.finditer(header + " ")):
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        if depth < 0 or token == '"':  # a bracket or a quote without its partner
            return []
        if not (depth or token in (")", ";") or token.isspace()):
            word += token
            continue
        if word:
            clauses[-1].append(word)
            word = ""
        if token == ";" and not depth:
            clauses.append([])
    return [] if depth else clauses
