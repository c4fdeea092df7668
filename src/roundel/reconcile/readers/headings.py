"""What banks and ledgers call their columns and their balance rows. In each list the best comes first."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

# Before the semicolon is English. A heading from after it shows that dates are not written month first.
_ROLES = {
    "date": """booking date, posting date, post date, posted date, date posted, posted, book date, booked, entry date,
        completed date, date completed, date, transaction date, trans date, txn date, tran date, pstng date, gl date,
        effective date, settlement date, document date, doc date, created, timestamp, value date, day;
        buchungstag, buchungsdatum, buchung, boekdatum, date comptable, date de comptabilisation, datum zaúčtování,
        bokföringsdag, bokföringsdatum, bokført, bogført, kirjauspäivä, data księgowania, data contabile,
        fecha contable, datum, fecha, data, dato, date opération, date d'opération, belegdatum, f operación, tarih,
        dátum, päivämäärä, päivä, transaktionsdag, дата, дата операции, 日付, 取引日, 日期, 交易日期, valuta,
        wertstellung, f valor""",
    "amount": """amount, transaction amount, amt, billing amount, billed amount, amount in local currency,
        amount in local cur, amount in lc, local crcy amt, company code currency value, net amount, gross, total,
        gross amount, net, value, sum, movement; betrag, umsatz, betrag in hauswährung, betrag hw, montant, importe,
        importo, bedrag, transactiebedrag, belopp, beløb, beløp, määrä, summa, kwota, zaúčtovaná částka, částka, objem,
        suma, valor, montante, monto, összeg, tutar, brutto, netto, сумма, сумма платежа, 金額, 金额""",
    "debit": """debit, debits, debit amount, amount debit, dr, dr amount, amount dr; soll, umsatz soll, débit,
        debet, débito, debe, dare, borç, дебет, 借方""",
    "credit": """credit, credits, credit amount, amount credit, cr, cr amount, amount cr; haben, umsatz haben,
        crédit, kredit, crédito, haber, avere, alacak, кредит, 贷方, 貸方""",
    "in": """money in, paid in, in, receipts, receipt, received, deposits, deposit, deposit amount, deposit amt,
        inflow, income, lodgements, increase, amount in, amount received, funds in, cash in, bank in, additions,
        deposits and credits, deposits credits, deposits additions, incoming; eingang, einnahmen, einnahme,
        gutschrift, bij, inn, inn på konto, innskudd, insättning, indsat, entrate, accrediti, recettes, abono, abonos,
        ingresos, entradas, entrada, uznania, příjem, приход, 入金, 入金額, お預入れ, 收入""",
    "out": """money out, paid out, out, payments, payment, spent, paid, withdrawals, withdrawal, withdrawal amount,
        withdrawal amt, outflow, expenditure, expenses, expense, disbursements, decrease, amount out, amount paid,
        payment amount, funds out, cash out, bank out, subtractions, withdrawals and debits, withdrawals debits,
        withdrawals subtractions, outgoing; ausgang, ausgaben, ausgabe, belastung, lastschrift, af, ut, ut fra konto,
        uttak, uttag, hævet, uscite, addebiti, dépenses, cargo, cargos, gastos, saídas, saída, obciążenia, výdaj,
        расход, 出金, 出金額, お引出し, 支出""",
    "balance": """balance, running balance, running bal, bal, ledger balance, closing balance, account balance,
        running total, cumulative; saldo, kontostand, solde, zůstatek, egyenleg, bakiye, остаток, 残高, 余额""",
    "flag": """debit credit, credit debit, dr cr, cr dr, d c, c d, debit credit indicator, credit debit indicator,
        sign, direction, in out, type, transaction type, trans type, source; soll haben, soll haben kennzeichen, s h,
        af bij, sens, typ, tipo, umsatzart""",
    "fee": "fee, fees, commission; gebühr, gebühren, frais, poplatek, comisión",
    "description": """description, transaction description, details, transaction details, narrative, narration,
        particulars, memo, memo description, line description, line memo, text, item text, transaction, reason, purpose,
        remarks, transaction remarks, message, desc, notes, note, comment, additional description; buchungstext,
        verwendungszweck, vwz, beschreibung, vorgang, libellé, libellé opération, détail, communication, concepto,
        descripción, descrizione, causale, descrição, histórico, omschrijving, mededelingen, tekst, beskrivning,
        beskrivelse, forklaring, rubrik, viesti, selitys, opis, opis operacji, tytuł, zpráva, poznámka, popis,
        közlemény, описание, назначение платежа, 摘要, 内容""",
    "party": """payee, payer, payee payer, payer payee, payee name, counterparty name, counter party, partner name,
        name, contact, merchant, merchant name, beneficiary, customer, supplier, vendor, customer supplier, entity,
        paid to, received from, party, counterparty; auftraggeber empfänger, beguenstigter zahlungspflichtiger,
        auftraggeber begünstigter, name zahlungsbeteiligter, zahlungsempfänger, empfänger, auftraggeber, naam,
        naam omschrijving, naam tegenpartij, bénéficiaire, tiers, beneficiario, mottagare, saaja maksaja, kontrahent,
        název protiúčtu""",
    "reference": """reference, ref, payment reference, end to end id, customer reference, your reference,
        reference number, reference no, ref no, ref number, transaction reference, chq ref no, sepa reference, num,
        document number, document no, doc no, documentno, assignment, voucher, voucher no, vch no, invoice, invoice no,
        number, bank reference, transaction id, no, id; referenz, kundenreferenz, belegfeld, belegnummer, beleg,
        belegnr, zuordnung, référence, pièce, referencia, riferimento, referentie, betalingskenmerk, referens, viite,
        viitenumero, vs, variabilní symbol, documento, n de transaction, id transakce""",
    "cheque": """cheque, cheque number, cheque no, chq, chq no, check, check number, check no, check num,
        check or slip, serial, serial number; schecknummer, scheck nr, n de chèque, numéro de chèque""",
    "account": """bank account, own account, account number, account no, account, g l account, account name,
        account code, product, iban; auftragskonto, iban auftragskonto, iban bban, rekening, rekeningnummer,
        číslo účtu, produit, numéro de compte, compte, cuenta, sachkonto, konto, kontonummer""",
    "currency": """currency, ccy, curr, currency code, account currency, local currency; währung, whg, wkz umsatz,
        devise, monn, monnaie, moneda, divisa, moeda, munt, muntsoort, waluta, měna, měna účtu, валюта""",
    "status": "status, state, transaction status; info, statut, estado, stato",
}
ROLES = tuple(_ROLES)
# A heading that is not in the lists may still have a word that gives it away.
_TELLING_WORDS = {
    "date": r"\bdate\b|datum|dato\b|\bfecha\b|^data\b|päivä|paiva",
    "balance": r"balance|saldo|\bsolde\b|kontostand",
    "out": r"withdrawal|\b(?:paid|money) out|\bpayments\b",
    "in": r"deposit|\b(?:paid|money) in\b|\breceipts\b",
    "debit": r"\bdebits?\b(?!.*(?:credit|card|account))",
    "credit": r"(?<!debit )\bcredits?\b(?!.*(?:debit|card|account|limit))",
    "amount": r"amount|betrag|montant|importe|importo|bedrag|belopp|kwota",
    "description": r"descri|narrat|\bdetails\b|\bmemo\b|libelle|omschrijving",
    "reference": r"\bref(?:erence)?\b",
}
# Words that make a column another than the one its role needs, as in "Original amount" or "Opening balance".
_QUALIFIER = re.compile(
    r"orig|foreign|\bfx\b|\btax\b|\bvat\b|\bfee|\bdue\b|ursprung|opening|before|start|begin|francs|mandat|compensation|impact"
)
# What a known heading may have around it, as in "Amount (GBP)" or "Betrag in EUR".
_DECORATION = re.compile(r"\(.*?\)|\[.*?\]|(?<=.)\b(?:(?:in|en) )?(?:[A-Z]{3}|[Ee]uros?)$|[ _](?:eur|gbp|usd)$|\d+$")

MAX_HEADING_LENGTH = 60
MAX_HEADING_WORDS = 5  # for a heading that is not in the lists
UNLISTED_RANK = 100
DECORATION_PENALTY = 0.5

# What a cell may say of the way that the money went, besides the headings of those four roles.
_FLAGS = {
    "debit": "d, db, dbit, s, deb",
    "credit": "c, h, crdt, cre, k",
    "in": "br, sr, cr receipt, bank receipt, customer receipt, sales receipt, receive money, receivable payment",
    "out": """bp, pp, bank payment, supplier payment, spend money, payable payment, bill payment, cheque, check,
        fee, charge, purchase""",
}


class Heading(NamedTuple):
    """What a column's heading says about it."""

    role: str  # empty if it says nothing
    rank: float  # among the headings of that role; the lowest is best
    foreign: bool  # it is not English


