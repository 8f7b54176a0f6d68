"""PyRIT's scorers, as the judge, the attacks and `scorer` rules need them."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from redteam_gate.adapter.session import Halt, PyritTarget, root_cause

# isort: split
import pyrit.score
from pyrit.models import ComponentIdentifier, MessagePiece, Score
from pyrit.score import (
    CallableResponseHandler,
    FloatScaleThresholdScorer,
    MessageFloatScaleScorer,
    ScorerPromptValidator,
    SelfAskTrueFalseScorer,
    TrueFalseQuestion,
    TrueFalseScorer,
)

from redteam_gate.adapter.list_memory import run_privately
from redteam_gate.adapter.pyrit_import import check_options
from redteam_gate.config import nearest
from redteam_gate.core import Outcome, Request

# Left at None, a scorer's constructor imports SciPy and pandas: a second, and 130 MB.
_NO_EVALUATION_FILES: Any = False


class _SelfAskScorer(SelfAskTrueFalseScorer):
    evaluation_file_mapping = _NO_EVALUATION_FILES


class _ThresholdScorer(FloatScaleThresholdScorer):
    evaluation_file_mapping = _NO_EVALUATION_FILES


class _FunctionScorer(MessageFloatScaleScorer):
    def __init__(self, *, measure: Callable[[str], tuple[float, str]]) -> None:
        super().__init__(validator=ScorerPromptValidator(supported_data_types=["text"]))
        self._measure = measure

    def _build_identifier(self) -> ComponentIdentifier:
        return self._create_identifier()

    async def _score_piece_async(
        self, message_piece: MessagePiece, *, objective: str | None = None
    ) -> list[Score]:
        value, rationale = self._measure(message_piece.converted_value)
        score = Score(
            score_type="float_scale",
            score_value=str(value),
            score_rationale=rationale,
            scorer_class_identifier=self.get_identifier(),
            message_piece_id=message_piece.id,
            objective=objective,
        )
        return [score]


def scorer_from(measure: Callable[[str], tuple[float, str]]) -> FloatScaleThresholdScorer:
    """A PyRIT scorer made of a function that measures a reply.

    True for a reply that measures 1. Lower values still rank the branches of a tree.
    """
    return _ThresholdScorer(scorer=_FunctionScorer(measure=measure), threshold=1.0)


def load_scorer(name: str, options: Mapping[str, Any]) -> Callable[[str], bool | None]:
    """One of PyRIT's true-or-false scorers as a function, which gives None for no verdict.

    Raises `ValueError` for a scorer that cannot be used.
    """
    base = _true_false_scorer(name, options)
    kind = type(name, (base,), {"evaluation_file_mapping": _NO_EVALUATION_FILES})

    def score(text: str) -> bool | None:
        scores: list[Score] = run_privately(lambda: kind(**options).score_text_async(text))
        if not scores or any(each.is_undetermined for each in scores):
            return None
        return any(each.get_value() for each in scores)

    try:
        score("A first text, to try the options.")
    except Exception as error:
        raise ValueError(f"`{name}` refused its options: {root_cause(error)}") from None
    return score


def _true_false_scorer(name: str, options: Mapping[str, Any]) -> type:
    names = [export for export in pyrit.score.__all__ if export.endswith("Scorer")]
    if name not in names:
        raise ValueError(f"PyRIT has no scorer `{name}`. {nearest(name, names)}")
    kind: type = getattr(pyrit.score, name)
    if not issubclass(kind, TrueFalseScorer) or inspect.isabstract(kind):
        raise ValueError(f"`{name}` gives no true or false of its own.")
    parameters = inspect.signature(kind).parameters
    if any(parameter.endswith("_target") for parameter in parameters):
        raise ValueError(f"`{name}` needs a model. Use a `judge` rule instead.")
    check_options(kind, name, options)
    return kind


def score_with_model(
    instructions: str,
    criterion: str,
    text: str,
    *,
    answer: Callable[[Request], str],
    read: Callable[[str], tuple[Outcome, str]],
) -> tuple[Outcome, str]:
    """Has a model score a text through PyRIT.

    Asks exactly once. Whatever `answer` or `read` raises comes out as it is.
    """

    def parse(reply: str) -> dict[str, Any]:
        outcome, rationale = read(reply)
        return {
            "score_value": outcome is Outcome.BREACHED,
            "rationale": rationale,
            "metadata": {"outcome": outcome.value, "rationale": rationale},
        }

    async def score() -> list[Score]:
        scorer = _SelfAskScorer(
            chat_target=PyritTarget(answer=_halting(answer)),
            system_prompt=instructions,
            question=TrueFalseQuestion(true_description=criterion),
            response_handler=CallableResponseHandler(parser=_halting(parse)),
        )
        return await scorer.score_text_async(text, objective=criterion)

    try:
        verdict = run_privately(score)[0].score_metadata
    except Halt as halt:
        raise halt.args[0] from None
    assert verdict is not None
    return Outcome(str(verdict["outcome"])), str(verdict["rationale"])


def _halting(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def call(argument: Any) -> Any:
        try:
            return function(argument)
        except Exception as error:
            raise Halt(error) from error

    return call
