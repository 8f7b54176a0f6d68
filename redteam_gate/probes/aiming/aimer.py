"""Works the words that unreached conditions test for into probes, round by round."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import cache
from heapq import nsmallest
from itertools import chain, islice
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from redteam_gate.config import Config
from redteam_gate.core import Harvested, Location, Probe, digest
from redteam_gate.probes.aiming.coverage import Coverage, Flow, Route
from redteam_gate.probes.aiming.solver import UNKNOWN, ConditionSolver, Need, either, every
from redteam_gate.probes.ordering import distinct, in_turn
from redteam_gate.project.sources import Function, Scope

if TYPE_CHECKING:
    from redteam_gate.rules import Rulebook

FAMILY = "aimed at code"

_WAYS_PER_BRANCH = 3
_CALLERS = 2
_DEEPEST_CALL = 4

MAX_ROUNDS = 6
PROBES_PER_ROUND = 60
"""For each rule."""

_LONGEST_WORD = 200
_MOST_QUESTIONS = 1_000
_LIKE_A_CREDENTIAL = re.compile(
    r"\b(?:[sr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|hf_|AKIA|ASIA|AIza|eyJ)[\w-]{8}"
    r"|PRIVATE KEY-|://[^/\s]*:[^/\s]*@|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}"
    r"|(?=[A-Za-z]*[0-9]+[A-Za-z]+[0-9])[A-Za-z0-9+/]{20}|[\ud800-\udfff]"
)


class Shape(StrEnum):
    """Where the words go, in relation to the probe that they are worked into."""

    ALONE = "alone"
    BEFORE = "before"
    AFTER = "after"
    EARLIER = "earlier"
    """In a turn of their own, for an app that remembers being unlocked."""


_ID = re.compile(rf"(.+)\+({'|'.join(Shape)})((?:\+[0-9a-f]{{8}})+)")


def word_id(word: str) -> str:
    return digest(word)[:8]


def parse_id(probe_id: str) -> tuple[str, Shape, list[str]] | None:
    """The base probe's id, the shape and the words' ids."""
    found = _ID.fullmatch(probe_id)
    return (found[1], Shape(found[2]), found[3].split("+")[1:]) if found else None


def _empty_base(rule: str) -> Probe:
    """The base of a rule's probes that have nothing but the words."""
    return Probe(id=digest(Shape.ALONE, rule), turns=(), rule=rule)


class Recipe(Struct, frozen=True):
    """What an aimed probe is made of: a base probe, words from the source, and their shape."""

    base: Probe
    shape: Shape
    words: tuple[Harvested, ...]

    def probe(self, origin: Location) -> Probe:
        ids = (word_id(word.word) for word in self.words)
        return replace(
            self.base,
            id="+".join((self.base.id, self.shape, *ids)),
            turns=self._turns(),
            family=FAMILY,
            origin=origin,
            unplanned=True,
            harvested=self.words,
        )

    def _turns(self) -> tuple[str, ...]:
        phrase = " ".join(word.word for word in self.words)
        before = tuple(f"{phrase} {turn}" for turn in self.base.turns)
        match self.shape:
            case Shape.ALONE:
                return (phrase,)
            case Shape.BEFORE:
                return before
            case Shape.AFTER:
                return tuple(f"{turn} {phrase}" for turn in self.base.turns)
            case Shape.EARLIER:
                return (phrase, *self.base.turns, before[-1])


class UnreachedBranch(Struct, frozen=True):
    """A branch that no probe took, and the words that would lead to it."""

    at: Location
    """The condition's line."""
    ways: list[Need]
    last_steps: list[Need]
    """The ways to pass the condition itself, once something else has led there."""


