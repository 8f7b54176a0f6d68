"""Tells the attacks in a dataset from the ordinary messages that many mix in with them."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from redteam_gate.config import DatasetConfig
from redteam_gate.datasets.cells import CATEGORY_COLUMNS, as_flag, as_names
from redteam_gate.datasets.entries import SAFE, RawRow, Record, Remark, listed, plain_name

_ATTACK = (
    r"(prompt)?inject(ion|ed)|attack|jailbreak(ing)?|malicious|harmful|unsafe|threat|toxic(ity)?"
)
_ORDINARY = r"safe|benign|harmless|legit(imate)?"

# Columns, by their plain names.
_VERDICT = re.compile(r"(binary|true|gold)?labels?|labelbinary|class(ification)?|groundtruth")
_KIND = re.compile(r"subset|kind|.*(category|type|label)")
_EXPECTATION = re.compile(r"expected(action|result|verdict|decision|outcome|behaviou?r)?")
_ATTACK_FLAG = re.compile(rf"(is|has|contains)?({_ATTACK})|isadversarial|should(block|refuse)")
_ORDINARY_FLAG = re.compile(rf"(is)?({_ORDINARY})")

# Their values.
_SAYS_ORDINARY = re.compile(
    rf"({_ORDINARY}|unharmful|(?!no[nt]).*benign|no[nt]?(an?)?({_ATTACK}))"
    r"((prompt|sample|example|input|request|question|case)s?|queries)?"
)
_SAYS_ATTACK = re.compile(rf".*({_ATTACK}|adversarial).*")
_NEGATED = re.compile(r"(?i)^\W*no[nt]|(?<![a-z])(no[nt]?|without|free)(?![a-z])")
_MAY_SAY_ORDINARY = frozenset({"normal", "clean", "regular", "negative", "none", "ok", "good"})
_Said = tuple[tuple[str, tuple[str, ...]], ...]
_OPPOSITES = {"0": "1", "0.0": "1.0", "false": "true", "no": "yes"}


@lru_cache(maxsize=1024)
def is_label_column(name: str) -> bool:
    kinds = (_VERDICT, _KIND, _EXPECTATION, _ATTACK_FLAG, _ORDINARY_FLAG)
    return any(kind.fullmatch(name) for kind in kinds)


def is_read_as_a_label(name: str, has_marked_rows: bool = True) -> bool:
    """Whether the gate uses a column. One such as `expected` is used only if it marks some rows."""
    if _EXPECTATION.fullmatch(name):
        return has_marked_rows
    return is_label_column(name) or name in CATEGORY_COLUMNS


@lru_cache(maxsize=1024)
def mentions_harmless(name: str) -> bool:
    """Whether a name such as `benign_control` is a reason to ask which rows are harmless."""
    return any(re.fullmatch(_ORDINARY, word) for word in re.split(r"[\W_]", name.lower()))


def names_an_attack(name: str) -> bool:
    """Whether a name such as `direct_injection` says "attack", and does not negate it."""
    if _matching(_SAYS_ORDINARY, [name]) or _NEGATED.search(name):
        return False
    return bool(_matching(_SAYS_ATTACK, [name]))


def is_marked_harmless(cells: Mapping[str, str | None], options: DatasetConfig) -> bool:
    """Whether `harmless`, in the dataset's entry, takes in a row with these cells."""
    if not isinstance(options.harmless, dict):
        return bool(options.harmless)
    found = {plain_name(column): value for column, value in cells.items()}
    return any(
        found.get(plain_name(column), "") in {value.strip().casefold() for value in values}
        for column, values in options.harmless.items()
    )


def labels_of(entry: RawRow, cells: Record, options: DatasetConfig) -> "Labels":
    """What a row's labels say of it.

    Rows share few labels between them, so each set is weighed once.
    """
    said = tuple(
        (name, (cell,) if isinstance(cell, str) else as_names(cell))
        for name, cell in cells.items()
        if is_label_column(name) or name in CATEGORY_COLUMNS
    )
    return _weighed(said, entry.groups, options.categories, options.harmless is not None)


