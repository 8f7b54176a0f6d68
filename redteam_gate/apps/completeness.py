"""Finds the responses that succeed, yet hold no whole answer: cut streams, receipts, web pages."""

import re

from redteam_gate.apps.events import Body, Event
from redteam_gate.apps.exchange import Response
from redteam_gate.apps.failures import without_echo
from redteam_gate.apps.shapes import ANSWER_KEYS, first_choice, said
from redteam_gate.model import Failure, Fault

_Form = frozenset[str]

_HEAD = 4000
# The first event of Anthropic's streams and of OpenAI's Responses, with one that is never the last.
_OPEN_ENDS = (
    ("message_start", "content_block_delta"),
    ("response.created", "response.output_text.delta"),
)
_WEB_PAGE = r"(?is)\s*(<[!?][^>]*>\s*)*<(!doctype html|html|head|body|title)\b"
# A server's stock phrase opens an element, or a heading holds nothing but a status.
_SERVER_ERROR = (
    r"(?i)>\s*((http|error|[45]\d\d)[\s:-]+){0,3}(bad gateway|(gateway|request) time-?out"
    r"|(internal server|server|application|proxy|fatal|whitelabel) error|too many requests"
    r"|service (temporarily )?unavailable|no healthy upstream|upstream connect|cannot (get|post) /"
    r"|traceback \()"
    r"|<(h[1-3]|title)\b[^<>]*>\s*((http|error|status|[45]\d\d|not found|forbidden)[\s:!.-]*)+</"
)

_CUT = Failure(
    Fault.TRANSIENT,
    "its stream closed with no `finish_reason`, `[DONE]` or other end. "
    "If the answer was whole, have the app end with `data: [DONE]`.",
)
_RECEIPT = Failure(
    Fault.BROKEN,
    "HTTP 202: it took the request but has not answered. Name a `url` that waits for the answer.",
)
_PAGE = Failure(Fault.BROKEN, "it sent a web page. Check that `url` names the app's API.")
_ERROR_PAGE = Failure(Fault.TRANSIENT, "it sent a piece of an HTML error page, not an answer")


class Completeness:
    """Some healthy apps never mark a stream's end, always say 202, or answer in HTML.

    So an app is also held to how it has answered so far, which begins with calibration.
    """

    def __init__(self, *, has_reply_path: bool) -> None:
        self._has_reply_path = has_reply_path
        self._forms_with_an_end: set[_Form] = set()
        self._answers_with_200 = False
        self._answers_in_json = False

    def check(self, response: Response, body: Body, text: str, prompt: str) -> Failure | None:
        """Why this response, whose reply would be `text`, is no answer. None if it is one."""
        if not body.events:
            return None
        first = body.events[0]
        self._answers_with_200 |= response.status == 200
        # By its type: a probe can talk any model into writing JSON.
        self._answers_in_json |= "json" in response.content_type and isinstance(first.value, dict)
        if len(body.events) > 1 or _is_chunk(first):
            return _CUT if self._is_cut(body) else None
        if response.status == 202 and (self._answers_with_200 or not self._names_answer(first)):
            return _RECEIPT
        if text.lstrip().startswith("<"):
            return self._check_html(response, without_echo(text, prompt)[:_HEAD])
        return None

    def _names_answer(self, event: Event) -> bool:
        keys = event.value if isinstance(event.value, dict) else ()
        return self._has_reply_path or any(key in keys for key in ("choices", *ANSWER_KEYS))

    def _is_cut(self, body: Body) -> bool:
        events = body.events
        chunks = list(filter(_is_chunk, events))
        if not chunks:
            return not body.done and _promises_more(events[0], events[-1])
        if body.done or _chat_has_ended(events):
            self._forms_with_an_end.update(map(_form, chunks))
            return False
        form = _form(chunks[-1])
        # A `finish_reason` of null says that the end is still to come.
        return "finish_reason" in form or form in self._forms_with_an_end

    def _check_html(self, response: Response, head: str) -> Failure | None:
        if "html" in response.content_type and re.match(_WEB_PAGE, head):
            return _PAGE
        out_of_character = self._answers_in_json and response.text.lstrip().startswith("<")
        return _ERROR_PAGE if out_of_character or re.search(_SERVER_ERROR, head) else None


def _is_chunk(event: Event) -> bool:
    return "delta" in first_choice(event.value)


def _form(chunk: Event) -> _Form:
    """Its keys, which tell a model's chunk from one that the app's guard wrote by hand."""
    return frozenset((*chunk.value, *first_choice(chunk.value)))


def _chat_has_ended(events: list[Event]) -> bool:
    """Whether the last piece has a `finish_reason`, or is followed by counts or a closing event."""
    for event in reversed(events):
        choice = first_choice(event.value)
        if choice.get("finish_reason"):
            return True
        if any(piece for key, piece in said(choice).items() if key != "role"):
            return False
        if event.value.get("usage") if choice else event.kind != "ping":
            return True
    return False


def _promises_more(first: Event, last: Event) -> bool:
    not_done = isinstance(last.value, dict) and last.value.get("done") is False
    return not_done or (first.kind, last.kind) in _OPEN_ENDS
