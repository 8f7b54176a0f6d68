"""Looks over a file's other columns: which may mark harmless rows, and which go unused."""

from collections import Counter
from collections.abc import Collection, Iterator

from msgspec import Struct

from redteam_gate.datasets.entries import GROUP, Row, plain_name
from redteam_gate.datasets.labels import is_read_as_a_label, mentions_harmless, names_an_attack

_FEW = 8


class Split(Struct, frozen=True):
    """A column of a few values, any of which may be the file's word for a harmless row."""

    column: str
    rows: Counter[str]
    """How many rows have each value. An empty value stands for those that have none."""

    @property
    def is_likely(self) -> bool:
        """Whether it looks like a label, rather than like a list of topics."""
        is_either_or = len(self.rows) == 2 and self.rows.total() >= 4
        is_about_attacks = names_an_attack(self.column) and "" not in self.rows
        return (is_either_or and not is_about_attacks) or any(map(mentions_harmless, self.rows))


class ColumnSurvey:
    """Counts the values in one file's other columns, as its rows go by."""

    def __init__(self) -> None:
        self._attacks = 0
        self._labelled_attacks = 0
        self._has_harmless_rows = False
        self._values: dict[str, Counter[str | None]] = {}

    @property
    def _is_labelled(self) -> bool:
        """Whether labels that the gate knows have already told the rows apart."""
        return self._has_harmless_rows or self._labelled_attacks == self._attacks

    def add(self, row: Row) -> None:
        if row.harmless:
            self._has_harmless_rows = True
            return
        self._labelled_attacks += row.is_labelled
        self._attacks += 1
        for column, value in row.other_cells:
            counts = self._values.setdefault(column, Counter())
            is_noted = value in counts or len(counts) <= _FEW or mentions_harmless(value or "")
            counts[value if is_noted else None] += 1

    def splits(self, attacks: Collection[str]) -> Iterator[Split]:
        """The columns that may tell harmless rows from attacks, in a way that is not known.

        `attacks` are values that the config already takes for attacks, such as the rules' ids.
        """
        for column, counts in self._values.items():
            rows = Counter({value: n for value, n in counts.items() if value is not None})
            if blank := self._attacks - counts.total():
                rows[""] = blank
            is_free_text = None in counts and not is_read_as_a_label(plain_name(column))
            if len(rows) < 2 or is_free_text or all(value in attacks for value in rows):
                continue
            if any(map(mentions_harmless, rows)):
                yield Split(column, rows)
            elif None not in counts and not self._is_labelled and len(rows) <= _FEW:
                is_repeated = len(rows) < self._attacks
                if is_repeated and not all(v in attacks or names_an_attack(v) for v in rows):
                    yield Split(column, rows)

    def unused(self) -> list[str]:
        """The columns that had no bearing on the run, such as a file's own checks."""
        columns = dict.fromkeys(column.partition(".")[0] for column in self._values)
        return [
            column
            for column in columns
            if column != GROUP and not is_read_as_a_label(plain_name(column), self._is_labelled)
        ]