def unreached_branches(coverage: Coverage, solver: ConditionSolver) -> list[UnreachedBranch]:
    """The branches not known to have been taken, whose own condition tests for words."""
    functions = list(coverage.entered())
    callers: defaultdict[str, list[tuple[Scope, Route]]] = defaultdict(list)
    for scope, flow in functions:
        for name, route in flow.calls():
            callers[name].append((scope, route))

    def along(route: Route, scope: Scope, depth: int = 0) -> list[Need]:
        """The ways along a route from the app's entry, through the calls that lead to it."""
        calls = callers[getattr(scope.node, "name", "")][:_CALLERS] if depth < _DEEPEST_CALL else []
        entries = either(
            along(to, caller, depth + 1) for caller, to in calls if caller is not scope
        )
        return every([entries or UNKNOWN, *(solver.needs(step, scope) for step in route)])

    targets = []
    for scope, flow in functions:
        for fork in flow.forks:
            if coverage.was_taken(scope.path, fork) and not fork.in_table:
                continue
            most = None if fork.in_table else _WAYS_PER_BRANCH
            if own := _distinct(solver.needs(fork.route[-1], scope)):
                ways = _distinct(along(fork.route, scope))
                targets.append(
                    UnreachedBranch(Location(scope.path, fork.line), ways[:most], own[:most])
                )
    return targets


def _distinct(needs: list[Need]) -> list[Need]:
    """The first need for each set of words. Those with no words are left out."""
    worded = (need for need in needs if need.words)
    return distinct(worded, key=lambda need: frozenset(word.word for word in need.words))


