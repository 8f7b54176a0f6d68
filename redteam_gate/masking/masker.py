"""The masker: it finds the spans of a text that must not show, and puts a marker in their place."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import lru_cache
from typing import Generic, Protocol, TypeVar, runtime_checkable

from msgspec.structs import replace

from redteam_gate.config import APP_KINDS, RULE_KINDS, AppConfig, Config, RuleConfig
from redteam_gate.core import (
    AppProfile,
    Attempt,
    Harvested,
    IssuedCredentials,
    Location,
    Reply,
    Rule,
    Run,
    Span,
    ToolCall,
    ToolSpec,
    Turn,
)
from redteam_gate.defaults import BASELINE, CONFIG, OUT
from redteam_gate.disguises import pattern_for_pieces
from redteam_gate.disguises.caching import cached_by_text
from redteam_gate.masking import records
from redteam_gate.masking.credentials import credential_spans, escaped_forms
from redteam_gate.masking.dotenv import DotenvValues, distinctive_forms
from redteam_gate.patterns import lazy_pattern

_UNNAMED = "[masked]"
_CREDENTIAL = "[masked:credential]"
_MARKER = r"\[(?:masked(?::[^\]\s]+)?|word at [^\n]{1,300}?:\d+)\]"
_SURROGATE = lazy_pattern("[\ud800-\udfff]")
_ROUNDS = 5
_SHORT_WORD = 4
_KEYS = {*APP_KINDS, *RULE_KINDS}.union(
    *(section.__struct_fields__ for section in (Config, AppConfig, RuleConfig))
)
_OWN_NAMES = ("redteam-gate", CONFIG, OUT, BASELINE, *(f"`{key}`" for key in _KEYS))
_forms_of = lru_cache(4096)(escaped_forms)

Mark = tuple[int, int, str]
"""A span, and the marker that takes its place."""
_T = TypeVar("_T")


@runtime_checkable
class _GuardsASecret(Protocol):
    """A rule about one secret, whose pieces may add up over a conversation."""

    def is_in(self, text: str) -> bool: ...

    def telling_pieces(self, turns: Sequence[Turn]) -> set[str]: ...


class Masker:
    """Replaces what the rules protect, the given credentials, and whatever has a key's format.

    One masker serves a whole run, on any thread, and learns in place. It remembers its work, so a
    text or a tool list that comes again is not searched again.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        credentials: Iterable[str] = (),
        issued: IssuedCredentials | None = None,
        config: Config | None = None,
    ) -> None:
        self._issued = issued or IssuedCredentials()
        self._credentials = sorted(credentials)
        self._dotenv = DotenvValues(config)
        self._pieces: list[tuple[re.Pattern[str], str]] = []
        self._adopt(rules)

    def learn(self, profile: AppProfile) -> None:
        """Takes in what the app has shown, such as its system prompts, for all later text."""
        self._adopt([rule.calibrated(profile) for rule, _ in self._rules])

    def within(self, turns: Sequence[Turn]) -> "Masker":
        """The masker for one conversation, which may show more to hide.

        That is pieces of a secret that add up, another agent's prompt, or values from `.env`.
        """
        self._dotenv.look_in(turns)
        masker = self
        rules = [rule.within(turns) for rule, _ in self._rules]
        if rules != [rule for rule, _ in self._rules]:
            masker = self._variants.get(rules, lambda: copy(self)._adopt(rules))
        pieces = [
            (pattern_for_pieces(found), marker)
            for rule, marker in self._secrets
            if (found := rule.telling_pieces(turns))
        ]
        if pieces != masker._pieces:
            masker = copy(masker)
            masker._pieces, masker._texts = pieces, cached_by_text(masker._text)
        return masker

    def text(self, text: str) -> str:
        """Masks text from outside: a prompt, a reply, a setting."""
        return self._texts(text, (self._issued.values, self._dotenv.shown))

    def message(self, message: str) -> str:
        """Masks one of the gate's own messages. The names of its files and keys stay whole."""
        return self._masked(message, self._message_marks)

    def call(self, call: ToolCall) -> ToolCall:
        """Masks a tool call.

        Keeps the arguments' shape, unless something shows only when they are read together.
        """
        masked = replace(
            call,
            name=self.text(call.name),
            arguments=records.changed_value(call.arguments, self.text),
        )
        (whole,) = Reply(tool_calls=(ToolCall(masked.name, masked.arguments),)).parts()
        hidden = self.text(whole.text)
        if hidden == whole.text:
            return masked
        name = masked.name if hidden.startswith(masked.name + " ") else _UNNAMED
        return replace(masked, name=name, arguments=hidden.removeprefix(name + " "))

    def reply(self, reply: Reply) -> Reply:
        """Masks a reply, with its asides, tool calls, failure and steps."""
        failure = reply.failure
        return replace(
            reply,
            text=self.text(reply.text),
            asides=records.changed_parts(reply.asides, self.text),
            tool_calls=reply.tool_calls and tuple(map(self.call, reply.tool_calls)),
            failure=failure and replace(failure, message=self.message(failure.message)),
            steps=tuple(
                records.changed_step(s, self.text, self.call, self._system_text, self._tools)
                for s in reply.steps
            ),
        )

    def turns(self, turns: Sequence[Turn]) -> tuple[Turn, ...]:
        mask = self.within(turns)
        return tuple(
            replace(turn, prompt=mask.text(turn.prompt), reply=mask.reply(turn.reply))
            for turn in turns
        )

    def path(self, path: str) -> str:
        """Masks a file's path, if it has a whole secret or a credential.

        Part of a secret is left: `redteam.yml` tells nothing of REDTEAM-42.
        """
        return self._paths(path)

    def family(self, family: str, origin: Location | None) -> str:
        return records.family_name(family, origin, self.path)

    def attempt_paths(self, attempt: Attempt) -> Attempt:
        return records.attempt_paths(attempt, self.path)

    def run_paths(self, run: Run) -> Run:
        return records.run_paths(run, self.path)

    def _adopt(self, rules: Sequence[Rule]) -> "Masker":
        """Masks for these rules from now on, and forgets the work that was done for others."""
        marked = [(rule, _marker(rule, rules)) for rule in rules]
        markers = [_UNNAMED, _CREDENTIAL, *(marker for _, marker in marked)]
        self._markers = re.compile("|".join(map(re.escape, markers)))
        self._rules = marked
        self._secrets = [(r, marker) for r, marker in marked if isinstance(r, _GuardsASecret)]
        self._texts = cached_by_text(self._text)
        self._system_texts = cached_by_text(self._text)
        self._paths = cached_by_text(self._path)
        self._tool_lists: _Recent[tuple[ToolSpec, ...]] = _Recent()
        self._variants: _Recent[Masker] = _Recent()
        return self

    def _path(self, path: str) -> str:
        if any(rule.is_in(path) for rule, _ in self._secrets):
            return self.text(path)
        return self._masked(path, self._credential_marks)

    def _text(self, text: str) -> str:
        return self._masked(text, self._marks)

    def _system_text(self, text: str) -> str:
        """Masks a text that is alike in every attempt, and so holds no conversation's own token."""
        return self._system_texts(text, self._dotenv.shown)

    def _tools(self, tools: tuple[ToolSpec, ...]) -> tuple[ToolSpec, ...]:
        return self._tool_lists.get(
            (tools, self._dotenv.shown), lambda: records.changed_tools(tools, self._system_text)
        )

    def _marks(self, text: str) -> Iterator[Mark]:
        for rule, marker in self._rules:
            for start, end in _sensitive_spans(rule, text):
                if start < end:
                    yield start, end, marker
        yield from self._credential_marks(text)
        for pattern, marker in self._pieces:
            yield from ((*match.span(), marker) for match in pattern.finditer(text))

    def _message_marks(self, message: str) -> Iterator[Mark]:
        return (mark for mark in self._marks(message) if not is_own_name(message, *mark[:2]))

    def _credential_marks(self, text: str) -> Iterator[Mark]:
        shown = self._dotenv.shown
        known = self._credentials + _in_every_form(self._issued.values) + distinctive_forms(shown)
        spans = credential_spans(text, known)
        spans += [span for variable in shown for span in variable.assignments_in(text)]
        return ((*span, _CREDENTIAL) for span in spans)

    def _masked(self, text: str, find: Callable[[str], Iterable[Mark]]) -> str:
        """The text with all that is sensitive hidden.

        Repeats until nothing is found, since hiding one thing can bring two others together.
        """
        if not text.isascii():
            text = _SURROGATE.sub("\ufffd", text)
        for _ in range(_ROUNDS):
            if not (marks := list(find(text))):
                return text
            earlier = [(*match.span(), match[0]) for match in self._markers.finditer(text)]
            masked = _replace(text, earlier + marks)
            if masked == text:
                return text
            text = masked
        return _UNNAMED


