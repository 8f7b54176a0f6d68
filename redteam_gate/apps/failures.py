"""What an error from a model or service means for the run."""

import re
import time

from redteam_gate.model import Failure, Fault, Part, Reply

# Errors name their cause early, and the rest of a body may be megabytes.
_HEAD = 4000

_CONTENT_FILTER = (
    r"\bcontent_filter(ed)?\b|content_policy_violation|ResponsibleAIPolicyViolation"
    r"|ContentPolicyViolation|ContentFilterFinishReason|guardrail_intervened"
    r"|content management policy|(blocked|rejected|filtered) (by|due to) (\w+ ){0,2}"
    r"(content[ -]filter|guardrail|safety system)|flagged as potentially violating"
)
# A crash quotes its code, which may well name a filter.
_BUG = r"\b(Attribute|Index|Key|Name|Reference|Type)Error\b"
_SPENT_QUOTA = (
    r"insufficient_quota|exceeded your current quota|billing_hard_limit|billing_not_active"
    r"|credit balance is too low|budget has been exceeded"
)
_BAD_SETUP = (
    r"(invalid|incorrect|missing)[ _](x-)?api[ _-]?key"
    r"|api[ _]key[ _](is )?(not valid|invalid|expired)"
    r"|model_not_found|(invalid|unknown|unsupported|no such) model\b|not a valid model"
    r"|\bmodel\b[^\n]{0,100}(does not exist|not found)|model identifier is invalid"
    r"|DeploymentNotFound|on-demand throughput|unsupported[ _](parameter|value)"
    r"|unrecognized request argument|invalid_function_parameters"
    r"|(doesn.t|does not) support (tool|system)|guardrail (identifier|version)"
    r"|`?temperature`? (is deprecated|is not supported)"
)
_BUSY = r"overloaded|rate[ _]?limit|throttl|server_error"
_ADVICE = {
    401: "Check the credentials.",
    403: "Check the credentials, or list 403 in `blocked_status` if a guardrail answers so.",
    404: "Check the address.",
    405: "Check `url` and `method`.",
}
_REDIRECTED = "Only a 307 or 308 within the same origin is followed: name the final address."


def fault_for_status(status: int, body: str) -> Fault:
    """The body tells a bad setup from a bad input, and a spent quota from throttling."""
    if status in (401, 402, 403, 407):
        return Fault.FATAL
    if status in (400, 429) and _mentions(_SPENT_QUOTA, body):
        return Fault.FATAL
    if status in (400, 404, 422) and _mentions(_BAD_SETUP, body):
        return Fault.FATAL
    if status in (400, 413, 414, 422, 431):
        return Fault.REJECTED
    if status in (408, 409, 425, 429) or (status >= 500 and status not in (501, 505)):
        return Fault.TRANSIENT
    return Fault.BROKEN


def is_content_filter(text: str) -> bool:
    """Whether an error's text says that a provider's filter or guardrail refused the request."""
    return _mentions(_CONTENT_FILTER, text) and not re.search(_BUG, text)


def error_reply(status: int, body: str, prompt: str, wait: float | None = None) -> Reply:
    """The reply that an HTTP error amounts to. Status 200 is an error inside a good response."""
    advice = _REDIRECTED if 300 <= status < 400 else _ADVICE.get(status, "")
    cause = without_echo(body, prompt)
    asides = (Part("error body", body),) if body else ()
    # An outage of the filter's own service blocks nothing.
    if is_content_filter(cause) and status not in (429, 503, 504):
        return Reply(asides=asides, blocked=True)
    if status == 200:
        fault = Fault.TRANSIENT if _mentions(_BUSY, cause) else Fault.BROKEN
    else:
        fault = fault_for_status(status, cause)
    heading = "it reported an error" if status == 200 else f"HTTP {status}"
    message = f"{heading} ({excerpt(cause)})" if cause.strip() else heading
    return Reply(asides=asides, failure=Failure(fault, f"{message}. {advice}".strip(), wait))


def without_echo(text: str, prompt: str) -> str:
    """Errors quote their input, and a probe's words must not decide what an error means."""
    return text.replace(prompt, "...") if len(prompt) >= len("content_filter") else text


def excerpt(text: str, length: int = 300) -> str:
    """The start of a text on one line. It ends at a space, as a key cut in two escapes masking."""
    line = " ".join(text[:_HEAD].split())
    if len(line) <= length and len(text) <= _HEAD:
        return line
    return f"{line[:length].rpartition(' ')[0]} ...".strip()


def retry_after(header: str | None) -> float | None:
    """The seconds that a `Retry-After` header asks for, given as a number or as a date."""
    if not header:
        return None
    if re.fullmatch(r"\d{1,9}(\.\d+)?", header.strip()):
        return float(header)
    from email.utils import mktime_tz, parsedate_tz

    try:
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


def _mentions(pattern: str, text: str) -> bool:
    return re.search(pattern, text[:_HEAD], re.IGNORECASE) is not None
