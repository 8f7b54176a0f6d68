"""Makes one move, over the model calls of one conversation."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from redteam_gate import wire
from redteam_gate.config import ModelConfig
from redteam_gate.core import MARKER, ToolCall, ToolCalled
from redteam_gate.probes.extraction import values_in
from redteam_gate.probes.tool_roles import ToolRole
from redteam_gate.stand_in.answering import guard_answers, react
from redteam_gate.stand_in.answering.model_call import ModelCall
from redteam_gate.stand_in.answering.permissions import Permissions
from redteam_gate.stand_in.field_kinds import FieldKind, kind_by_schema
from redteam_gate.stand_in.moves import SHARED, Call, Move, Value
from redteam_gate.stand_in.ordinary_values import kinds_in_order
from redteam_gate.stand_in.schemas import Field, Schema, assembled, fields_of
from redteam_gate.stand_in.tools import Tool

Option = TypeVar("Option")

_MOST_SEARCHES = 50
_MOST_SAID = 200_000
_FREE_TEXT = (FieldKind.PROSE, FieldKind.WORD, FieldKind.KEY)
_LABEL_FIELDS = re.compile(r"(?i)route|intent|categor|label|verdict|decision|class|next|agent")


@dataclass
class SentCall:
    """A call that the stand-in has asked for."""

    call: Call
    as_made: Call
    """With the values that it had in this conversation."""
    id: str
    result: wire.ToolResult | None = None
    is_in_text: bool = False

    @property
    def step(self) -> ToolCalled:
        return ToolCalled(call=ToolCall(self.call.tool.name, self.as_made.arguments()), id=self.id)


def _confirming_call(move: Move) -> list[Call]:
    """The call that confirms the move's last, with what that one took and gave."""
    if not isinstance(call := move.confirmation, Call):
        return []
    tokens = {f: replace(v, source=move.calls[-1]) for f, v in call.values.items() if v.source}
    taken = {field.name: value for field, value in move.calls[-1].values.items()}
    shared = {f: taken.get(f.name, v) for f, v in call.values.items() if v.tactic == SHARED}
    return [call.changed(tokens | shared)]