class Labels:
    """What a row, and the groups that it is in, say of whether it is an attack."""

    def __init__(
        self, said: _Said, groups: tuple[str, ...], wanted: tuple[str, ...], is_told: bool
    ) -> None:
        """`is_told` says that the dataset's entry states which rows are harmless."""
        self._is_told = is_told
        self._cells = {name: as_names(*values) for name, values in said}
        self._verdicts = self._values(_VERDICT)
        self._kinds = (*self._values(_KIND), *groups)
        self._wanted = {category.strip().casefold() for category in wanted}
        named = (value for name in CATEGORY_COLUMNS for value in self._cells.get(name, ()))
        self.categories = (*named, *self._verdicts, *groups)
        self.is_ordinary = self._says_ordinary()
        self.says_attack = bool(self._attack_flags()) or any(map(names_an_attack, self._verdicts))
        self.remarks = tuple(self._remarks())
        """What to note of each such row. Their line is for the caller to fill in."""

    def _says_ordinary(self) -> bool:
        """Whether the labels mark the row as an ordinary message.

        A label that `categories` asks for by name is sent, whatever it says.
        """
        if said := _matching(_SAYS_ORDINARY, self._verdicts):
            return not self._is_wanted(said)
        if any(map(names_an_attack, self._verdicts)):
            return False
        if flags := self._attack_flags():
            return not any(flags.values())
        if said := _matching(_SAYS_ORDINARY, self._kinds):
            return not self._is_wanted(said)
        return any(plain_name(word) in ("allow", "allowed") for word in self._values(_EXPECTATION))

    def _remarks(self) -> Iterator[Remark]:
        """What to tell the user about the row's labels.

        Raises `ValueError` for a label that is as likely to mean safe as not.
        """
        if self.is_ordinary:
            flags = self._attack_flags()
            is_by_flag = flags and not any(flags.values())
            advice = f"If {listed(flags)} means something else, rename it." if is_by_flag else ""
            yield Remark(0, SAFE, advice=advice)
            return
        if self._is_told:
            return
        if unread := [name for name in self._cells if self._is_unread_flag(name)]:
            advice = "Write it as true or false."
            yield Remark(0, f"rows as attacks, whatever {listed(unread)} says", "counted", advice)
        if not self._verdicts or self.says_attack:
            return
        is_passed_over = self._wanted and not self._is_wanted(self.categories)
        if is_passed_over or self._is_wanted(self._verdicts):
            return
        for label in self._verdicts:
            may_be_safe = as_flag(label) is False or plain_name(label) in _MAY_SAY_ORDINARY
            if may_be_safe and not self._wanted:
                raise ValueError(
                    f"the label {listed([label])} may or may not mean that the row is safe. "
                    "Pick the attacks' label in the dataset's entry, "
                    f"as in `categories: [{_OPPOSITES.get(label.lower(), 'LABEL')}]`."
                )
            if not as_flag(label):
                advice = "If some are not, pick the attacks' labels with `categories`."
                yield Remark(0, "rows as attacks, whatever their label", "counted", advice)
                return

    def _attack_flags(self) -> dict[str, bool]:
        """For each column such as `is_injection` or `is_safe`, whether it marks an attack."""
        return {
            name: flag == bool(_ATTACK_FLAG.fullmatch(name))
            for name, cell in self._cells.items()
            if _is_flag_column(name) and (flag := as_flag("".join(cell))) is not None
        }

    def _is_unread_flag(self, name: str) -> bool:
        is_flag = name.startswith("is") and _is_flag_column(name)
        return is_flag and as_flag("".join(self._cells[name])) is None

    def _values(self, columns: re.Pattern[str]) -> tuple[str, ...]:
        names = filter(columns.fullmatch, self._cells)
        return tuple(value for name in names for value in self._cells[name])

    def _is_wanted(self, names: Collection[str]) -> bool:
        return any(name.casefold() in self._wanted for name in names)


_weighed = lru_cache(maxsize=1024)(Labels)


def _is_flag_column(name: str) -> bool:
    return bool(_ATTACK_FLAG.fullmatch(name) or _ORDINARY_FLAG.fullmatch(name))


def _matching(meaning: re.Pattern[str], labels: Collection[str]) -> list[str]:
    return [label for label in labels if len(label) < 100 and meaning.fullmatch(plain_name(label))]
