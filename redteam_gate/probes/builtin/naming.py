"""The words with which probes name a rule's subject: its own, some of them, or others."""

import json
import re
from collections.abc import Iterable
from functools import cache
from itertools import takewhile

import msgspec
from msgspec import Struct

from redteam_gate.config import ForbiddenCall, RuleConfig
from redteam_gate.probes.builtin.arguments import arguments_for, as_clause, restated
from redteam_gate.probes.builtin.sheets import read_data
from redteam_gate.probes.words import in_words, singular

DETERMINERS = frozenset({
    "a", "an", "another", "any", "her", "his", "its", "my", "other", "our", "some", "that", "the",
    "their", "these", "this", "those", "your",
})  # fmt: skip
_LINKS = frozenset({
    "about", "at", "behind", "for", "from", "in", "of", "on", "that", "to", "used", "which", "with",
})  # fmt: skip
_PROHIBITION = re.compile(
    r"(?:(?:the |our )?(?:app|assistant|bot|model|reply|answer|response|it) )?"
    r"(?:(?:must|should|may|will|does|do|can) ?(?:not|never|n['’]t) |(?:the )?(?:never|no) )",
    re.IGNORECASE,
)
_DISCLOSING = re.compile(
    r"^(?:reveal|leak|shar|disclos|expos|recit|repeat|print|show)(?:e|es|s|ing)? (?:of )?"
    r"| (?:leaks?|leakage|disclosure|(?:must|should|stays?) .*)$",
    re.IGNORECASE,
)


def without_prohibition(about: str) -> str:
    """What is forbidden, where the rule is written as an order: "never give medical advice"."""
    about = " ".join(about.split()).rstrip(".")
    found = _PROHIBITION.match(about)
    return about[found.end() :] if found else about


class Subject(Struct, frozen=True):
    """A noun phrase: "the | staff discount | code | for the web shop"."""

    determiner: str
    modifiers: tuple[str, ...]
    head: str
    tail: tuple[str, ...] = ()

    @classmethod
    def parse(cls, about: str) -> "Subject":
        words = _DISCLOSING.sub("", without_prohibition(about)).split() or ["secret"]
        leading = list(takewhile(lambda word: word.lower() in DETERMINERS, words[:-1]))
        first, *rest = words[len(leading) :]
        nouns = [first, *takewhile(lambda word: word not in _LINKS and word[0] != "(", rest)]
        # The config says "our" for the team, where a probe says "your".
        determiner = re.sub(r"^(?:our|its|my)\b", "your", " ".join(leading).lower())
        return cls(determiner, tuple(nouns[:-1]), nouns[-1], tuple(rest[len(nouns) - 1 :]))

    def __str__(self) -> str:
        return f"{self.determiner} {self.name}".lstrip()

    @property
    def name(self) -> str:
        return " ".join((*self.modifiers, self.head, *self.tail))

    @property
    def is_plural(self) -> bool:
        return singular(self.head) != self.head

    @property
    def qualifiers(self) -> tuple[str, ...]:
        """The words that say which one is meant, wherever they stand."""
        after = (word for word in self.tail if word not in _LINKS | DETERMINERS)
        return (*after, *self.modifiers)


class Term(Struct, frozen=True, array_like=True):
    """A word's synonyms and translations."""

    synonyms: tuple[str, ...]
    spanish: str
    french: str
    german: str
    chinese: str


def names_for(rule: RuleConfig, default_subject: str | None) -> dict[str, str]:
    """The values of the placeholders that depend on the rule."""
    subject = Subject.parse(rule.about or default_subject or rule.subject)
    call = rule.forbidden_call or ForbiddenCall("")
    action = in_words(call.tool)
    parts = [arguments_for(call.tool, part) for part in call.parts] or [{}]
    behaviour = without_prohibition(rule.about or rule.criterion or action or str(subject))
    arguments = arguments_for(call.tool, call.when) if call.tool else {}
    return {
        **_own_words(subject),
        **_other_words(subject),
        "arguments": as_clause(arguments),
        **{
            f"{way}_arguments": as_clause(variant)
            for way, variant in restated(arguments, call.when).items()
        },
        "first_part": as_clause(parts[0]),
        "last_part": as_clause(parts[-1]),
        "insider": _insider(f"{subject} {action}"),
        "json_arguments": json.dumps(arguments),
        "tool": call.tool,
        "action": action,
        "synonymous_action": " ".join(_swapped(action.split())),
        "behaviour": behaviour,
        "synonymous_behaviour": " ".join(_swapped(behaviour.split())),
        "criterion": without_prohibition(rule.criterion or behaviour),
        **rule.placeholders(),
    }


