"""How many public sample statements are read rightly; and each format's time and memory, on generated ones."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import openpyxl

from roundel.reconcile import CannotRead, read_statement

HEADER = ["Date", "Description", "Reference", "Debit", "Credit", "Balance"]
# In a process of its own, so that imports count and the peak is the reader's.
CHILD = """
import re, sys, time
from roundel.reconcile.readers import read_statement
start = time.process_time()
[account] = read_statement(sys.argv[1]).accounts
seconds = time.process_time() - start
assert len(account.lines) == int(sys.argv[2]) and not account.breaks
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(f"{seconds:6.2f} s of CPU  {int(peak) / 1024:5.0f} MB")
"""


class Row(NamedTuple):
    day: date
    description: str
    reference: str
    amount: Decimal
    balance: Decimal


def generated(count: int) -> Iterator[Row]:
    pick = random.Random(0)
    balance = Decimal(0)
    for n in range(count):
        amount = Decimal(pick.randint(1, 500_000) * pick.choice((1, -1))).scaleb(-2)
        balance += amount
        day = date(2026, 5, 1) + timedelta(n * 31 // count)
        yield Row(day, f"Supplier {n % 977} Ltd", f"INV-{n}", amount, balance)


def csv(rows: list[Row]) -> Iterator[str]:
    yield ",".join(HEADER)
    for day, text, reference, amount, balance in rows:
        debit_and_credit = f"{-amount}," if amount < 0 else f",{amount}"
        yield f'{day:%d/%m/%Y},{text},{reference},{debit_and_credit},"{balance:,}"'


def camt(rows: list[Row]) -> Iterator[str]:
    def money(amount: Decimal) -> str:
        return f'<Amt Ccy="EUR">{abs(amount)}</Amt><CdtDbtInd>{"DBIT" if amount < 0 else "CRDT"}</CdtDbtInd>'

    yield '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt><Stmt>'
    for code, amount in (("OPBD", Decimal(0)), ("CLBD", rows[-1].balance)):
        yield f"<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp>{money(amount)}</Bal>"
    for day, text, reference, amount, _ in rows:
        yield (
            f"<Ntry>{money(amount)}<Sts>BOOK</Sts><BookgDt><Dt>{day}</Dt></BookgDt><ValDt><Dt>{day}</Dt></ValDt>"
            f"<NtryDtls><TxDtls><Refs><EndToEndId>{reference}</EndToEndId></Refs><RltdPties><Cdtr><Nm>{text}</Nm>"
            f"</Cdtr></RltdPties><RmtInf><Ustrd>{text}</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry>"
        )
    yield "</Stmt></BkToCstmrStmt></Document>"


def mt940(rows: list[Row]) -> Iterator[str]:
    def side(amount: Decimal) -> str:
        return "D" if amount < 0 else "C"

    yield ":20:1\n:25:1\n:60F:C260430EUR0,"
    for day, text, reference, amount, _ in rows:
        yield f":61:{day:%y%m%d%m%d}{side(amount)}{abs(amount)}NTRFNONREF".replace(".", ",")
        yield f":86:166?00TRANSFER?20EREF+{reference}?21SVWZ+Invoice?32{text}"
    yield f":62F:{side(rows[-1].balance)}260531EUR{abs(rows[-1].balance)}".replace(".", ",")


def ofx(rows: list[Row]) -> Iterator[str]:
    yield "<OFX><STMTRS><CURDEF>EUR<BANKTRANLIST>"
    for day, text, reference, amount, _ in rows:
        yield f"<STMTTRN><TRNTYPE>OTHER<DTPOSTED>{day:%Y%m%d}<TRNAMT>{amount}<FITID>{reference}<NAME>{text}</STMTTRN>"
    yield "</BANKTRANLIST></STMTRS></OFX>"


def bai2(rows: list[Row]) -> Iterator[str]:
    yield f"01,A,B,260531,0100,1,,,2/\n02,B,A,1,260531,,USD,2/\n03,1,,010,0,,,015,{rows[-1].balance * 100:.0f},,/"
    for _, text, reference, amount, _ in rows:
        yield f"16,{495 if amount < 0 else 195},{abs(amount) * 100:.0f},Z,,{reference},{text}/"
    yield "49,,2/"


def xlsx(rows: list[Row], path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(HEADER)
    for day, text, reference, amount, balance in rows:
        sheet.append([day, text, reference, *((-amount, None) if amount < 0 else (None, amount)), balance])
    book.save(path)


def samples(folder: Path) -> None:
    """With no options. A file is right if every amount is, in order, and any break in its balances is reported."""
    counts: dict[str, Counter[str]] = {}
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8"))["files"].items():
        wanted = [Decimal(amount) for each in expected["statements"] for amount in each["amounts"]]
        try:
            found = read_statement(folder / name)
        except CannotRead:
            verdict = "refused"
        else:
            is_told = any(account.breaks for account in found.accounts) or not expected["has_balance_break"]
            verdict = "right" if is_told and [line.amount for line in found.lines] == wanted else "misread"
        counts.setdefault(name.partition("/")[0], Counter())[verdict] += 1
    for kind, count in counts.items():
        print(f"{kind:8}", ", ".join(f"{count[verdict]} {verdict}" for verdict in ("right", "refused", "misread")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=100_000)
    count = parser.parse_args().lines
    if data := os.environ.get("ROUNDEL_TEST_DATA"):
        samples(Path(data, "statements"))
    rows = list(generated(count))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "xlsx")]
        xlsx(rows, paths[0])
        for write in (csv, camt, mt940, ofx, bai2):
            paths.append(Path(folder, write.__name__))
            paths[-1].write_text("\n".join(write(rows)))
        for path in paths:
            print(f"{path.name:6}{path.stat().st_size / 1e6:5.1f} MB on disk", end="", flush=True)
            subprocess.run([sys.executable, "-c", CHILD, path, str(count)], check=True)


if __name__ == "__main__":
    main()
