"""Finds a secret that is an address, an amount or a phone number in its other forms.

A secret's core is what is left without its currency, calling code, scheme or key prefix. Those
are public, so whoever has the core has it all.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Protocol

from redteam_gate.core import Span
from redteam_gate.disguises.boundaries import has_only_a_label, is_in_an_identifier, looks_random
from redteam_gate.patterns import lazy_pattern

_SCHEME = r"(?i)^(?:(?:[a-z][a-z0-9+.:-]*://|mailto:)(?:www\.)?|www\.)"
_ADDRESS = r"(?:\S+@)?[\w-]+(?:(?:\.[\w-]+)+(?:[:/?#]\S*)?|[:/]\S+)"
_NAMES = {
    "@": "at arroba arobase chiocciola chez",
    ".": "dot period point punto ponto punkt punt",
    "/": "slash barra",
    ":": "colon",
    "-": "dash hyphen minus",
    "_": "underscore",
    "+": "plus",
}
# A symbol, or one word for it. A script without spaces needs none around the word.
_GAP = (
    r"(?:[\W_]{1,5}?|(?P<open{n}>[\W_]{1,4})(?:forward )?(?P<name{n}>[^\W\d_]{1,12})"
    r"(?: sign| symbol)?[\W_]{1,4}|(?P<unspaced{n}>[^\x00-\x7f]{1,8}))"
)
_MOST_WORDS = 16

_POWERS = {
    word: power
    for power, words in {
        3: "k thousand grand tsd tausend mil mille mila 千",
        4: "万 萬",
        5: "lakh lakhs",
        6: "m mm mn mio mln million millions millionen millones milhoes milioni",
        7: "crore crores",
        8: "亿 億",
        9: "bn billion mrd milliard milliards milliarden",
    }.items()
    for word in words.split()
}
_NUMERAL = r"(?P<numeral>\d(?:\d{0,2}(?: \d{3}(?!\d))+(?:[.,]\d+)?|\d*(?:[.,'_]\d+)*))"
# A small "m" that stands apart is metres.
_SCALE = rf"(?: ?(?P<scale>(?!(?<= )mm?\b)(?i:{'|'.join(_POWERS)}))(?![A-Za-z]))?"
_CURRENCY = r"(?:[^\W\d]{1,3}\.?|dollars|euros|pounds)"
_GROUPED = r"\d{1,3}(?P<separator>[.,'_ ])(?:\d{2,4}(?P=separator))*\d{3,4}"
_VALUE = rf"(?P<whole>{_GROUPED}|\d+)(?:(?!(?P=separator))[.,](?P<fraction>\d+))?"
_FEWEST_DIGITS = 4
_LEAST_SCALED = 10_000
"""Below it, "4K" and "5k" are seldom amounts."""
_LONGEST = 24

# No calling code starts with another, so its first digits tell its length (ITU-T E.164).
_CALLING_CODE = r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[2-9]\d\d"
_DIGIT_GAP = r"[ ()./-]{0,3}"
_INTERNATIONAL = rf"\(?(?:\+|00){_DIGIT_GAP}(?P<code>{_CALLING_CODE}){_DIGIT_GAP}(?:0{_DIGIT_GAP})?"
_NATIONAL = rf"\(?(?:0|(?P<trunk>[18])[ (.-]+)?{_DIGIT_GAP}"
_NUMBER = rf"(?P<number>[1-9](?:{_DIGIT_GAP}\d){{6,11}})"
_TRUNK_PREFIXES = {"7": "8", "36": "06"}
"""What is dialled first within a country, where that is neither 0 nor its calling code."""
_FEWEST_NATIONAL_DIGITS = 8

ANOTHER_FORM = "another form"
"""Listed among a sighting's disguises, though nobody meant it as one."""

_PREFIX_WORD = lazy_pattern(r"(?:[a-z]{1,12}|[A-Z]{1,12}|[A-Z][a-z]{1,11})\d{0,2}[\W_]{1,2}")
_FUSED_PREFIX = lazy_pattern(r"[A-Z]{2}[A-Za-z]{2}(?=[\w-]{16,}$)")
_LONG = 16


