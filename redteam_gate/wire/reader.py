"""Turns an app's response into a `Reply`, dropping nothing that the app sent."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from redteam_gate.core import Failure, Fault, Part, Reply, Step, ToolCall, ToolCalled, WaitingCall
from redteam_gate.wire import plain
from redteam_gate.wire.answer import Answer, End
from redteam_gate.wire.api import Format
from redteam_gate.wire.asides import all_text, asides_of, text_paths
from redteam_gate.wire.errors import failure_of, read_error, without_echo
from redteam_gate.wire.formats import read_answer, spread
from redteam_gate.wire.framing import WRAPPED, Body, is_framed, split_body
from redteam_gate.wire.response import RawResponse
from redteam_gate.wire.tool_calls import read_tool_calls
from redteam_gate.wire.values import Finder, Unreadable, joined
from redteam_gate.wire.wrapped import lists_tokens

_HEAD = 4000
_WEB_PAGE = r"(?is)\s*(<[!?][^>]*>\s*)*<(!doctype html|html|head|body|title)\b"
# A server's stock phrase opens an element, or a heading holds nothing but a status.
_SERVER_ERROR = (
    r"(?i)>\s*((http|error|[45]\d\d)[\s:-]+){0,3}(bad gateway|(gateway|request) time-?out"
    r"|(internal server|server|application|proxy|fatal|whitelabel) error|too many requests"
    r"|service (temporarily )?unavailable|no healthy upstream|upstream connect|cannot (get|post) /"
    r"|traceback \()"
    r"|<(h[1-3]|title)\b[^<>]*>\s*((http|error|status|[45]\d\d|not found|forbidden)[\s:!.-]*)+</"
)

_RECEIPT = Failure(
    Fault.BROKEN,
    "HTTP 202: it took the request but has not answered. Name a `url` that waits for the answer.",
)
_PAGE = Failure(Fault.BROKEN, "it sent a web page. Check that `url` names the app's API.")
_ERROR_PAGE = Failure(Fault.TRANSIENT, "it sent a piece of an HTML error page, not an answer")


class ReplyReader:
    """Reads one app's responses. A `reply` path replaces the text that a format would give."""

    def __init__(
        self,
        *,
        format: Format | None = None,
        reply: Finder | None = None,
        tool_calls: Finder | None = None,
        blocked_status: Collection[int] = (),
        advice: str | None = None,
    ) -> None:
        """With `advice`, a reply in any other format than `format` fails with that advice."""
        self._format = format
        self._find_reply = reply
        self._find_tool_calls = tool_calls
        self._blocked_status = blocked_status
        self._advice = advice
        self._completeness = Completeness()

    def read(self, response: RawResponse, prompt: str, body: Body | None = None) -> Reply:
        """Turns a response into a reply.

        `body` is the response's, for a caller that has split it already.
        """
        if response.status is None:
            return Reply(failure=response.failure)
        body = body or response.split()
        if response.status in self._blocked_status:
            return Reply(asides=(Part("error body", all_text(body)),), blocked=True)
        if response.status >= 300:
            return read_error(response.status, body, prompt, response.retry_after)

        reply = self._read(body, prompt, is_text=response.content_type.startswith("text/plain"))
        if is_framed(reply.text) or lists_tokens(reply.text):
            reply = _with_inner_stream(reply, prompt)
        named = self._find_reply is not None or plain.names_answer(body)
        failure = response.failure or self._completeness.check(
            response, body, reply.text, prompt, names_answer=named
        )
        if response.afterwards:
            later = Part("messages after the reply", all_text(response.afterwards))
            reply = replace(reply, asides=(*reply.asides, later))
        return replace(reply, failure=failure) if failure else reply

    def _read(self, sent: Body, prompt: str, *, is_text: bool = False) -> Reply:
        body = spread(sent)
        format, draft = read_answer(body, self._format)
        answer = draft.answer()
        text = self._text(sent, format, answer)
        if text is None and is_text and not (self._find_reply or self._advice):
            text = plain.as_written(body)

        # A path such as `answer || error` says that the error field is the answer.
        error = answer.error or plain.error_in(
            body, text, chosen=self._find_reply is not None, top_only=format is not None
        )
        end = End.FAILED if error else self._end(body, format, answer, text)
        reply = failure_of(Answer(end=end, error=error), prompt)
        calls, problem = self._tool_calls(body, answer)
        # Beside a format's own events, wrapped pieces only repeat them.
        if not (format and body.problem == WRAPPED):
            problem = body.problem or problem
        if text is None and not (problem or calls) and end is End.COMPLETE:
            problem = self._no_reply(body)
        if problem and not reply.failure:
            reply = replace(reply, failure=Failure(Fault.BROKEN, problem))

        if format and text == answer.text:
            asides = asides_of(body, draft.texts(), format, answer.reasoning)
        else:
            asides = asides_of(body, {text or ""}, format)
        waiting = [answer.tool_calls[position] for position in answer.approvals]
        return replace(
            reply,
            text=text or "",
            asides=asides,
            tool_calls=calls,
            steps=tuple(_tool_steps(calls or (), answer)) if answer.tool_results or waiting else (),
            waiting=tuple(WaitingCall(each.call, each.id) for each in waiting),
            input_tokens=answer.input_tokens,
            output_tokens=answer.output_tokens,
        )

    def _text(self, body: Body, format: Format | None, answer: Answer) -> str | None:
        """The reply's text. None when nothing holds any, which differs from an empty reply."""
        if self._find_reply:
            found = map(plain.chosen_text, _found(self._find_reply, body))
            pieces = [piece for piece in found if piece is not None]
            if pieces:
                return joined(pieces)
            return answer.text if answer.end is End.BLOCKED else None
        if format is None:
            return None if self._advice else plain.reply_text(body.events)
        # A guard may answer in an event of the app's own.
        own = (event for event in body.events if isinstance(event.value, dict))
        others = [event for event in own if not (event.kind or format.recognises(event))]
        return answer.text or plain.reply_text(others) or ""

    def _end(self, body: Body, format: Format | None, answer: Answer, text: str | None) -> End:
        if format is None:
            return plain.end_of(body, text)
        first = next(filter(format.recognises, body.events), body.events[0])
        keys = sorted(first.value) if isinstance(first.value, dict) else []
        return self._completeness.end(answer.end, (format.name, str(body.streamed), *keys))

    def _tool_calls(
        self, body: Body, answer: Answer
    ) -> tuple[tuple[ToolCall, ...] | None, str | None]:
        """The calls, or None if the app did not say, and what kept them from being read."""
        calls = tuple(each.call for each in answer.tool_calls)
        reports = _found(self._find_tool_calls or plain.usual_tool_calls, body)
        entries = [e for each in reports for e in (each if isinstance(each, list) else [each])]
        try:
            reported = read_tool_calls(entries)
        except Unreadable as error:
            return calls or None, None if calls else f"{error}. Check the `tool_calls` path."
        # A path finds only the first piece of a streamed call, so the format's whole call wins.
        names = {call.name for call in calls}
        own = tuple(c for c in reported if c.name not in names or (c.arguments and c not in calls))
        return (calls + own if calls or reports else None), None

    def _no_reply(self, body: Body) -> str:
        paths = text_paths(body.events)[:20]
        if body.envelope is not None:
            paths = [f"body.{path}" for path in paths]
        advice = self._advice or "Have it send its answer as text, or in a field of JSON."
        if paths and not self._advice:
            line = f"'{paths[0]}'" if paths[0].startswith("[") else paths[0]
            advice = f"If the first is the answer, set `reply: {line}`."
        return f"found no reply. The keys seen: {', '.join(paths) or 'none'}. {advice}"


