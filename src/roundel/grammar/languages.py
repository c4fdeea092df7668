"""The words that the main European languages put beside numbers and in dates. They are listed only here.

They are German, French, Spanish, Italian, Portuguese, Dutch, Swedish, Danish, Norwegian, Finnish and Polish. Words are
in lower case with commas between them, and a point marks an abbreviation. Most that English shares are left out.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

_T = TypeVar("_T")
WORD_END = r"(?![^\W\d_])"  # a pattern


def _listed(words: str) -> list[str]:
    return [word.strip() for word in words.split(",")]


def _by_word(table: dict[_T, str]) -> dict[str, _T]:
    return {word: meaning for meaning, words in table.items() for word in _listed(words)}


# By their power of ten. Outside English and Brazil, a "billion" is a million millions.
SCALES = _by_word({
    3: """tausend, tausenden, tsd., millier, milliers, mila, migliaia, milhar, milhares, duizend, duizenden,
        duizendtallen, tusen, tusental, tusentals, tusind, tusinde, tusinder, tuhatta, tys., tysiąc, tysiąca, tysiące,
        tysięcy, tysiącach""",
    6: """millionen, mio., millón, millon, millones, milione, milioni, milhão, milhões, milhoes, miljoen, miljoenen,
        miljon, miljoner, millioner, miljoona, miljoonaa, mln., milion, miliona, miliony, milionów, milionach""",
    9: """milliarde, milliarden, mrd., milliard, milliards, mrds., mil millones, miles de millones, millardo, millardos,
        miliardo, miliardi, mld., mil milhões, milhares de milhões, bilhão, bilhões, bilhoes, miljard, miljarden,
        miljarder, milliarder, miljardi, miljardia, miliard, miliarda, miliardy, miliardów, miliardach""",
    12: """billionen, billón, billones, bilione, bilioni, bilião, biliões, trilhão, trilhões, biljoen, biljon, biljoner,
        billioner, biljoonaa, bilion, biliona, biliony, bilionów""",
})  # fmt: skip
# These have other meanings too, so they count only before a currency.
SCALES_OF_MONEY = _by_word({3: "mille, miles de, tus.", 6: "mill.", 9: "md., mds., mdr., mia.", 12: "bio."})
# These mean something else in English, so they count only among the words of their own languages.
FALSE_FRIENDS = {
    "mil": (3, ("es", "pt")),
    "mille": (3, ("fr", "it")),
    "me": (6, ("fr",)),  # M€, where the sign cannot be typed
    "mde": (9, ("fr",)),
    "mdse": (9, ("fr",)),
    "mi": (6, ("pt",)),
    "bi": (9, ("pt",)),
    "billion": (12, ("de", "fr", "da")),
    "billions": (12, ("fr",)),
    "bln": (12, ("pl",)),
}
# What is joined to a currency, as in TEUR, MSEK and mdkr. Here the case matters.
PREFIXES = _by_word({3: "k, K, t, T", 6: "m, M, mn, Mn", 9: "md, Md, Mds, mrd, Mrd, B, G"})

# "kr" stays a sign, since three countries share it.
CURRENCIES = _by_word({
    "EUR": "euroa, euron, euroina, euro's, euro\u2019s",
    "USD": "us-dollar, us-dollars, dollars us, dollars américains, dólares estadounidenses, dollari usa",
    "$": "dólar, dólares, dolares, dollaro, dollari, dolarów, dolarach",
    "GBP": "pfund, livres sterling, libras esterlinas, sterline",
    "CHF": "franken, schweizer franken, francs suisses, franchi svizzeri, sfr.",
    "BRL": "reais",
    "kr": "kr., kronor, kroner",
    "PLN": "zł, zl, złoty, złote, złotych",
})  # fmt: skip
OF = _listed("de, di, d', d\u2019")  # between a scale and its currency
IN = _listed("in, en, em, i, w")  # before a note's unit
# What a note may say beside its currency and still mean ones.
NOTE_WORDS = _listed(
    """alle, angaben, beträge, werte, vollen, ganzen, montants, exprimés, importes, cifras, expresado, expresados,
    importi, valori, unità, valores, bedragen, hele, belopp, hela, beløb, beløp, tall, kwoty, dane, pełnych"""
)
EXCEPT = _listed(
    "außer, ausgenommen, sauf, excepto, salvo, eccetto, tranne, exceto, behalve, tenzij, utom, z wyjątkiem"
)

# A hundredth, and a hundredth of that.
RATES = _by_word({
    -2: """prozent, prozentpunkt, prozentpunkte, prozentpunkten, %-punkte, %-punkten, pour cent, pourcent,
        point de pourcentage, points de pourcentage, por ciento, punto porcentual, puntos porcentuales, per cento,
        percento, punto percentuale, punti percentuali, por cento, ponto percentual, pontos percentuais, procent,
        procentpunt, procentpunten, procentenhet, procentenheter, procentpoint, prosent, prosentpoeng, prosenttia,
        prosenttiyksikköä, proc., punkt procentowy, punktu procentowego, punkty procentowe, punktów procentowych""",
    -4: """basispunkt, basispunkte, basispunkten, point de base, points de base, puntos básicos, punti base,
        pontos base, pontos-base, basispunten, baspunkter, basispunkter, basispoint, punktów bazowych""",
})  # fmt: skip
MINUS = _listed("moins, menos, meno, miinus, ./.")
NOT_MINUS = _listed("au, du, ou, al, lo, o, a, ao, pelo, cuando, quanto")  # before those, as in "au moins"
BEFORE_AMOUNT = _listed("auf, von, bei, um, betrug, de, à, di, van, op, på, till, til")  # a dash after one is a minus
TO = _listed("bis, auf, à, a, tot, naar, till, til, do")  # between the ends of a range
BETWEEN = _by_word({
    "zwischen": "und", "entre": "et, y, e", "tussen": "en", "mellan": "och", "mell": "og",
})  # fmt: skip
NUMBERED_THINGS = _listed(
    """seite, anhangangabe, ziffer, tz., zeile, tabelle, tableau, ligne, nota, página, pagina, tabla, tabella, tabela,
    anhang, toelichting, sida, sidan, strona, stronie"""
)

MONTHS = _by_word({
    1: "januar, jänner, janvier, enero, gennaio, januari, tammikuu, tammikuuta, styczeń, stycznia, styczniu",
    2: """februar, février, fevrier, febrero, febbraio, fevereiro, februari, helmikuu, helmikuuta, luty, lutego,
        lutym""",
    3: "märz, maerz, marzo, março, maart, marts, maaliskuu, maaliskuuta, marzec, marcu",
    4: "aprile, huhtikuu, huhtikuuta, kwiecień, kwietnia, kwietniu",
    5: "toukokuu, toukokuuta, maju",
    6: "juin, junio, giugno, junho, kesäkuu, kesäkuuta, czerwiec, czerwca, czerwcu",
    7: "juillet, luglio, julho, heinäkuu, heinäkuuta, lipiec, lipca, lipcu",
    8: "août, aout, agosto, augusti, elokuu, elokuuta, sierpień, sierpnia, sierpniu",
    9: "septembre, septiembre, settembre, setembro, syyskuu, syyskuuta, wrzesień, września, wrześniu",
    10: """oktober, octobre, octubre, ottobre, outubro, lokakuu, lokakuuta, październik, października,
        październiku""",
    11: "novembre, noviembre, novembro, marraskuu, marraskuuta, listopad, listopada, listopadzie",
    12: """dezember, décembre, decembre, diciembre, dicembre, dezembro, desember, joulukuu, joulukuuta, grudzień,
        grudnia, grudniu""",
})  # fmt: skip
# These are also names or other words, so they count only beside a day or a year.
MONTHS_IN_DATES = _by_word({
    1: "janeiro, janv., ene.", 2: "févr., fev.", 3: "mars, marca, mrz., mär., mrt.", 4: "avril, abril, avr., abr.",
    5: "mai, mayo, maggio, maio, mei, maj, maja", 6: "juni", 7: "juli, julio, juil.", 8: "augustus", 10: "okt.",
    12: "dez., déc., dic.",
})  # fmt: skip
BEFORE_DAY = _listed("am, zum, vom, bis, dem, den, per, pr.")
ORDINALS = _by_word({
    1: """erste, ersten, erstes, premier, primer, primero, primo, primeiro, eerste, första, første, ensimmäinen,
        pierwszy, pierwszym, pierwszego, pierwsze""",
    2: """zweite, zweiten, zweites, deuxième, second, segundo, secondo, tweede, andra, andet, andre, toinen, drugi,
        drugim, drugiego, drugie""",
    3: """dritte, dritten, drittes, troisième, tercer, terzo, terceiro, derde, tredje, kolmas, trzeci, trzecim,
        trzeciego""",
    4: """vierte, vierten, viertes, quatrième, cuarto, quarto, vierde, fjärde, fjerde, neljäs, czwarty, czwartym,
        czwartego""",
})  # fmt: skip
ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4}  # as Polish and Italian count quarters
ORDINAL_ENDINGS = _listed("., er, re, e, ème, eme, ste, de, o, º, °, .º, .er, :a, :e")  # after a digit
QUARTER = _listed("quartal, quartals, trimestre, kwartaal, kvartal, kvartalet, neljännes, kwartał, kwartale, kwartału")
HALF = _listed(
    """halbjahr, halbjahres, halbjahrs, hj., semestre, halfjaar, halvår, halvåret, vuosipuolisko, półrocze, półroczu,
    półrocza"""
)
FISCAL_YEAR = _listed(
    """geschäftsjahr, geschäftsjahres, geschäftsjahrs, gj, exercice, ejercicio, esercizio, exercício, boekjaar,
    räkenskapsår, räkenskapsåret, regnskabsår, regnskabsåret, regnskapsår, regnskapsåret, tilikausi"""
)
MONTHS_LONG = _listed("monate, monaten, mois, meses, mesi, maanden, månader, måneder, kuukautta, miesiące, miesięcy")
MONTH_COUNTS = _by_word({
    3: "drei, trois, tres, três, tre, drie, trzy", 6: "sechs, six, seis, sei, zes, sex, seks, sześć",
    9: "neun, neuf, nueve, nove, negen, nio, ni, dziewięć", 12: "zwölf, douze, doce, dodici, doze, twaalf, tolv",
})  # fmt: skip

# Common words that show a sentence's language, for the false friends.
_COMMON = {
    "en": "the, of, and, to, was, were, is, are, for, from, by, with, at, or, that, it",
    "de": "der, die, das, und, von, auf, betrug, beträgt, rund, eine, einer, bei, mit, über, ist, im",
    "fr": "le, la, les, de, des, du, d, et, à, est, une, sur, pour",
    "es": "el, la, los, las, de, del, y, fue, fueron, por, con, una, unos, pesos, dólares, hay, tiene",
    "it": "il, la, di, del, della, e, è, sono",
    "pt": "o, os, de, da, do, em, e, foi, foram, com, uma, reais, dólares",
    "da": "og, på, til, er, af, av, var, kr, kroner",
    "pl": "w, na, z, do, się, wyniósł, wyniosły, zł, złotych, dolarów",
}
_LETTERS = re.compile(r"[^\W\d_]+")
_ONLY_LETTERS = bytes(ord(letter.lower()) if letter.isalpha() else ord(" ") for letter in map(chr, range(128))) * 2


def words_in(text: str) -> list[str]:
    """A text's runs of letters, in lower case. It is asked of all English text too, so it must be quick."""
    if text.isascii():
        return text.encode().translate(_ONLY_LETTERS).decode().split()
    return _LETTERS.findall(text.lower())


def is_written_in(text: str, languages: Iterable[str]) -> bool:
    """Whether a text has more of the common words of one of these languages than of English."""
    words = set(words_in(text))
    english = len(words.intersection(_listed(_COMMON["en"])))
    return any(len(words.intersection(_listed(_COMMON[language]))) > english for language in languages)


def first_words(*tables: Iterable[str]) -> frozenset[str]:
    """The first word of each entry, for a quick look at whether a text may have one."""
    return frozenset(word for table in tables for entry in table for word in words_in(entry)[:1])


def any_of(words: Iterable[str], point: str = r"\.?") -> str:
    """A pattern for any of these words, in any case. `point` is the pattern for an abbreviation's point."""
    choices = []
    for word in sorted(words, key=len, reverse=True):
        is_abbreviation = word.endswith(".") and word[0].isalpha()
        choices.append(re.escape(word[:-1]) + point if is_abbreviation else re.escape(word))
    return "(?i:" + "|".join(choices).replace(r"\ ", r"\s") + ")"


def meaning(written: str, table: dict[str, _T]) -> _T | None:
    """What a table gives for a text that `any_of` matched."""
    word = " ".join(written.lower().split()).removesuffix(".")
    return table.get(word, table.get(f"{word}."))
