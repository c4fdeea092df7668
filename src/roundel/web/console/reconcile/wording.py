"""A reconciliation's messages are written for the command line. This turns them to the console's form."""

import re

FIELDS = {
    "previous": "Last month",
    "opening-items": "Opening items",
    "ledger-balance": "Ledger balance",
    "statement-opening": "Statement opening",
    "statement-closing": "Statement closing",
    "cashbook-opening": "Cashbook opening",
    "account": "Account",
    "as-of": "As of",
    "dates": "Date order",
    "decimal": "Decimal mark",
    "money-in": "Money in",
    "column": "Columns",
    "sheet": "Sheet",
}
_OPTION = re.compile(rf"--(?:({'|'.join(FIELDS)})|cashbook-({'|'.join(FIELDS)}))\b")


def for_console(text: str) -> str:
    text = re.sub(r"To change it: roundel .*", "Reopen it to change it.", text)
    text = re.sub(r",? with --(comment|reason)\b", " in a comment", text)
    return _OPTION.sub(lambda found: f"“{FIELDS[found[1]]}”" if found[1] else f"“{FIELDS[found[2]]}” (cashbook)", text)