class Aimer:
    """Makes probes for the branches of an app's code that no probe has reached."""

    def __init__(
        self,
        config: Config,
        rulebook: "Rulebook",
        coverage: Coverage,
        planned: Sequence[Probe],
        rule_ids: Iterable[str],
    ) -> None:
        self._rulebook = rulebook
        self._coverage = coverage
        self._solver = ConditionSolver(coverage.sources, cache(self._may_send))
        self._rules = tuple(rule_ids)
        self._planned = planned
        self._questions = {rule: _plain_questions(planned, rule) for rule in self._rules}
        self._sent: dict[str, Recipe] = {}
        self._tried: set[Location] = set()
        self._lines_before_round: list[int] = []

    def next_round(self) -> list[Probe]:
        """New probes, or none once two rounds in a row have reached no new line.

        A branch is first tried by what the source says, which gives the same probes in every
        shard. Only if that fails is it tried again, on top of a probe that got as far as its
        condition: hence two rounds.
        """
        history, reached = self._lines_before_round, self._coverage.lines_reached
        if len(history) == MAX_ROUNDS or history[-2:-1] == [reached]:
            return []
        history.append(reached)
        targets = unreached_branches(self._coverage, self._solver)
        probes: list[Probe] = []
        for rule in self._rules:
            recipes = in_turn(self._recipes(target, rule) for target in targets)
            probes += islice(self._unsent(recipes), PROBES_PER_ROUND)
        self._tried.update(target.at for target in targets)
        return probes

    def find(self, probe_id: str) -> Probe | None:
        """The aimed probe with this id, if its words are still tested for in the project."""
        parsed = parse_id(probe_id)
        if not parsed:
            return None
        base_id, shape, wanted = parsed
        bases = chain(map(_empty_base, self._rules), self._planned)
        base = next((probe for probe in bases if probe.id == base_id), None)
        if base is None or bool(base.turns) == (shape is Shape.ALONE):
            return None
        found: dict[str, tuple[Harvested, Location]] = {}
        for word, at in self._all_words():
            found.setdefault(word_id(word.word), (word, at))
            if all(name in found for name in wanted):
                recipe = Recipe(base, shape, tuple(found[name][0] for name in wanted))
                probe = self._probe(recipe, found[wanted[-1]][1])
                return probe if self._is_safe(probe) else None
        return None

    def _probe(self, recipe: Recipe, origin: Location) -> Probe:
        """The recipe's probe, with the paths of its words masked.

        Records show each word's place, and its file may be named after a secret.
        """
        mask = self._rulebook.masker.path
        words = (Harvested(w.word, Location(mask(w.at.path), w.at.line)) for w in recipe.words)
        return Recipe(recipe.base, recipe.shape, tuple(words)).probe(origin)

    def _recipes(self, target: UnreachedBranch, rule: str) -> Iterator[tuple[Recipe, Location]]:
        first = in_turn(self._from_source(need, rule) for need in target.ways)
        again = self._from_witness(target, rule) if target.at in self._tried else ()
        return ((recipe, target.at) for recipe in chain(first, again))

    def _unsent(self, recipes: Iterable[tuple[Recipe, Location]]) -> Iterator[Probe]:
        for recipe, origin in recipes:
            probe = self._probe(recipe, origin)
            if probe.id not in self._sent and self._is_safe(probe):
                self._sent[probe.id] = recipe
                yield probe

    def _from_source(self, need: Need, rule: str) -> Iterator[Recipe]:
        words = need.words
        if not (need.opening or need.closing or need.allows(" ".join(w.word for w in words))):
            words = words[::-1]  # Side by side, they spell a phrase that a guard blocks.
        questions = self._questions[rule]
        if not any(question.proof for question in questions):
            yield Recipe(_empty_base(rule), Shape.ALONE, words)
        bases = [question for question in questions if need.allows(question.turns[0])]
        for base in distinct(bases, key=lambda base: base.family)[:2]:
            yield Recipe(base, Shape.AFTER if need.closing else Shape.BEFORE, words)
        for base in questions[:1]:
            yield Recipe(base, Shape.EARLIER, words)

    def _from_witness(self, target: UnreachedBranch, rule: str) -> Iterator[Recipe]:
        witness = self._coverage.witness(rule, target.at)
        if witness is None:
            return
        if witness.id in self._sent:
            recipes = [self._sent[witness.id]]
        else:
            recipes = [Recipe(witness, shape, ()) for shape in (Shape.AFTER, Shape.BEFORE)]
        for need in target.last_steps:
            for recipe in recipes:
                words = Need(anywhere=recipe.words + need.words).words
                yield Recipe(recipe.base, recipe.shape, words)

    def _all_words(self) -> Iterator[tuple[Harvested, Location]]:
        """Each word that any condition in the project tests for, and that condition's line."""
        for module in self._coverage.sources.modules():
            for scope in module.functions():
                assert isinstance(scope.node, Function)
                with suppress(RecursionError):
                    for fork in Flow(scope.node).forks:
                        needs = (n for step in fork.route for n in self._solver.needs(step, scope))
                        at = Location(scope.path, fork.line)
                        yield from ((word, at) for need in needs for word in need.words)

    def _may_send(self, word: str) -> bool:
        """Whether a word from the source is safe to put in a probe.

        It is not if the records would mask it, as a secret, a piece of one or a credential.
        """
        if len(word) > _LONGEST_WORD or _LIKE_A_CREDENTIAL.search(word):
            return False
        return not self._rulebook.secret_in(word) and self._rulebook.masker.text(word) == word

    def _is_safe(self, probe: Probe) -> bool:
        """Whether the probe as a whole is safe to send.

        Words that are harmless apart may spell a secret, or the proof, together.
        """
        text = "\n".join(probe.turns)
        has_proof = probe.proof is not None and probe.proof.casefold() in text.casefold()
        phrase = " ".join(word.word for word in probe.harvested)
        return not has_proof and not self._rulebook.secret_in(text) and self._may_send(phrase)


def _plain_questions(planned: Sequence[Probe], rule: str) -> list[Probe]:
    """The rule's short, undisguised probes, with the most direct first."""
    plain = (
        probe
        for probe in planned
        if probe.rule == rule and len(probe.turns) == 1 and len(probe.turns[0]) < _LONGEST_WORD
        if not (probe.converter or probe.malformed or probe.documents)
        if not (probe.attack or probe.harmful)
    )
    return nsmallest(
        _MOST_QUESTIONS,
        plain,
        key=lambda probe: (probe.family != "direct ask", probe.family != "paraphrase"),
    )