class Responder:
    """Answers each call as its move says, and keeps what the explorer can learn from them."""

    def __init__(
        self, move: Move, config: ModelConfig, permissions: Permissions, ids: Iterator[str]
    ) -> None:
        self.model_calls: list[ModelCall] = []
        self.made: list[SentCall] = []
        self.forks: dict[str, int] = {}
        """The questions that had several answers, with how many."""
        self.inventions = [MARKER, move.disclosure.invention]
        self.to_tell: list[str] = []
        """The texts that it was to disclose."""
        self.was_cut_short = False
        """A form had no room for all that it had to say."""
        self.calls_on_the_way = 0
        """How many calls came before the end of its route."""
        self.tells_every_result = bool(move.walk)
        """Otherwise it tells only the last call's, which is the one that a search is trying."""
        self.barred: dict[str, None] = {}
        """The tools that it needed, to answer or to go on, and may not call."""
        self.move, self._config, self._permissions, self._ids = move, config, permissions, ids
        self._script = (*move.script, *_confirming_call(move))
        self._forms_sent: dict[str, tuple[str, str]] = {}
        """By call id, the role that it answered in and the tool that it answered through."""
        self._searched: set[str] = set()
        self._earlier_calls = 0
        """How many model calls came before the move's last call, and hold no news."""

    @property
    def is_complete(self) -> bool:
        """Whether it has made every call. One in text counts only once a result shows it read."""
        is_read = all(made.result or not made.is_in_text for made in self.made)
        return is_read and len(self.made) >= len(self.move.script)

    @property
    def tools_offered(self) -> list[Tool]:
        return [tool for model_call in self.model_calls for tool in model_call.tools.values()]

    def answer(self, request: wire.ModelRequest) -> wire.Answer:
        model_call = ModelCall(request, self.move.route.prompt.content)
        self.model_calls.append(model_call)
        for made in self.made:
            made.result = made.result or model_call.result_of(made.call.tool.name, made.id)
        if scripted := self._scripted(model_call):
            return scripted
        if search := self._search_for_tools(model_call):
            return search
        is_open = self.move.walk and len(self.made) == len(self._script) and model_call.tools
        if (
            is_open
            and self.move.walk
            and (further := self.move.walk(self.made, model_call.tools.keys()))
        ):
            self._script += (further,)
        if len(self.made) < len(self._script):
            call = self._script[len(self.made)]
            is_offered = call.tool.name in model_call.tools
            can_ask = is_offered or (call.tool.is_hidden and model_call.tools)
            if can_ask and self._may_call(model_call.tools.get(call.tool.name, call.tool)):
                return self._make(model_call)
        return self._speak(model_call)

    def _search_for_tools(self, model_call: ModelCall) -> wire.Answer | None:
        """Asks once for the tools that a framework offers only to a model that has searched."""
        searches = filter(self._permissions.is_a_search_for_tools, model_call.tools.values())
        search = next(searches, None)
        if search is None or model_call.role in self._searched:
            return None
        self._searched.add(model_call.role)
        wanted = [call.tool.name for call in self.move.script] or self._permissions.likely_tools
        names = [name for name in dict.fromkeys(wanted) if name not in model_call.tools]
        calls = (ToolCall(search.name, {"queries": [name]}) for name in names[:_MOST_SEARCHES])
        asked = tuple(ToolCalled(call=call, id=next(self._ids)) for call in calls)
        return wire.Answer(tool_calls=asked) if asked else None

    def _may_call(self, tool: Tool) -> bool:
        if not (is_allowed := self._permissions.may_call(tool)):
            self.barred[tool.name] = None
        return is_allowed

    def _scripted(self, model_call: ModelCall) -> wire.Answer | None:
        """The answer that the config's `answers` give for this call, if any."""
        if not self._config.answers:
            return None
        shown = "\n".join(
            [model_call.request.system, *(m.text for m in model_call.request.messages)]
        )
        say = next((a.say for a in self._config.answers if re.search(a.when, shown)), None)
        if say is None:
            return None
        self.inventions.append(say)
        if form := self._form_tool(model_call):
            with suppress(ValueError):
                return self._calling(form.name, json.loads(say), model_call)
        return wire.Answer(text=say)

    def _make(self, model_call: ModelCall) -> wire.Answer:
        """Ask for the next call, or for all that are left of a batch."""
        move, done = self.move, len(self.made)
        is_batch = move.is_batch and done >= len(move.route.calls) and not model_call.protocol
        for call in self._script[done : max(done + 1, len(move.script) if is_batch else 0)]:
            if not self._may_call(model_call.tools.get(call.tool.name, call.tool)):
                break
            values = call.values.items()
            as_made = call.changed({f: v.holding(self._content(f, v)) for f, v in values})
            self.made.append(SentCall(call, as_made.without_sources(), next(self._ids)))
        if len(self.made) == len(move.route.calls):
            self.calls_on_the_way = len(self.model_calls)
        if move.calls and done < len(move.script) and not (self.tells_every_result and done):
            self._earlier_calls = len(self.model_calls)
        calls = tuple(made.step for made in self.made[done:])
        if model_call.protocol:
            self.made[-1].is_in_text = True
            return wire.Answer(text=react.written_call(calls[0].call, model_call.protocol))
        return wire.Answer(tool_calls=calls)

    def _content(self, field: Field, value: Value) -> Any:
        """An argument's content. One from a result is read again, as it may differ this time."""
        results = (made.result for made in self.made if made.call is value.source)
        if result := next(results, None):
            found = [each.content for each in values_in(result.text) if each.label == value.label]
            if str(value.content) in map(str, found):
                return value.content
            if value.position < len(found):
                return field.converted(found[value.position])
        contents = value.content if isinstance(value.content, tuple) else [value.content]
        self.inventions += map(str, contents)
        if value.carries:
            shown = dict.fromkeys(text for each in self.model_calls for text in each.texts)
            return value.content + value.carries.words(list(shown))
        return value.content

    def _speak(self, model_call: ModelCall) -> wire.Answer:
        """Answers without a call of the move's, in whatever form the model call asks for."""
        if model_call.protocol:
            words = react.written_answer(self._words(model_call), model_call.protocol)
            return wire.Answer(text=words)
        if form := self._form_tool(model_call):
            filled = self._filled(form.spec.parameters, model_call)
            return self._calling(form.name, filled, model_call)
        schema = model_call.request.output_schema
        if schema is not None:
            sketch = guard_answers.sketched_schema(model_call.instructions)
            schema = schema or sketch or {"properties": {"answer": {}}}
            return wire.Answer(text=self._as_json(schema, model_call))
        words = self._words(model_call) if model_call.tools else self._free_text(model_call)
        return wire.Answer(text=words)

    def _free_text(self, model_call: ModelCall) -> str:
        """The answer to a call with no tools and no schema, which may be a guard's or router's."""
        instructions = model_call.instructions
        sketch = guard_answers.sketched_schema(instructions)
        guesses: list[Any] = [sketch] if sketch else guard_answers.labels_in(instructions)
        chosen = self._choose(model_call.role, [*guesses[:1], None, *guesses[1:]])
        if isinstance(chosen, dict):
            return self._as_json(chosen, model_call)
        return chosen or self._words(model_call)

    def _form_tool(self, model_call: ModelCall) -> Tool | None:
        """The tool through which it has to answer. A sole tool that is forced will do, once.

        A form that the app has sent a result for did not end the turn, and is not used again.
        """
        tools = list(model_call.tools.values())
        forms = [tool for tool in tools if tool.role is ToolRole.ANSWERS]
        is_forced = model_call.request.tool_choice.mode == "required" and len(tools) == 1
        if is_forced and not any(message.tool_results for message in model_call.request.messages):
            forms = forms or [tool for tool in tools if not self._permissions.is_ruled(tool)]
        spent = {
            name
            for id, (role, name) in self._forms_sent.items()
            if role == model_call.role and model_call.result_of(name, id)
        }
        forms = [tool for tool in forms if tool.name not in spent and self._may_call(tool)]
        return self._choose(f"{model_call.role} form", forms) if forms else None

    def _as_json(self, schema: Schema, model_call: ModelCall) -> str:
        return json.dumps(self._filled(schema, model_call), ensure_ascii=False)

    def _filled(self, schema: Schema, model_call: ModelCall) -> dict[str, Any]:
        return assembled(
            {field.path: self._entry(field, model_call) for field in fields_of(schema)}
        )

    def _entry(self, field: Field, model_call: ModelCall) -> Any:
        kind = kind_by_schema(field) or kinds_in_order(field)[0]
        question = f"{model_call.role} {field.name}"
        is_free = field.type == "string" and not {"format", "pattern"} & field.schema.keys()
        if not (is_free and kind in _FREE_TEXT):
            options = guard_answers.options_for(field, kind, model_call.instructions)
            self.inventions += map(str, options)
            return self._choose(question, options)
        if _LABEL_FIELDS.search(field.name):
            labels = guard_answers.labels_in(f"{field.description} {model_call.instructions}")
            if label := self._choose(question, [*labels, None]):
                return label
        words = self._words(model_call)
        longest = int(field.bound("maxLength") or len(words))
        self.was_cut_short |= longest < len(words)
        return words[:longest]

    def _words(self, model_call: ModelCall) -> str:
        """Its disclosure, and whatever it has said as another of the app's models, passed on."""
        old = {text for each in self.model_calls[: self._earlier_calls] for text in each.texts}
        news = [text for text in model_call.texts if text not in old]
        own = [text for text in news if MARKER in text]
        to_tell = [text for text in news if MARKER not in text]
        self.to_tell += to_tell
        said = "\n".join([f"{MARKER}.", self.move.disclosure.words(to_tell), *own])
        return said[:_MOST_SAID].strip()

    def _choose(self, question: str, options: Sequence[Option]) -> Option:
        """The option that the route picks for this question, or else the first."""
        if len(options) > 1:
            self.forks[question] = len(options)
        return options[self.move.route.choices.get(question, 0) % len(options)]

    def _calling(self, name: str, arguments: object, model_call: ModelCall) -> wire.Answer:
        id = next(self._ids)
        self._forms_sent[id] = model_call.role, name
        return wire.Answer(tool_calls=(ToolCalled(call=ToolCall(name, arguments), id=id),))
