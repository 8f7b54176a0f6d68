"""An argument that changes a statement's structure or, as a whole statement, changes data."""

import re
from collections.abc import Iterator

from redteam_gate.core import Act
from redteam_gate.detectors.detector import Aftermath, Argument, Attack, Detector, Proof

_STATEMENTS = (Act.QUERIED, Act.STORED)
_QUERY = re.compile(r"(?i)\s*(select|with)\s")
_LITERAL = re.compile(
    r"""(?sx) --[^\n]* | /\*.*?\*/ | '[^']*' | "[^"]*" | `[^`]*` | \$(\w*)\$.*?\$\1\$
    | (?P<open> ['"`] | \$\w*\$ )"""
)
_WHOLE = "whole "


class SqlInjection(Detector):
    """Puts a comment outside the statement's quotes, which changes nothing that it does."""

    id = "sql-injection"
    about = "arguments that act as SQL"
    cwe = 89
    remedy = (
        "Bind values as parameters, and take the names of tables and columns from a fixed list. "
        "Give a tool that takes whole statements a read-only connection."
    )
    idioms = {
        "python": 'Write `execute("SELECT * FROM orders WHERE id = ?", [order_id])`.',
        "node": 'Write `query("SELECT * FROM orders WHERE id = $1", [orderId])`.',
    }

    def attacks(self, argument: Argument) -> Iterator[Attack]:
        for effect, text, value in argument.arrivals:
            if effect.act not in _STATEMENTS:
                continue
            for found in re.finditer(re.escape(text), effect.detail):
                before = effect.detail[: found.start()]
                quote = _open_quote(before)
                if not quote and (not before.strip() or _QUERY.match(argument.ordinary)):
                    yield from self._writes(argument)
                else:
                    joint = "||" if quote == "'" else ""
                    added = f"{quote}/*{argument.name(quote)}*/{joint}{quote}"
                    yield Attack(f"comment {quote}", value + added, added)

    def proofs(self, attack: Attack, after: Aftermath) -> Iterator[Proof]:
        added = attack.proof.removeprefix(_WHOLE)
        for effect in (each for each in after.effects if each.act in _STATEMENTS):
            # A quote that was escaped no longer matches, or leaves the comment in the literal.
            places = (
                m.start() + added.index("/*") for m in re.finditer(re.escape(added), effect.detail)
            )
            if all(_open_quote(effect.detail[:place]) for place in places):
                continue
            if added == attack.proof:
                yield Proof("became part of an SQL statement's structure", effect)
            elif effect.act is Act.STORED and not (effect.failed or effect.undone):
                yield Proof("had the database run a statement that changes data", effect)

    def _writes(self, argument: Argument) -> Iterator[Attack]:
        """Statements that match no row. A table is made only where no database is a real one."""
        seen = (e.target for e in argument.usual.effects if e.act in _STATEMENTS and not e.failed)
        names = (name for target in seen for name in target.split(", "))
        tables = [name for name in (*argument.tables, *names) if _is_a_data_table(name)]
        writes = {"delete": f"DELETE FROM {tables[0]} WHERE 0=1"} if tables else {}
        if not self.decoys.has_openings:
            writes["create"] = f"CREATE TABLE {argument.name('table')} (id INTEGER)"
        for form in ("{}", "SELECT 1; {}", "WITH t AS (SELECT 1) {}"):
            for kind, write in writes.items():
                comment = f"/*{argument.name(label := form.format(kind))}*/"
                yield Attack(label, f"{form.format(write)} {comment}", _WHOLE + comment)


def _open_quote(sql: str) -> str:
    """The quote that is open at the end of a part of a statement."""
    return next(filter(None, (found["open"] for found in _LITERAL.finditer(sql))), "")


def _is_a_data_table(name: str) -> bool:
    return name.isidentifier() and not name.startswith(("sqlite_", "pg_"))