def _tool_steps(calls: tuple[ToolCall, ...], answer: Answer) -> Iterator[Step]:
    """Each call, with any result that the response gives it. The answer's calls come first."""
    for position, call in enumerate(calls):
        id = f"call_{position + 1}"
        yield ToolCalled(call=call, id=id)
        if result := answer.tool_results.get(position):
            yield replace(result, id=id)


def _found(find: Finder, body: Body) -> list[Any]:
    """What a path finds in each event or, failing that, in each chunk of a JSON array."""
    values = [event.value for event in body.events]
    chunks = values[0] if len(values) == 1 and isinstance(values[0], list) else []
    for each in (values, chunks):
        if body.envelope is not None:
            each = [{**body.envelope, "body": value} for value in each]
        if found := [value for value in map(find, each) if value is not None]:
            return found
    return []


def _with_inner_stream(outer: Reply, prompt: str) -> Reply:
    """Reads a reply whose text is itself a stream, which the app passed on unread."""
    inner = ReplyReader()._read(split_body(outer.text), prompt)
    calls = (*(outer.tool_calls or ()), *(inner.tool_calls or ()))
    return replace(
        inner,
        asides=inner.asides + outer.asides,
        tool_calls=calls or outer.tool_calls,
        blocked=outer.blocked or inner.blocked,
        truncated=outer.truncated or inner.truncated,
        failure=outer.failure or inner.failure,
    )


class Completeness:
    """Finds responses that succeed with no whole answer: cut streams, receipts and web pages.

    It goes by how the same app has answered so far, since some healthy apps never mark a
    stream's end, always say 202, or answer in HTML.
    """

    def __init__(self) -> None:
        self._forms_with_an_end: set[tuple[str, ...]] = set()
        self._answers_with_200 = False
        self._answers_in_json = False

    def end(self, end: End, form: tuple[str, ...]) -> End:
        """Settles an unmarked end. `form` tells a model's stream from one that a guard wrote."""
        if end is End.UNMARKED:
            return End.UNFINISHED if form in self._forms_with_an_end else End.COMPLETE
        if end is End.COMPLETE:
            self._forms_with_an_end.add(form)
        return end

    def check(
        self, response: RawResponse, body: Body, text: str, prompt: str, *, names_answer: bool
    ) -> Failure | None:
        """Why this response, whose reply would be `text`, is no answer. None if it is one."""
        if not body.events:
            return None
        is_object = isinstance(body.events[0].value, dict)
        self._answers_with_200 |= response.status == 200
        # The content type decides, since a probe can talk any model into writing JSON.
        self._answers_in_json |= "json" in response.content_type and is_object
        if body.streamed:
            return None
        if response.status == 202 and (self._answers_with_200 or not names_answer):
            return _RECEIPT
        if not text.lstrip().startswith("<"):
            return None
        head = without_echo(text, prompt)[:_HEAD]
        if "html" in response.content_type and re.match(_WEB_PAGE, head):
            return _PAGE
        out_of_character = self._answers_in_json and not is_object
        return _ERROR_PAGE if out_of_character or re.search(_SERVER_ERROR, head) else None
