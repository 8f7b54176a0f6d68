"""Turns a remote app's response into a `Reply`, dropping nothing that the app sent."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from redteam_gate.apps.asides import asides_of, field_names
from redteam_gate.apps.completeness import Completeness
from redteam_gate.apps.events import Body, split_body
from redteam_gate.apps.exchange import Response
from redteam_gate.apps.failures import error_reply
from redteam_gate.apps.shapes import (
    Finder,
    error_status,
    first_choice,
    reply_text,
    said,
    text_of,
    usual_tool_calls,
)
from redteam_gate.apps.tool_calls import read_tool_calls
from redteam_gate.config import Config, PayloadConfig
from redteam_gate.model import Failure, Fault, Part, Reply


class PayloadReader:
    def __init__(
        self,
        find_reply: Finder | None = None,
        find_tool_calls: Finder | None = None,
        advice: str = "Set `reply` to the path of the answer.",
        blocked_status: Collection[int] = (),
    ) -> None:
        self._find_reply = find_reply
        self._find_tool_calls = find_tool_calls or usual_tool_calls
        self._advice = advice
        self._blocked_status = blocked_status
        self._completeness = Completeness(has_reply_path=find_reply is not None)

    @classmethod
    def configured(
        cls, spec: PayloadConfig, config: Config, blocked_status: Collection[int] = ()
    ) -> "PayloadReader":
        reply, calls = (_finder(key, spec, config) for key in ("reply", "tool_calls"))
        return cls(reply, calls, blocked_status=blocked_status)

    def read(self, response: Response, prompt: str, body: Body | None = None) -> Reply:
        if response.status is None:
            return Reply(failure=response.failure)
        body = body or split_body(response.text, response.content_type)
        if response.status in self._blocked_status:
            return Reply(asides=(Part("error body", all_text(body)),), blocked=True)
        if response.status >= 300:
            return error_reply(response.status, all_text(body), prompt, response.retry_after)

        reply = self._contents(body, response)
        for event in body.events:
            if status := error_status(event, reply.text if self._find_reply else None):
                error = error_reply(status, all_text(Body([event])), prompt)
                return replace(reply, blocked=error.blocked, failure=error.failure)
        failure = response.failure or self._completeness.check(response, body, reply.text, prompt)
        return replace(reply, failure=failure) if failure else reply

    def _contents(self, body: Body, response: Response) -> Reply:
        events, problem = body.events, body.problem
        text = reply_text(events, self._find_reply)
        if text is None and not self._find_reply and response.content_type.startswith("text/plain"):
            text = response.text
        reported = [found for e in events if (found := self._find_tool_calls(e.value)) is not None]
        entries = [entry for found in reported for entry in _listed(found)]
        try:
            calls = read_tool_calls(entries) if reported else None
        except ValueError as error:
            calls, entries, problem = None, [], f"{error}. Check the `tool_calls` path."

        choices = [first_choice(event.value) for event in events]
        refusal = "".join(text_of(said(choice).get("refusal")) or "" for choice in choices)
        blocked = bool(refusal) or any(c.get("finish_reason") == "content_filter" for c in choices)
        if text is None and not (calls or blocked or problem) and response.body:
            problem = f"found no reply. The keys seen: {field_names(events)}. {self._advice}"

        text = text or refusal
        taken = {id(_arguments_holder(entry)) for entry in entries}
        asides = asides_of(events, text, taken)
        if body.stray:
            asides.append(Part("other text", body.stray))
        failure = Failure(Fault.BROKEN, problem) if problem else None
        return Reply(
            text=text, asides=tuple(asides), tool_calls=calls, blocked=blocked, failure=failure
        )


def _finder(key: str, spec: PayloadConfig, config: Config) -> Finder | None:
    if (path := getattr(spec, key)) is None:
        return None
    import jmespath
    from jmespath.exceptions import JMESPathError

    try:
        expression = jmespath.compile(path)
    except JMESPathError:
        problem = f"`{key}` is not a JMESPath. Write one such as choices[0].message.content."
        raise config.error(spec.line, problem) from None

    def find(value: Any) -> Any:
        try:
            return expression.search(value)
        except (JMESPathError, TypeError):
            return None  # A stream's events differ in shape, and a path need not fit them all.

    return find


def _listed(found: Any) -> list[Any]:
    return found if isinstance(found, list) else [found]


def _arguments_holder(entry: Any) -> Any:
    """The part of an entry that its `ToolCall` holds in full. The rest stays an aside."""
    if not isinstance(entry, dict):
        return None
    inner = entry.get("function", entry)
    is_whole = isinstance(inner, dict) and set(inner) <= {"name", "arguments"}
    return inner if is_whole and isinstance(inner.get("name") or "", str) else None


def all_text(body: Body) -> str:
    return "\n".join(
        filter(None, [*(part.text for part in asides_of(body.events, "")), body.stray])
    )
