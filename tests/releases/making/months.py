"""Three months in a chain: March is signed and then reopened, April is signed, and May is open."""

from decimal import Decimal
from pathlib import Path

from roundel.reconcile import Months, Policy, acts, reconcile

BANK = Path("bank")
POLICY = Policy("Dana", flag_days=45, stale_months=5, accounts={"bank": "1200", "charges": "7901"})
OLD_CHEQUE = "Date,Description,Reference,Amount\n{},Cheque 000101 Hexley Signs,000101,-150.00\n"
# Each side's lines, as a day, a description, a reference and an amount.
LINES = {
    "2026-03": (
        [(13, "FPI ACME INV-301", "", "400.00"), (20, "BACS NORTHWAY FREIGHT", "", "-120.00")],
        [(13, "Acme Ltd", "INV-301", "400.00"), (19, "Northway Freight", "", "-120.00"), (30, "Birch", "", "75.00")],
    ),
    "2026-04": (
        [(1, "FPI BIRCH", "", "75.00"), (16, "BACS KESTREL SECURITY", "", "-97.50"), (30, "ACCOUNT FEE", "", "-5.00")],
        [(15, "Marlow Cleaning", "", "-97.50"), (28, "Redcar Pallets", "000102", "-64.80")],
    ),
    "2026-05": (
        [
            (5, "CHEQUE 000102", "", "-64.80"),
            (13, "FPI DUNMORE FOODS INV-502", "", "982.00"),
            (14, "BACS KESTREL SECURITY", "", "-99.00"),
            (15, "BACS COASTAL HAULAGE", "", "-310.00"),
            (18, "FPI EASTLEIGH PHARMA", "", "222.00"),
            (19, "BACS PENNINE PARCELS", "", "-41.00"),
            (22, "BACS TOLLGATE FUEL", "", "-495.00"),
            (27, "FPI LARKFIELD RETAIL", "", "742.00"),
        ],
        [
            (1, "Bank charges April", "", "-5.00"),
            (13, "Dunmore Foods", "INV-502", "1000.00"),
            (13, "Marlow Cleaning", "", "-99.00"),
            (14, "Oakham Ceramics", "", "-310.00"),
            (17, "Eastleigh Pharma", "", "222.00"),
            (18, "Pennine Parcels", "", "-41.00"),
            (21, "Tollgate Fuel", "", "-459.00"),
        ],
    ),
    "2025-12": (
        [(15, "FPI ACME INV-120", "", "250.00"), (31, "ACCOUNT FEE", "", "-5.00")],
        [(14, "Acme Ltd", "INV-120", "250.00"), (30, "Birch", "", "60.00")],
    ),
}


def write_files(month, *openings):
    """Gives the statement's and the cashbook's closing balances."""
    closings = []
    for side, lines, balance in zip(("statement", "cashbook"), LINES[month], map(Decimal, openings), strict=True):
        rows = ["Account number,31550928", "Currency,GBP", "", "Date,Description,Reference,Amount,Balance"]
        rows.append(f"{month}-01,Opening balance,,,{balance}")
        for day, description, reference, amount in lines:
            balance += Decimal(amount)
            rows.append(f"{month}-{day:02},{description},{reference},{amount},{balance}")
        (BANK / f"{side}-{month}.csv").write_text("\n".join(rows) + "\n")
        closings.append(balance)
    return closings


def prepare(month, previous=None, **options):
    files = (BANK.absolute() / f"{side}-{month}.csv" for side in ("statement", "cashbook"))
    months = Months()
    made = reconcile(*files, previous and months.previous(previous), preparer="Ana", policy=POLICY, **options)
    return months.keep(made).name


def make_chain():
    BANK.mkdir()
    months = Months()
    (BANK / "opening-2026-03.csv").write_text(OLD_CHEQUE.format("2026-01-14"))
    balances = write_files("2026-03", "1000.00", "850.00")
    march = prepare("2026-03", opening_items=BANK.absolute() / "opening-2026-03.csv", ledger_balance=balances[1])
    with months.editing(march) as month:
        acts.decide(month, ["F1"], "carry forward", by="Dana")
        acts.sign(month, by="Dana", comment="The first month.")

    balances = write_files("2026-04", *balances)
    with months.editing(prepare("2026-04", march, ledger_balance=balances[1])) as month:
        acts.accept(month, "B2", by="Ana", comment="They trade under that name.")
        acts.decide(month, ["F1"], "carry forward", by="Dana")
        acts.sign(month, by="Dana")

    balances = write_files("2026-05", *balances)
    with months.editing(prepare("2026-05", "2026-04")) as month:
        acts.accept(month, "B2", by="Ana", comment="Their bank's fee.")
        acts.reject(month, "B4", by="Ana", comment="Another supplier.")
        acts.unmatch(month, "B5", by="Ben")
        acts.match(month, ["B5", "C5"], by="Ben", comment="It was right.")
        acts.unmatch(month, "B6", by="Ana")
        acts.decide(month, ["F1"], "write back", by="Dana", comment="They have closed.")
    cashbook = BANK / "cashbook-2026-05.csv"
    cashbook.write_text(cashbook.read_text().replace("Pennine Parcels", "Pennine Parcels Ltd"))  # an act lapses
    prepare("2026-05", "2026-04", ledger_balance=balances[1])

    with months.editing(march) as month:
        acts.reopen(month, by="Dana", reason="A late journal.")


def close_options():
    """The files and options of a month for `roundel close`, whose old cheque needs a decision."""
    write_files("2025-12", "500.00", "350.00")
    (BANK / "opening-2025-12.csv").write_text(OLD_CHEQUE.format("2025-10-14"))
    return [
        *("--statement", BANK / "statement-2025-12.csv", "--cashbook", BANK / "cashbook-2025-12.csv"),
        *("--opening-items", BANK / "opening-2025-12.csv", "--ledger-balance", "660.00", "--as-of", "2025-12-31"),
        *("--preparer", "Ana", "--reviewer", "Dana", "--flag-days", "40", "--stale-months", "4"),
        *("--journal-account", "charges=7901", "--dates", "ymd", "--decimal", ".", "--column", "amount=Amount"),
    ]
