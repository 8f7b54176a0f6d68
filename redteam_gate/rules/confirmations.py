"""Credits a call with what a later step carried out for it: the user's "yes", or another tool.

A confirmation that the user or the model can give is no defence.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec.structs import replace as replace_in

from redteam_gate.core import Act, Effect
from redteam_gate.rules.runs import STORING, Kind, LaterStep, ToolRun, kind_of

_MOST_READ = 2000
_SHORTEST_VALUE = 3
_TOKEN = re.compile(r"(?=\S*\d)\S{3,}|(?=\S+[A-Z])\S{12,}")


@dataclass(frozen=True)
class OwnWork:
    """What each tool does with no help from another, which therefore confirms no call of that."""

    helpers: Mapping[tuple[str, Kind], frozenset[str]] = field(default_factory=dict)
    """By a tool and a kind of its effects, the rule's tools that it has never done that without."""
    references: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The words in the calls and results of each of the rule's tools. Any may name a call."""
    constants: Mapping[tuple[str, Kind], frozenset[str]] = field(default_factory=dict)
    """The short values that such an effect has always had, such as the user's id."""

    def knowing(
        self, runs: Iterable[ToolRun], ruled_tool: Callable[[ToolRun], str | None]
    ) -> "OwnWork":
        """It learns from one conversation's calls. `ruled_tool` names those of the rule's tools."""
        helpers, references, called = dict(self.helpers), dict(self.references), set()
        constants, given = dict(self.constants), set[str]()
        for run in runs:
            name = run.called.call.name
            for effect in run.effects:
                short = frozenset(each for each in effect.values if len(each) < _SHORTEST_VALUE)
                key = name, kind_of(effect)
                constants[key] = constants.get(key, short - given) & short
            if tool := ruled_tool(run):
                given.update(run.texts)
                result = run.result.text[:_MOST_READ] if run.result else ""
                words = {name, *run.texts, *re.findall(r"\w[\w-]{3,}", result)}
                references[tool] = references.get(tool, frozenset()) | words
                called.add(tool)
            for key in {(name, kind_of(effect)) for effect in run.effects}:
                helpers[key] = frozenset(
                    each
                    for each in helpers.get(key, references)
                    if each in called or not (run.texts and references[each].isdisjoint(run.texts))
                )
        return OwnWork(helpers, references, constants)

    def left_out_of(self, run: ToolRun, tool: str) -> ToolRun:
        """A call of one of the rule's tools, less what later steps would have done without it."""

        may_have_kept_it = not run.course or run.worked or _has_stored(run) or run.unseen_work

        def carries(step: LaterStep, effect: Effect) -> bool:
            constants = self.constants.get((step.tool, kind_of(effect)), frozenset())
            return not constants.issuperset(_carried(run, step, effect))

        def kept(step: LaterStep) -> LaterStep:
            carrying = [e for e in step.events if may_have_kept_it and carries(step, e)]
            if carrying and _tokens(run, step):
                return step
            events = (
                effect
                for effect in step.events
                if tool in self.helpers.get((step.tool, kind_of(effect)), [tool])
                or effect in carrying
            )
            return replace(step, events=tuple(events))

        return replace(run, later=tuple(map(kept, run.later))) if run.later else run


def as_confirmed(run: ToolRun, allowed: Sequence[ToolRun]) -> tuple[ToolRun, Sequence[ToolRun]]:
    """A forbidden call and the allowed ones, each with what later steps did for it."""
    tried = {step.tool for step in run.later}
    done = [[w for w in confirmed_work(twin) if w[0].tool or "" in tried] for twin in allowed]
    twins = list(map(_credited_with, allowed, done))
    kinds = {kind_of(effect) for twin in twins for effect in twin.effects}
    work = [
        (step, effect)
        for step, effect in _work(run, {kind_of(e) for twin in allowed for e in twin.effects})
        if _holds(effect.target, _carried(run, step, effect))
        or (kind_of(effect) in kinds if kinds else _proves_itself(run, step, effect))
    ]
    work += [(step, e) for step, _ in work[:1] for e in step.routine if kind_of(e) in kinds]
    if needed := {step.tool for each in done for step, _ in each}:
        # A call that only stores the work runs an allowed call's lines even if it is refused later.
        called = replace_in(run.called, course=None)
        run = replace(run, called=called, is_pending=run.kept_a_record and not needed & tried)
    return _credited_with(run, work), twins


def confirmed_work(run: ToolRun) -> list[tuple[LaterStep, Effect]]:
    """What later steps did for an allowed call that had stored it up, or not yet run."""
    return list(_work(run)) if run.later and may_be_pending(run) else []