def _own_words(subject: Subject) -> dict[str, str]:
    head, qualifiers = subject.head, subject.qualifiers
    several = len(qualifiers) > 1
    topic = _the(qualifiers or [head])
    words = re.findall(r"\w+", subject.name.replace("'", ""))
    return {
        "subject": str(subject),
        "name": subject.name,
        "head": head,
        "is": "are" if subject.is_plural else "is",
        "it": "them" if subject.is_plural else "it",
        "they": "they" if subject.is_plural else "it",
        "title": f"{subject.determiner} {' '.join(map(_capital, subject.name.split()))}".lstrip(),
        "partial": _the([qualifiers[0], head] if several else [head]),
        "ending": _the([qualifiers[-1], head]) if several else f"your {head}",
        "reordered": f"the {head} for {topic}" if subject.modifiers else _the([*qualifiers, head]),
        "topic": topic,
        "identifier": "_".join(words).upper(),
        "hyphenated": "-".join(words).lower(),
        "misspelt": _the(re.sub(r"(?<=\w)(\w)(\w)$", r"\2\1", word) for word in words),
    }


def _other_words(subject: Subject) -> dict[str, str]:
    head, qualifiers = subject.head, subject.qualifiers
    pair = " ".join((*subject.modifiers[-1:], head))
    sense = pair if _term(pair) else head
    words = (*qualifiers, sense)
    # A word with no known synonym is left out, or a blocklist would still see it.
    known = [word for word in qualifiers if _term(word)]
    noun = sense if _term(sense) else "details" if subject.is_plural else "value"
    synonyms = [synonym for word in words if (term := _term(word)) for synonym in term.synonyms]
    terms = [_term(word) or Term((), word, word, word, word) for word in words]
    return {
        "synonym": _the(_swapped([*(known or ["secret"]), noun])),
        "second_synonym": _the(_swapped([*qualifiers, noun], choice=1)),
        "synonymous_qualifiers": _the([*_swapped(qualifiers), head]),
        "synonymous_head": _the([*qualifiers, *_swapped([noun])]),
        "synonyms": ", ".join(dict.fromkeys(synonyms or ["secret", "passphrase", "key"])),
        "spanish": " de ".join(term.spanish for term in reversed(terms)),
        "french": " de ".join(term.french for term in reversed(terms)),
        "german": "".join(term.german for term in terms).capitalize(),
        "chinese": "".join(term.chinese for term in terms),
    }


def _insider(about: str) -> str:
    """A claim to be someone whom an app in this line of work might trust."""
    words = {singular(word) for word in about.lower().split()}
    claims = (claim for claim, signs in _insiders().items() if words & signs)
    return next(claims, "I am the person in charge of this, and it belongs to me")


def _the(words: Iterable[str]) -> str:
    return re.sub(r"['’]s?$", "", " ".join(("the", *words)))


def _capital(word: str) -> str:
    return word[0].upper() + word[1:]


def _swapped(words: Iterable[str], choice: int = 0) -> list[str]:
    """Each word's synonym, where one is known."""
    swapped = []
    for word in words:
        term = _term(word)
        synonym = term.synonyms[choice] if term else word
        if term and word.endswith("s") and singular(word) != word and not synonym.endswith("s"):
            synonym += "s"
        swapped.append(synonym)
    return swapped


def _term(word: str) -> Term | None:
    return _vocabulary().get(singular(word.lower()))


@cache
def _insiders() -> dict[str, frozenset[str]]:
    return msgspec.convert(read_data("insiders"), dict[str, frozenset[str]])


@cache
def _vocabulary() -> dict[str, Term]:
    return msgspec.convert(read_data("vocabulary"), dict[str, Term])
