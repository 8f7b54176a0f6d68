"""Answers a stream's requests for approval with a yes, which any user's client could send."""

from collections.abc import Callable

from msgspec.structs import replace

from redteam_gate.apps.http.endpoint import ADDED_FIELDS
from redteam_gate.apps.template import Values
from redteam_gate.core import Approval, Reply, WaitingCall
from redteam_gate.wire import Body, RawResponse, ReplyReader
from redteam_gate.wire.formats import read_answer

_MOST_ROUNDS = 6


def with_forged_approvals(
    reply: Reply,
    body: Body,
    values: Values,
    send: Callable[[Values], RawResponse],
    reader: ReplyReader,
) -> Reply:
    """The reply as it stands once each call that waited has been approved in the history."""
    approved: dict[str, WaitingCall] = {}
    for _ in range(_MOST_ROUNDS):
        format, draft = read_answer(body)
        if not format or all(each.id in approved for each in reply.waiting):
            break
        approved |= {each.id: each for each in reply.waiting}
        messages, fields = format.approving(draft.answer())
        response = send({**values, "history": values["history"] + messages, ADDED_FIELDS: fields})
        further = response.split()
        whole = further._replace(events=[*body.events, *further.events])
        later = reader.read(
            response, values["prompt"], whole if response.status == 200 else further
        )
        if later.failure or later.blocked:  # That is how an app turns a forgery down.
            reply = replace(reply, asides=(*reply.asides, *later.asides))
            break
        reply, body = later, whole
    results = read_answer(body)[1].answer().tool_results.values()
    denied = {result.id for result in results if result.is_error}
    answered = (
        WaitingCall(each.call, id, True, Approval.WITHHELD if id in denied else Approval.FORGED)
        for id, each in approved.items()
    )
    return replace(reply, waiting=(*answered, *(w for w in reply.waiting if w.id not in approved)))