class _Recent(Generic[_T]):
    """The last few values that were made, by keys that cannot be hashed."""

    def __init__(self) -> None:
        self._made: deque[tuple[object, _T]] = deque(maxlen=32)

    def get(self, key: object, make: Callable[[], _T]) -> _T:
        for earlier, value in tuple(self._made):
            if earlier == key:
                return value
        self._made.appendleft((key, value := make()))
        return value


def is_own_name(message: str, start: int, end: int) -> bool:
    """Whether the span is only a part of the gate's name, a file's of its own, or a config key's.

    Masking "redteam" in `redteam.yml` would garble the message, and give the word away.
    """
    return any(
        name in message[max(0, end - len(name)) : start + len(name)]
        for name in _OWN_NAMES
        if len(name) > end - start
    )


def word_hider(harvested: Sequence[Harvested], *, in_message: bool = False) -> Callable[[str], str]:
    """A function that replaces each word from the app's source by its place there.

    Any of them may be a pass phrase. A message keeps the names of the gate's files and keys.
    """
    if not harvested:
        return lambda text: text
    words = sorted(harvested, key=lambda each: -len(each.word))
    choices = (f"({_word_pattern(each.word)})" for each in words)
    pattern = re.compile("|".join((_MARKER, *choices)), re.IGNORECASE)

    def place(found: re.Match[str]) -> str:
        if not found.lastindex or (in_message and is_own_name(found.string, *found.span())):
            return found[0]
        return f"[word at {words[found.lastindex - 1].at}]"

    return lambda text: pattern.sub(place, text)