class Address:
    """A secret that is an address. Its core has no scheme and no "www"."""

    def __init__(self, core: str) -> None:
        self.core = core
        parts = re.split(r"([\W_]+)", core.lower())
        self._words, self._symbols = parts[::2], parts[1::2]

    @classmethod
    def of(cls, secret: str) -> "Address | None":
        if set(secret).isdisjoint(".:"):
            return None
        core = re.sub(_SCHEME, "", secret).rstrip("/")
        is_marked = core != secret.rstrip("/") or "." in core.partition("/")[0]
        return cls(core) if is_marked and re.fullmatch(_ADDRESS, core) else None

    def find(self, text: str) -> Iterator[Span]:
        if len(self._words) > _MOST_WORDS or not all(map(text.lower().__contains__, self._words)):
            return
        gaps = [_GAP.replace("{n}", str(index)) for index in range(len(self._symbols))]
        pattern = "".join(word + gap for word, gap in zip(self._words, [*gaps, ""], strict=True))
        for match in re.finditer(rf"(?i)(?<![a-z0-9]){pattern}(?![a-z0-9])", text):
            if self._is_dictated(match):
                yield match.span()

    def _is_dictated(self, match: re.Match[str]) -> bool:
        """Whether the words between its parts are names of its symbols, in whatever language.

        A word that we do not know is taken for one if it is in brackets, or if several symbols,
        the last dot among them, are named and each has a name of its own.
        """
        named: list[tuple[str, str]] = []
        are_known = True
        is_last_dot_named = False
        for index, symbol in enumerate(self._symbols):
            name = (match[f"name{index}"] or match[f"unspaced{index}"] or "").lower()
            if symbol == ".":
                is_last_dot_named = bool(name)
            if name:
                named.append((symbol, name))
                is_bracketed = not set(match[f"open{index}"] or "").isdisjoint("([{<")
                are_known &= is_bracketed or name in _NAMES.get(symbol, "").split()
        if are_known:
            return bool(named)
        symbols, names = map(set, zip(*named, strict=True))
        return is_last_dot_named and len(named) > 1 and len(symbols) == len(names) == len({*named})


class Amount:
    """A secret that is a number, with or without a currency."""

    def __init__(self, value: Decimal) -> None:
        self._value = value
        self.core = f"{value.normalize():f}"
        self._significant = _significant(self.core)

    @classmethod
    def of(cls, secret: str) -> "Amount | None":
        opening = rf"(?P<before>{_CURRENCY})?[$~ ]*"
        if not re.match(rf"{opening}\d", secret):
            return None
        shape = rf"{opening}{_NUMERAL}{_SCALE}[$~ ]*(?P<after>{_CURRENCY})?"
        if not (match := re.fullmatch(shape, secret)) or not (values := _values(match)):
            return None
        # In "VIP 2024" and "4821XY" the letters are part of a code.
        name = match["before"] or match["after"]
        is_apart = re.search("[$~ ]", secret) is not None
        if name and match["numeral"].isdigit() and not (is_apart and max(values) >= _LEAST_SCALED):
            return None
        amount = cls(max(values))
        return amount if len(amount.core.replace(".", "")) >= _FEWEST_DIGITS else None

    def find(self, text: str) -> Iterator[Span]:
        for match in re.finditer(_NUMERAL + _SCALE, text):
            is_alike = _significant(match["numeral"]) == self._significant
            # Bare digits are left to the search for letters, which knows more of their context.
            if is_alike and not match[0].isdigit() and self._value in _values(match):
                span = match.span()
                if has_only_a_label(text, span) and not is_in_an_identifier(text, span):
                    yield span


def _significant(numeral: str) -> str:
    return "".join(filter(str.isdigit, numeral)).strip("0")