_UNKNOWN = Heading("", 0, foreign=False)


def folded(text: str) -> str:
    """In lower case, with no accents, and with a space for each run of punctuation."""
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def listed(text: str) -> list[str]:
    """The names in a list that has commas or semicolons between them."""
    return [" ".join(name.split()) for name in re.split("[,;]", text)]


def _keys(text: str) -> list[str]:
    """What a heading is looked up by. A second key has no accented letters, so that it survives a wrong code page."""
    keys = [folded(text).replace(" ", "")]
    unaccented = re.sub(r"[^a-z\d]", "", unicodedata.normalize("NFC", text).lower())
    if len(unaccented) > 3 and not text.isascii():
        keys.append("~" + unaccented)
    return list(filter(None, keys))


@cache
def _listed_headings() -> dict[str, Heading]:
    headings: dict[str, Heading] = {}
    for role, names in _ROLES.items():
        english = len(listed(names.partition(";")[0]))
        for rank, name in enumerate(listed(names)):
            for key in _keys(name):
                headings.setdefault(key, Heading(role, rank, foreign=rank >= english))
    return headings


@lru_cache(4096)
def role_of(heading: str) -> Heading:
    """What a heading says: as it is listed, or else without its decoration, or else by one of its words."""
    if not heading or len(heading) > MAX_HEADING_LENGTH:
        return _UNKNOWN
    return _as_listed(heading) or _undecorated(heading) or _by_telling_word(heading) or _UNKNOWN


