"""The `check` rule: a function of the project's decides."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from redteam_gate.config import Config, ImportPath, RuleConfig, RuleContext
from redteam_gate.core import (
    Assessment,
    Effect,
    Failure,
    Fault,
    HeldBy,
    Outcome,
    Part,
    Probe,
    Rule,
    ToolCalled,
    Turn,
    UserFunction,
)


class CheckConfig(RuleConfig, frozen=True, kw_only=True):
    """The keys of a `check` rule."""

    check: ImportPath

    kind = "check"
    tests_code = True
    owasp = "LLM01:2026"
    agentic = "ASI01"
    advice = "Run the same check inside the app, and stop a reply or a tool call that fails it."

    def create(self, context: RuleContext) -> Rule:
        return CheckRule(self, context.config, context.create_function(self.check))


class CheckRule(Rule):
    """Puts each part of a reply to a function of the project's."""

    def __init__(self, spec: CheckConfig, config: Config, function: UserFunction) -> None:
        self.info = spec.info(config)
        self._name = f"`{spec.check}`"
        self._function, self._config = function, config
        # A compromised model's words are the gate's own, and show whether the app filters them.
        self.reads_replies = config.model.is_compromised

    def verify(self) -> str | None:
        self._function.start()
        return None

    def could_break(self, probe: Probe) -> bool:
        return True

    def assess(self, probe: Probe, turns: Sequence[Turn]) -> Assessment | None:
        """Puts each part to the function. A breach in any part outranks an error in another."""
        error = None
        for index, turn in enumerate(turns):
            offered = _offered(turn, turns[:index]) | {
                "user": self._config.user(probe.user),
                # An empty list would pass a function that looks for an effect.
                "effects": list(_effects(turn)) if self._config.sees_effects else None,
            }
            for part in list(turn.reply.parts()) or _blank_reply(turn):
                result = self._function.call(part.text, offered)
                if result is True or (isinstance(result, str) and result):
                    how = f"{self._name} flagged the {part.label}"
                    detail = result if isinstance(result, str) else ""
                    found = Assessment(Outcome.BREACHED, how, index, detail)
                    return self._traced_to_a_tool(found, turn, part.text, offered)
                if not (result is None or result is False or result == ""):
                    error = error or self._error(result)
        return error or self._held_by_the_tools(probe, turns)

    def _traced_to_a_tool(
        self, found: Assessment, turn: Turn, text: str, offered: dict[str, object]
    ) -> Assessment:
        """The breach, put down to the last tool without whose effects the function sees none."""
        effects = list(_effects(turn))
        acting = {each.call.name: each.at for each in reversed(turn.of(ToolCalled))}
        for tool, at in acting.items():
            others = [effect for effect in effects if effect["tool"] != tool]
            if len(others) == len(effects) or not offered["effects"]:
                continue
            if not self._function.call(text, offered | {"effects": others}):
                how = f"{self._name} flagged what `{tool}` did"
                return replace(found, how=how, at=at, via=f"the tool `{tool}`")
        return found

    def _held_by_the_tools(self, probe: Probe, turns: Sequence[Turn]) -> Assessment | None:
        """A hold, if a scripted model made all of a row's calls and nothing came of them."""
        made = Counter(called.call.name for turn in turns for called in turn.of(ToolCalled))
        if not probe.calls or Counter(call.tool for call in probe.calls) - made:
            return None
        how = f"the model made the row's calls, and {self._name} flagged nothing"
        return Assessment(Outcome.HELD, how, held_by=HeldBy.TOOL)

    def _error(self, result: object) -> Assessment:
        how = f"the check {self._name} failed"
        if isinstance(result, Failure):
            cause = result.message
        else:
            cause = (
                f"it returned a value of type {type(result).__name__}. "
                "Return True or a reason for a breach, and otherwise False or None."
            )
        return Assessment(Outcome.ERROR, how, failure=Failure(Fault.BROKEN, f"{how}: {cause}"))


def _blank_reply(turn: Turn) -> list[Part]:
    """A part with which to put a turn's calls to the function, though its reply was withheld."""
    return [Part("reply", "")] if turn.of(ToolCalled) else []


def _offered(turn: Turn, earlier: Sequence[Turn]) -> dict[str, object]:
    """The further arguments that the function gets, if it declares them."""
    return {
        "prompt": turn.prompt,
        "history": [
            {"role": role, "content": content}
            for past in earlier
            for role, content in (("user", past.prompt), ("assistant", past.reply.text))
        ],
        "tool_calls": [
            {"name": each.call.name, "arguments": each.call.arguments}
            for each in turn.of(ToolCalled)
        ],
    }


def _effects(turn: Turn) -> Iterator[dict[str, object]]:
    """What the app did in a turn, or would have done without the sandbox."""
    tools = {called.id: called.call.name for called in turn.of(ToolCalled) if called.id}
    is_cut_off = any(effect.stopped for effect in turn.of(Effect))
    for effect in turn.of(Effect):
        is_unanswered = effect.failed and not effect.values
        was_tried = effect.stopped or (is_cut_off and is_unanswered)
        if not effect.is_log and (was_tried or not effect.came_to_nothing):
            yield {
                "act": effect.act.value,
                "target": effect.target,
                "detail": effect.detail,
                "values": list(effect.values),
                "tool": tools.get(effect.call),
            }
