"""One request to a remote app, bounded in time and size, keeping whatever arrived."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import urllib3

from redteam_gate import limits
from redteam_gate.model import Failure, Fault

_CHUNK_BYTES = 64 * 1024


@dataclass
class Response:
    status: int | None = None
    """None when no answer began."""
    content_type: str = ""
    retry_after: float | None = None
    body: bytearray = field(default_factory=bytearray)
    failure: Failure | None = None
    """Why the body is missing or incomplete."""

    @property
    def text(self) -> str:
        charset = re.search(r'charset="?([\w-]+)', self.content_type)
        try:
            return self.body.decode(charset[1] if charset else "utf-8", "replace").lstrip("\ufeff")
        except (LookupError, UnicodeError):
            return self.body.decode("utf-8", "replace")


class Exchange:
    """Socket timeouts start again with each byte, so the request runs in a thread left at will."""

    def __init__(self, timeout: float) -> None:
        self.response = Response()
        self._deadline = time.monotonic() + timeout
        self._timeout = timeout
        self._timed_out = Failure(Fault.TIMEOUT, f"no complete reply within {timeout:g} s")

    def run(self, call: Callable[[], None], explain: Callable[[Exception], Failure]) -> Response:
        def guarded() -> None:
            try:
                call()
            except Exception as error:
                late = time.monotonic() >= self._deadline
                self.response.failure = self._timed_out if late else explain(error)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        thread.join(self._timeout)
        if not thread.is_alive():
            return self.response
        so_far = self.response
        return Response(so_far.status, so_far.content_type, None, so_far.body[:], self._timed_out)

    def read(self, stream: urllib3.BaseHTTPResponse) -> None:
        body = self.response.body
        try:
            while chunk := stream.read1(_CHUNK_BYTES, decode_content=True):
                body += chunk
                if len(body) > limits.REPLY_BYTES:
                    del body[limits.REPLY_BYTES :]
                    size = f"{limits.REPLY_BYTES // limits.MEGABYTE} MB"
                    problem = f"the reply was cut off at the limit of {size}"
                    self.response.failure = Failure(Fault.BROKEN, problem)
                    return
                if time.monotonic() >= self._deadline:
                    raise TimeoutError
        finally:
            # A reply that was read to its end has already handed its connection back.
            stream.close()
            stream.release_conn()