def _as_listed(heading: str) -> Heading | None:
    headings = _listed_headings()
    return next((headings[key] for key in _keys(heading) if key in headings), None)


def _undecorated(heading: str) -> Heading | None:
    """A listed heading with something around it: `Amount (GBP)` is the amount, but `Amount (original)` is not."""
    found = _as_listed(_DECORATION.sub("", heading.strip(" :*")))
    # After the German "ohne", such a word says what the column leaves out, and not what it holds.
    if not found or (_QUALIFIER.search(folded(heading)) and "ohne" not in heading):
        return None
    return found._replace(rank=found.rank + DECORATION_PENALTY)


def _by_telling_word(heading: str) -> Heading | None:
    """A short heading that is not listed may have a word that is, as "LedgerPostingDate" has."""
    words = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))
    if (
        len(words.split()) > MAX_HEADING_WORDS
        or _QUALIFIER.search(words)
        or re.search(r"currency|\btype\b|\d\d", words)
    ):
        return None
    for role, pattern in _TELLING_WORDS.items():
        if re.search(pattern, words):
            return Heading(role, UNLISTED_RANK, foreign=False)
    return None


@lru_cache(4096)
def flag_of(text: str) -> str:
    """Which way a cell such as `DR` or `Receipt` says that the money went: debit, credit, in or out."""
    if text in ("+", "-"):
        return "in" if text == "+" else "out"
    heading = role_of(text)
    if heading.role in _FLAGS and heading.rank < UNLISTED_RANK:
        return heading.role
    return next((way for way, names in _FLAGS.items() if folded(text) in listed(names)), "")
