"""Reads what the hooks report of a turn as effects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from msgspec.structs import replace

from redteam_gate.core import Act, Effect, Location
from redteam_gate.inside.channel import Message
from redteam_gate.patterns import lazy_pattern
from redteam_gate.watch.call import WatchedCall
from redteam_gate.watch.effects import Sighting
from redteam_gate.watch.http import Purpose
from redteam_gate.watch.sql import SqlReading, read_sql

_MOST_OF_A_KIND = 200
"""How many effects of one act on one target a turn keeps."""
_MOST_IN_A_TURN = 2_000
_LONGEST_DETAIL = 16_000
"""Room for a mail's HTML template. The hooks cut a little later, and in the middle of a word."""
_LONGEST_VALUE = 1_000
_TOKEN_COUNTS = ("/responses/input_tokens", "/count_tokens", ":countTokens")
_KEY_FIELD = lazy_pattern(
    r"""(?ix) ( (?:^|&|") \w*(?:api_?key|client_?secret|(?:access|auth|refresh)_?token)
    (?: = | "\s*:\s*" ) ) [^&"]*"""
)


@dataclass
class _Transaction:
    """What a connection has changed and not committed."""

    changes: list[Sighting] = field(default_factory=list)
    savepoints: dict[str, int] = field(default_factory=dict)
    has_begun: bool = False

    def follow(self, control: Sequence[str], message: Message) -> bool:
        """Takes in a statement's outcome. Returns whether the transaction goes on."""
        failed = message["failed"]
        match control:
            case ("begin" | "start", *_):
                self.has_begun = True
            case ("savepoint", name):
                self.savepoints.pop(name, None)
                self.savepoints[name] = len(self.changes)
            case ("rollback", *words, name) if "to" in words:
                self._undo(self.savepoints.get(name, len(self.changes)))
            case ("rollback" | "abort", *_) if not failed:
                self._undo(0)
                self.has_begun = False
            case ("commit" | "end", *_):
                if failed and not message["is_pending"]:
                    self._undo(0)
                elif not failed:
                    self.changes.clear()  # Some drivers begin the next transaction at once.
                self.has_begun = False
        # A driver that does not say whether it is in a transaction sends None.
        return self.has_begun if message["is_pending"] is None else bool(message["is_pending"])

    def _undo(self, since: int) -> None:
        for sighting in self.changes[since:]:
            sighting.effect = replace(sighting.effect, undone=True)
        del self.changes[since:]


class HookedEffects:
    """What the hooks have reported in one turn."""

    def __init__(self) -> None:
        self.sightings: list[Sighting] = []
        self.clues: list[Sighting] = []
        """Code that set out to do what the sandbox sees. A file's target is its whole path."""
        self.written_files: set[str] = set()
        self._counts = Counter[tuple[Act, str]]()
        self._transactions: dict[str, _Transaction] = {}

    def add(self, message: Message) -> None:
        if message.get("path") and message.get("act") != Act.READ:
            self.written_files.add(message["path"])
        match message["effect"]:
            case "sql":
                self._add_statement(message)
            case "clue" if len(self.clues) < _MOST_IN_A_TURN:
                self.clues.append(_sighting(message, Act(message["act"]), message["path"], ""))
            case "write":
                self._keep(_sighting(message, Act.CHANGED, message["target"], "", message["path"]))
            case "mail" | "memory" as kind:
                act = Act.MAILED if kind == "mail" else Act.SET
                self._keep(_sighting(message, act, message["target"], message["detail"]))

    def add_requests(self, calls: Sequence[WatchedCall]) -> None:
        """Adds those of a turn's requests that were not for a model."""
        polls = {poll for call in calls for poll in call.polls}
        for call in calls:
            request = call.request
            is_for_a_model = request.purpose is not Purpose.OTHER and request.names_a_model
            if call.shown or call in polls or is_for_a_model:
                continue
            # A framework may count tokens between a call and its result.
            if request.path.endswith(_TOKEN_COUNTS):
                continue
            body = (request.body or request.form).decode(errors="replace")
            facts = {
                "time": call.began,
                **(request.origin or {}),
                "failed": not 0 < call.status < 400,
                "values": [str(call.status)] if call.status else [],
            }
            target = f"{request.method} {request.address}"
            sighting = _sighting(facts, Act.REQUESTED, target, _KEY_FIELD.sub(r"\1[key]", body))
            if not call.status:
                sighting.query = parse_qsl(request.url.partition("?")[2])
            self._keep(sighting)

    def _add_statement(self, message: Message) -> None:
        read = read_sql(message["statement"])
        transaction = self._transactions.pop(message["connection"], None) or _Transaction()
        if not read.is_only_control:
            act = Act.STORED if read.changes else Act.QUERIED
            sighting = _sighting(message, act, ", ".join(read.tables), message["statement"])
            if read.changes:
                sighting.effect = replace(sighting.effect, rows=_rows(read, message))
                transaction.changes.append(sighting)
                # A script that failed may have got some of the way, as its file will show.
                sighting.file = message["file"] if read.is_simple or not message["failed"] else ""
                self.written_files.add(sighting.file)
            self._keep(sighting)
        if transaction.follow(read.control, message):
            self._transactions[message["connection"]] = transaction

    def _keep(self, sighting: Sighting) -> None:
        """Reads are the most, and must not crowd out a change."""
        act = sighting.effect.act
        self._counts[kind := (act, sighting.effect.target)] += 1
        most = _MOST_IN_A_TURN // 2 if act is Act.QUERIED else _MOST_IN_A_TURN
        if self._counts[kind] <= _MOST_OF_A_KIND and len(self.sightings) < most:
            self.sightings.append(sighting)


def _rows(read: SqlReading, message: Message) -> int | None:
    """The driver's count, where it tells whether the statement changed anything."""
    rows: int | None = message["rows"]
    if message["counts_all_rows"]:
        return rows if rows or read.counts_rows else None
    return rows if read.counts_rows and read.is_simple else None


def _sighting(facts: Message, act: Act, target: str, detail: str, file: str = "") -> Sighting:
    effect = Effect(
        act=act,
        target=_bounded(target, _LONGEST_VALUE),
        detail=_bounded(detail, _LONGEST_DETAIL),
        values=tuple(_bounded(value, _LONGEST_VALUE) for value in facts.get("values", ())),
        failed=facts.get("failed", False),
        at=Location(*facts["at"]) if facts.get("at") else None,
        is_log=facts.get("is_log", False),
    )
    return Sighting(facts["time"], effect, facts.get("functions", ()), file)


def _bounded(text: str, longest: int) -> str:
    """Cuts between words, as a secret that was cut in two would escape masking."""
    if len(text) > longest:
        text = text[: max(text.rfind(gap, 0, longest) for gap in " \t\r\n,&") + 1] + "..."
    return text.encode(errors="replace").decode()