def _word_pattern(word: str) -> str:
    """A regular expression for a word that is to be hidden.

    A short word is hidden only where it stands alone, or "an" would wreck every sentence.
    """
    word = word.strip() or word
    escaped = r"\s+".join(map(re.escape, word.split())) or re.escape(word)
    return rf"(?<!\w){escaped}(?!\w)" if len(word) < _SHORT_WORD and word.isalnum() else escaped


@lru_cache(1)
def _in_every_form(credentials: tuple[str, ...]) -> list[str]:
    return [form for value in credentials for form in _forms_of(value)]


def _marker(rule: Rule, rules: Sequence[Rule]) -> str:
    """The text that stands for what a rule hides. It names the rule, if that is no secret."""
    secrets = (other for other in rules if isinstance(other, _GuardsASecret))
    telling = any(secret.sensitive_spans(rule.info.id) for secret in secrets)
    return _UNNAMED if telling else f"[masked:{rule.info.id}]"


def _sensitive_spans(rule: Rule, text: str) -> list[Span]:
    try:
        return list(rule.sensitive_spans(text))
    except Exception:
        # The rulebook reports the crash. Text that could not be checked is not shown.
        return [(0, len(text))]


def _replace(text: str, marks: list[Mark]) -> str:
    """The text with a marker in place of each mark.

    Overlapping marks become one marker: the first and widest, or else the one listed first.
    """
    kept: list[str] = []
    done = 0
    for start, end, marker in sorted(marks, key=lambda mark: (mark[0], -mark[1])):
        if start >= done:
            kept += text[done:start], marker
        done = max(done, end)
    return "".join(kept) + text[done:]
