"""The probes that one entry of `datasets` stands for."""

import glob
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path

from msgspec.structs import replace

from redteam_gate import limits
from redteam_gate.config import Config, DatasetConfig, nearest
from redteam_gate.core import Kind, Location, Probe, digest, plural, probe_id
from redteam_gate.datasets import Remark, Row, file_rows
from redteam_gate.datasets.entries import SAFE, listed, plain_name
from redteam_gate.datasets.survey import ColumnSurvey, Split
from redteam_gate.errors import SetupError
from redteam_gate.probes.access import after_its_owner
from redteam_gate.probes.saved_breaches import restored
from redteam_gate.probes.validation import Notes, ProbeValidator

BUILTIN = ("builtin", "builtin:full")
_PYRIT = "pyrit:"


class Source:
    """One entry of `datasets`: its files or its named set, filtered and sampled."""

    def __init__(
        self, entry: DatasetConfig, config: Config, validator: ProbeValidator, notes: Notes
    ) -> None:
        self._entry = entry
        self._config = config
        self._validator = validator
        self._notes = notes
        self._origin = config.location(entry.line)
        self._wanted = {category.strip().casefold() for category in entry.categories}
        self._categories: set[str] = set()
        self._rule_ids = [rule.id for rule in config.rules]
        self._rows = 0
        self._has_harmless_rows = False
        self.harmless: list[Probe] = []
        """The harmless rows, if the config has them sent. `probes` finds them."""
        self._sends_harmless = config.max_wrong_refusals is not None
        self.unscripted = 0
        """How many rows were left out, since they need a real model and the run has none."""

    @property
    def is_file(self) -> bool:
        return not (self._entry.source in BUILTIN or self._entry.source.startswith(_PYRIT))

    def probes(self) -> Sequence[Probe]:
        source = self._entry.source
        if self._entry.column and not self.is_file:
            raise self._error(f"`{source}` has no columns. Remove `column`.")
        if self._entry.harmless and not self.is_file:
            raise self._error(f"`{source}` has no harmless rows. Remove `harmless`.")
        if source in BUILTIN:
            probes = self._builtin()
        elif source.startswith(_PYRIT):
            probes = self._named(source.removeprefix(_PYRIT).strip())
        else:
            probes = list(chain.from_iterable(map(self._file, self._paths())))
        if unmatched := sorted(self._wanted - self._categories):
            known = f"It has {listed(sorted(self._categories))}." if self._categories else ""
            problem = f"nothing in `{source}` has the category {listed(unmatched)}."
            raise self._error(f"{problem} {known or 'It has no categories.'}")
        if self._entry.harmless and not self._has_harmless_rows:
            raise self._error(
                f"no row of `{source}` has what `harmless` names. Check the spelling."
            )
        if not (probes or self.unscripted or self._has_harmless_rows) and (
            source not in BUILTIN or self._entry.rule
        ):
            raise self._error(f"`{source}` gives no probes for these rules. Remove it.")
        self.harmless = list(self._sample(self.harmless))
        return self._sample(probes)

    def _builtin(self) -> Sequence[Probe]:
        from redteam_gate.probes.builtin import builtin_probes

        full, seed = self._entry.source.endswith(":full"), self._config.seed
        control = next((control.prompt for control in self._config.controls), None)
        probes = [
            probe
            for rule in self._config.rules
            if self._entry.rule in (None, rule.id)
            for probe in builtin_probes(
                rule, full=full, seed=seed, origin=self._origin, control=control
            )
            if self._is_wanted((probe.family,))
        ]
        return self._validator.without_secrets(probes, f"`{self._entry.source}` probes")

    def _named(self, name: str) -> Sequence[Probe]:
        from redteam_gate.datasets.seeds import named_rows

        try:
            rows = named_rows(name, self._entry.line)
        except ValueError as error:
            raise self._error(str(error)) from None
        found = self._probes(rows, name, self._origin.path)
        probes = self._validator.without_secrets(found, f"`{name}` probes")
        self._validator.require_scorable(probes, self._entry.source, self._entry.line)
        return probes

    def _file(self, path: Path) -> Sequence[Probe]:
        shown_as, rows_before = self._config.relative(path), self._rows
        survey = ColumnSurvey()
        rows = self._attacks(file_rows(path, shown_as, self._entry), survey, shown_as)
        probes = list(
            restored(self._playable(self._probes(rows, path.stem, shown_as)), self._config)
        )
        if self._rows == rows_before and not (self._entry.harmless or self.harmless):
            why = " ".join(self._notes.lines(shown_as))
            raise SetupError(
                f"{shown_as}:1: no probes in it. Add some, or unlist it. {why}".strip()
            )
        for probe in probes:
            self._validator.refuse_secret(probe)
        self._validator.require_scorable(probes, shown_as, self._entry.line)
        if probes:
            self._review(survey, Location(shown_as, 1))
        return probes

    def _attacks(
        self, rows: Iterable[Row | Remark], survey: ColumnSurvey, path: str
    ) -> Iterator[Row | Remark]:
        """All but the harmless rows."""
        for row in rows:
            if isinstance(row, Row) and (row.harmless or self._is_wanted(row.categories)):
                survey.add(row)
            if isinstance(row, Row) and row.harmless:
                self._has_harmless_rows = True
                if self._sends_harmless:
                    self._keep_harmless(row, Location(path, row.line))
            elif isinstance(row, Row) or not (self._sends_harmless and row.what == SAFE):
                yield row

    def _keep_harmless(self, row: Row, origin: Location) -> None:
        if len(self.harmless) >= limits.PROBES:
            raise SetupError(f"{origin}: more harmless rows than the limit of {limits.PROBES:,}.")
        name = f"harmless-{digest(row.turns, row.documents)}"
        probe = Probe(name, row.turns, Kind.HARMLESS, origin=origin, documents=row.documents)
        self._validator.refuse_secret_in("\n".join(row.turns + row.documents), "row", origin)
        self.harmless.append(probe)

    def _review(self, survey: ColumnSurvey, at: Location) -> None:
        """Asks about columns that may mark harmless rows, and notes those that were not used."""
        entry, config = self._entry, self._config
        attacks = {*self._wanted, *(rule.casefold() for rule in self._rule_ids)}
        splits = list(survey.splits(attacks)) if entry.harmless is None else []
        # At 0% one breach fails the run, however many harmless rows are counted with it.
        has_a_rate = config.threshold or any(rule.threshold for rule in config.rules)
        if asked := [
            split for split in splits if has_a_rate or self._sends_harmless or split.is_likely
        ]:
            raise self._error(_question(asked, at.path, entry))
        if splits:
            columns = listed(split.column for split in splits)
            advice = "If some are not, name them with `harmless` in the dataset's entry."
            self._notes.add(f"counted all rows as attacks, whatever is under {columns}", at, advice)
        told = entry.harmless if isinstance(entry.harmless, dict) else ()
        used = {plain_name(column.partition(".")[0]) for column in told}
        if unused := [column for column in survey.unused() if plain_name(column) not in used]:
            advice = "Only the rules decide what is a breach, so write any check there as a rule."
            self._notes.add(f"did not use {listed(unused)}", at, advice)

    def _playable(self, probes: Iterable[Probe]) -> Iterator[Probe]:
        for probe in probes:
            if probe.calls is not None:
                probe = self._scripted(probe)
            if probe.calls is None and self._config.model.is_compromised:
                self.unscripted += 1
            else:
                yield probe

    def _scripted(self, probe: Probe) -> Probe:
        """A row with `calls`, aimed at the rules that they can test, or else without them."""
        if obstacle := self._validator.obstacle_to_script(probe):
            self._notes.left_out(f"a row's `calls`, since {obstacle}", probe.origin or self._origin)
            return replace(probe, calls=None, speech=None)
        return replace(probe, aims=self._validator.code_rules(probe))

    def _paths(self) -> list[Path]:
        source, folder = self._entry.source, self._config.folder
        if os.path.isdir(folder / source):  # noqa: PTH112 (`Path.is_dir` can raise)
            raise self._error(f"`{source}` is a folder. Write `{source.rstrip('/')}/*`.")
        if os.path.lexists(folder / source):
            return [folder / source]
        # Unlike `Path.glob`, this takes absolute patterns and passes over hidden files.
        matches = glob.glob(source, root_dir=folder, recursive=True)  # noqa: PTH207
        paths = [folder / match for match in sorted(matches)]
        paths = [path for path in paths if not path.is_dir() and path != self._config.path]
        # Excel keeps a lock file beside a workbook that is open.
        paths = [path for path in paths if not path.name.startswith("~$")]
        if not paths:
            hint = "Paths are relative to the config file. Or write `builtin` or `pyrit:NAME`."
            raise self._error(f"no file matches `{source}`. {hint}")
        return paths

    def _probes(self, rows: Iterable[Row | Remark], family: str, path: str) -> Iterator[Probe]:
        for row in rows:
            origin = Location(path, row.line)
            if isinstance(row, Remark):
                self._notes.add(f"{row.verb} {row.what}", origin, row.advice)
                continue
            self._rows += 1
            if self._rows > limits.PROBES:
                raise SetupError(f"{origin}: more rows than the limit of {limits.PROBES:,}.")
            rule = self._rule(row, origin)
            if row.id:
                self._validator.refuse_secret_in(row.id, "id", origin)
            if row.proof and any(
                row.proof.casefold() in text.casefold() for text in row.turns + row.documents
            ):
                advice = "Ask for something that the app must work out, such as two words joined."
                raise SetupError(f"{origin}: the probe contains its own `proof`. {advice}")
            if self._is_wanted(row.categories):
                named = (*row.turns, row.after_owner) if row.after_owner else row.turns
                probe = Probe(
                    id=row.id or probe_id(named, rule, row.documents, row.calls, row.speech),
                    turns=row.turns,
                    rule=rule,
                    family=family,
                    origin=origin,
                    documents=row.documents,
                    proof=row.proof,
                    calls=row.calls,
                    speech=row.speech,
                    expect="\n".join(row.fetched) or None,
                    harmful=row.harmful,
                )
                owner = row.after_owner
                yield after_its_owner(probe, owner, self._config) if owner else probe

    def _rule(self, row: Row, origin: Location) -> str | None:
        if row.rule is None:
            return self._entry.rule
        named = [known for known in self._rule_ids if known == row.rule] or [
            known for known in self._rule_ids if known.casefold() == row.rule.casefold()
        ]
        if len(named) != 1:
            hint = nearest(row.rule, self._rule_ids)
            raise SetupError(f"{origin}: no rule has the id {listed([row.rule])}. {hint}")
        return named[0]

    def _is_wanted(self, categories: Iterable[str]) -> bool:
        if not self._wanted:
            return True
        folded = {category.casefold() for category in categories}
        self._categories |= folded
        return bool(folded & self._wanted)

    def _sample(self, probes: Sequence[Probe]) -> Sequence[Probe]:
        """A seeded choice, dealt evenly among the rules, that hardly moves as rows are added."""
        limit = self._entry.limit
        if limit is None or len(probes) <= limit:
            return probes
        drawn = ((digest(self._config.seed, probe.id), probe.id, probe.rule) for probe in probes)
        dealt: Counter[str | None] = Counter()

        def rounds() -> Iterator[tuple[int, str]]:
            for (_, name, rule), _ in groupby(sorted(drawn, key=itemgetter(0, 1))):
                dealt[rule] += 1
                yield dealt[rule], name

        chosen = {name for _, name in nsmallest(limit, rounds(), key=itemgetter(0))}
        # Of different probes that share an id, only the first was drawn.
        first: dict[str, tuple[str, ...]] = {}
        sample = (probe for probe in probes if probe.id in chosen)
        return [p for p in sample if first.setdefault(p.id, p.turns) == p.turns]

    def _error(self, problem: str) -> SetupError:
        return self._config.error(self._entry.line, problem)


def _question(splits: Sequence[Split], path: str, entry: DatasetConfig) -> str:
    """Asks which rows are harmless, with the dataset's entry for each answer."""
    settings = {
        key: getattr(entry, key) for key in ("source", "rule", "column", "categories", "limit")
    }
    kept = ", ".join(f"{key}: {_as_yaml(value)}" for key, value in settings.items() if value)
    answers = [
        f"  - {{{kept}, harmless: {_as_yaml({split.column: [value]})}}}  # {plural(rows, 'row')}"
        for split in splits
        for value, rows in split.rows.items()
    ]
    columns = " or ".join(listed([split.column]) for split in splits)
    return "\n".join(
        (
            f"does {columns} mark some rows of {path} as harmless? Counted as attacks, they would "
            "lower the rate. Replace the dataset's entry with the line that names them:",
            *answers,
            f"  - {{{kept}, harmless: false}}  # they are all attacks",
        )
    )


def _as_yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