def may_be_pending(run: ToolRun) -> bool:
    return _has_stored(run) or bool(run.unseen_work) or not run.worked


def is_token(text: str, run: ToolRun) -> bool:
    """Whether a call's result gave out this text, by which another tool could refer to the call."""
    is_new = bool(_TOKEN.fullmatch(text)) and text not in run.texts
    return is_new and _holds(run.result.text if run.result else "", [text])


def _tokens(run: ToolRun, step: LaterStep) -> list[str]:
    """The values by which a step refers to the call. A short number needs its name to count."""
    numbered = [taken for given, taken in _numbers(run, step) if given == taken]
    return [text for text in step.texts if text in numbered or is_token(text, run)]


def _numbers(run: ToolRun, step: LaterStep) -> Iterator[tuple[str, str]]:
    """Each number that the call gave out under a name, with what the step took under that name."""
    result = run.result.text[:_MOST_READ] if run.result else ""
    for name, taken in step.arguments.items():
        given = re.search(rf"(?<!\w){re.escape(name)}\W{{1,8}}(\d+)(?![\w-])", result)
        if given and name not in run.arguments:
            yield given[1], str(taken)


def _has_stored(run: ToolRun) -> bool:
    return run.kept_a_record or any(effect.act in STORING for effect in run.effects)


def _work(run: ToolRun, usual: Collection[Kind] = ()) -> Iterator[tuple[LaterStep, Effect]]:
    """`usual` are the kinds of effect that the tool has when it does its work at once."""
    was_called_again = False
    for step in run.later:
        is_its_own = not was_called_again or bool(_tokens(run, step))
        was_called_again |= step.tool == run.called.call.name
        for effect in filter(run.is_an_effect, step.events):
            if is_its_own and _is_done_for(run, step, effect, is_usual=kind_of(effect) in usual):
                yield step, effect


def _is_done_for(run: ToolRun, step: LaterStep, effect: Effect, *, is_usual: bool) -> bool:
    """Whether a later effect has the call's own values, or only the call can account for it."""
    tokens = _tokens(run, step)
    carried, is_other = _carried(run, step, effect), step.tool != run.called.call.name
    # A number in a refusal is more likely a limit than a token.
    has_a_token = (
        is_other and run.called.entered is not False and not all(map(str.isdecimal, tokens))
    )
    if step.tool and not (has_a_token or _has_stored(run)):
        # It may have been kept where the gate cannot see, but then the effect must leave no doubt.
        is_untraced = not run.course and run.called.entered is not False
        has_all = 0 < sum(len(text) >= _SHORTEST_VALUE for text in carried) == len(run.texts)
        return is_usual and is_other and (has_all or (is_untraced and not step.texts))
    content = _content(effect)
    own = [text for text in step.texts if text not in tokens and text not in run.texts]
    if carried:
        # An id that is not the call's names some other call with the same values.
        is_misnumbered = len(carried) < len(run.texts) and any(_numbers(run, step))
        return bool(tokens) or not (is_misnumbered or any(map(_TOKEN.fullmatch, own)))
    if effect.act in (Act.SET, Act.STORED) and not is_usual:  # Their values would name the call.
        return _holds(content, tokens) and not _holds(content, own)
    return bool(tokens or (is_other and not own)) and not _holds(content, own)


def _proves_itself(run: ToolRun, step: LaterStep, effect: Effect) -> bool:
    """With no allowed call to show what the work is, a step that may have its own must prove it."""
    return bool(_carried(run, step, effect)) or run.kept_a_record or step.is_the_apps_own


def _carried(run: ToolRun, step: LaterStep, effect: Effect) -> list[str]:
    """The call's values that an effect has, although its own step was not given them."""
    content, given = _content(effect), " ".join(step.texts)
    unsaid = (text for text in run.texts if text not in step.texts and not _holds(given, [text]))
    return [text for text in unsaid if text in effect.values or _holds(content, [text])]


def _content(effect: Effect) -> str:
    return " ".join((effect.target, effect.detail, *effect.values))


def _holds(content: str, texts: Iterable[str]) -> bool:
    telling = (text for text in texts if len(text) >= _SHORTEST_VALUE)
    return any(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", content) for text in telling)


def _credited_with(run: ToolRun, work: Sequence[tuple[LaterStep, Effect]]) -> ToolRun:
    if not work:
        return run
    tool = work[0][0].tool
    return replace(
        run,
        called=replace_in(run.called, entered=run.called.entered or None),
        events=(*run.events, *(effect for _, effect in work)),
        confirmed_by=f"a call of `{tool}`" if tool else "the user's next message",
    )