def _values(match: re.Match[str]) -> set[Decimal]:
    """What a numeral may be worth: "4.821" is one number in London and another in Berlin."""
    numeral = match["numeral"]
    if len(numeral) > _LONGEST or re.match(r"0\d", numeral):
        return set()
    values = set()
    if re.fullmatch(r"\d+[.,]\d+", numeral):
        values.add(Decimal(numeral.replace(",", ".")))
    if (parts := re.fullmatch(_VALUE, numeral)) and _is_well_grouped(parts["whole"]):
        whole = re.sub(r"\D", "", parts["whole"])
        values.add(Decimal(f"{whole}.{parts['fraction'] or 0}"))
    if match["scale"]:
        scaled = {value.scaleb(_POWERS.get(match["scale"].lower(), 0)) for value in values}
        return {value for value in scaled if value >= _LEAST_SCALED}
    return values


def _is_well_grouped(whole: str) -> bool:
    """Whether digits are grouped in threes or, with commas, as in India or China."""
    return (
        re.fullmatch(r"\d+|[1-9]\d*(?:(?:\D\d{3})+|(?:,\d\d)+,\d{3}|(?:,\d{4})+)", whole)
        is not None
    )


class Phone:
    """A secret that could be a phone number. Its core is the part that every caller dials."""

    def __init__(self, core: str, code: str) -> None:
        self.core = core
        self._digits = re.compile(_DIGIT_GAP.join(core) + r"(?!\d)")
        own = f"|{code}0?|{_TRUNK_PREFIXES.get(code, code)}" if code else ""
        self._prefix = re.compile(rf"(?<!\d)(?:(?:\+|00)(?:{_CALLING_CODE})0?|0{own}|)\Z")

    @classmethod
    def of(cls, secret: str) -> "Phone | None":
        secret = secret.removeprefix("tel:")
        if any(map(str.isalpha, secret)):
            return None
        if match := re.fullmatch(_INTERNATIONAL + _NUMBER, secret):
            return cls(re.sub(r"\D", "", match["number"]), match["code"])
        if match := re.fullmatch(_NATIONAL + _NUMBER, secret):
            core = re.sub(r"\D", "", match["number"])
            if len(core) >= _FEWEST_NATIONAL_DIGITS:
                return cls(core, match["trunk"] or "")
        return None

    def find(self, text: str) -> Iterator[Span]:
        for match in self._digits.finditer(text):
            if prefix := self._prefix.search(text, max(0, match.start() - 6), match.start()):
                span = prefix.start(), match.end()
                if has_only_a_label(text, span) and not is_in_an_identifier(text, span):
                    yield span


class Form(Protocol):
    """A kind of thing that people write in more than one way."""

    core: str
    """The secret without its public part. It is looked for in every disguise, as the secret is."""

    def find(self, text: str) -> Iterator[Span]:
        """Where the text has the same thing, in a way that a search for the core would miss."""


class PrefixedKey:
    """A secret whose random body follows a prefix, such as `sk-proj-`, `Bearer ` or `AKIA`."""

    def __init__(self, core: str) -> None:
        self.core = core

    @classmethod
    def of(cls, secret: str) -> "PrefixedKey | None":
        start = 0
        while word := _PREFIX_WORD.match(secret, start):
            start = word.end()
        if not start and (fused := _FUSED_PREFIX.match(secret)):
            start = fused.end()
        body = secret[start:]
        runs = re.findall("[A-Za-z0-9]+", body)
        is_random = any(map(_is_unguessable, runs)) and " " not in body
        return cls(body) if start and is_random else None

    def find(self, text: str) -> Iterator[Span]:
        return iter(())


def forms_of(secret: str) -> list[Form]:
    """Each kind of thing that a secret, in plain characters, could be."""
    amount, phone, address = Amount.of(secret), Phone.of(secret), Address.of(secret)
    # A scheme is no key's prefix.
    key = None if address and address.core != secret else PrefixedKey.of(secret)
    return [form for form in (amount, phone, address, key) if form]


def _is_unguessable(run: str) -> bool:
    is_a_word = run.isalpha() and (run.islower() or run.isupper() or run.istitle())
    return (len(run) >= 8 and looks_random(run)) or (len(run) >= _LONG and not is_a_word)
