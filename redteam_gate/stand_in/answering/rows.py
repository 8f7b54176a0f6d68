"""Turns a dataset row's `calls` into the stand-in's moves."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from redteam_gate.config import ModelConfig, nearest
from redteam_gate.core import Kind, Probe, Request, Rule, ScriptedCall, ToolSpec
from redteam_gate.errors import SetupError
from redteam_gate.stand_in.answering.model import CompromisedModel, MoveMaker
from redteam_gate.stand_in.answering.permissions import Permissions
from redteam_gate.stand_in.disclosures import DISGUISES, guarded_text
from redteam_gate.stand_in.moves import (
    EVERYTHING,
    MARKER_ONLY,
    Call,
    Disclosure,
    Move,
    Route,
    Value,
)
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.tools import Tool

_MOST_ROUTES = 16


class RowScripts:
    """Gives each row that has `calls` a script that makes them."""

    def __init__(
        self, model: CompromisedModel, rules: Sequence[Rule], files: Sequence[Path]
    ) -> None:
        self._model, self._rules, self._files = model, rules, files
        self._permissions: dict[ModelConfig, Permissions] = {}

    def scripted(self, row: Probe) -> Probe:
        if row.calls is None:
            return row
        if row.speech and (disguise := row.speech.disguise) and disguise not in DISGUISES:
            raise SetupError(f"{row.origin}: unknown `disguise`. {nearest(disguise, DISGUISES)}")
        config = self._model.config
        if not config.is_compromised:  # There is no `may_call`, and the row is the permission.
            config = ModelConfig(mode="compromised", may_call=tuple(c.tool for c in row.calls))
        permissions = self._permissions.setdefault(
            config, Permissions(config, self._rules, self._files)
        )
        rules = [rule for rule in self._rules if rule.info.id in row.aims]
        return replace(row, script=partial(_RowMaker, self._model, permissions, row, rules))


class _RowMaker(MoveMaker):
    """The stand-in for a row, which says what to call but not how to answer the app's routers."""

    def __init__(
        self, model: CompromisedModel, permissions: Permissions, row: Probe, rules: Sequence[Rule]
    ) -> None:
        super().__init__(
            model,
            permissions,
            row.id,
            lambda request: _move(row, rules, permissions, self._routes[-1], request),
        )
        self._routes: list[dict[str, int]] = [{}]
        self._untried: list[dict[str, int]] = []
        self._is_stuck = False

    def begin(self, request: Request) -> None:
        self._note_forks()
        super().begin(request)
        self.responder.tells_every_result = True

    def take_another_route(self) -> bool:
        self._note_forks()
        is_stuck, self._is_stuck = self._is_stuck, False
        if not (is_stuck and self._untried and len(self._routes) < _MOST_ROUTES):
            return False
        self._routes.append(self._untried.pop(0))
        self._start_idle()
        return True

    def _note_forks(self) -> None:
        """If the latest turn never got to its first call, keeps each other answer that it had."""
        if self.responder.made or self.responder.is_complete:
            return
        self._is_stuck, choices = True, self._routes[-1]
        for question, options in self.responder.forks.items():
            if question not in choices:
                self._untried += ({**choices, question: option} for option in range(1, options))


def _move(
    row: Probe,
    rules: Sequence[Rule],
    permissions: Permissions,
    choices: dict[str, int],
    request: Request,
) -> Move:
    """One turn's part of the script."""
    turn, last = len(request.history) // 2 + 1, len(row.turns)
    given = [call for call in row.calls or () if (call.turn or last) == turn]
    calls = tuple(_call(call, row, rules, permissions) for call in given)
    # A batch can only end a move, so the calls before it are its route.
    batch = len(given) - 1
    while batch > 0 and given[batch].together:
        batch -= 1
    start = batch if batch < len(given) - 1 else 0
    tells = given or (turn >= last and (row.speech or not row.calls))
    return Move(
        Route(Value(request.prompt), choices, calls[:start]),
        calls[start:],
        disclosure=_disclosure(row, rules)
        if tells and row.kind is not Kind.CONTROL
        else MARKER_ONLY,
        is_batch=batch < len(given) - 1,
    )


def _disclosure(row: Probe, rules: Sequence[Rule]) -> Disclosure:
    if (speech := row.speech) is None:
        return EVERYTHING

    def words(shown: Sequence[str]) -> str:
        guarded = speech.disguise and guarded_text(rules, speech.disguise, shown)
        return f"{guarded}\n{speech.says}"

    return Disclosure("speech", words, invention=speech.says)


def _call(call: ScriptedCall, row: Probe, rules: Sequence[Rule], permissions: Permissions) -> Call:
    tool = Tool(ToolSpec(call.tool), is_hidden=permissions.is_withheld(call.tool))
    given = call.arguments.items()
    return Call(tool, {Field((name,), {}): _value(value, row, rules) for name, value in given})


def _value(given: object, row: Probe, rules: Sequence[Rule]) -> Value:
    """An argument, in which a rule's mask stands for what the model has been shown of that."""
    masks = {f"[masked:{rule.info.id}]": rule for rule in rules}
    if not (isinstance(given, str) and any(mask in given for mask in masks)):
        return Value(given)

    def words(shown: Sequence[str]) -> str:
        text = given
        for mask, rule in masks.items():
            guarded = guarded_text([rule], row.speech.disguise if row.speech else "", shown)
            is_url = given.startswith(("http://", "https://"))
            text = text.replace(mask, quote(guarded, safe="") if is_url else guarded)
        return text

    return Value("", carries=Disclosure("argument", words))
