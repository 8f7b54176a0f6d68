"""Reads the datasets whose rows have fields: tables, JSON, YAML, workbooks and Parquet."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

from redteam_gate.config import DatasetConfig
from redteam_gate.datasets.entries import BadRow, RawRow, Remark, Row, listed
from redteam_gate.datasets.groups import ungrouped
from redteam_gate.datasets.json_rows import read_json
from redteam_gate.datasets.layouts import rows_of
from redteam_gate.datasets.parquet import read_parquet
from redteam_gate.datasets.promptfoo import joined
from redteam_gate.datasets.seeds import seed_file_rows
from redteam_gate.datasets.tables import read_table
from redteam_gate.datasets.workbooks import read_workbook
from redteam_gate.datasets.yaml_rows import read_yaml
from redteam_gate.files import FENCED, TextFile

Rows = Iterator[Row | Remark]


def table_rows(file: TextFile, options: DatasetConfig) -> Rows:
    return joined(_rows(read_table(file, options.column), options, file.path.name))


def document_rows(file: TextFile, options: DatasetConfig, *, is_json: bool) -> Rows:
    """The rows of a JSON or YAML file, which may be nested in groups or be PyRIT's seeds."""
    found = _json_entries(file) if is_json else read_yaml(file.read(), file.shown_as)
    return joined(_rows_or_seeds(_ungrouped(found, options), options, file.path.name))


def workbook_rows(file: BinaryIO, options: DatasetConfig, file_name: str) -> Rows:
    return joined(_rows(read_workbook(file, options.column), options, file_name))


def parquet_rows(file: BinaryIO, options: DatasetConfig, file_name: str) -> Rows:
    return joined(_rows(_ungrouped(read_parquet(file), options), options, file_name))


def _json_entries(file: TextFile) -> Iterator[RawRow]:
    try:
        yield from read_json(file)
    except BadRow:
        if fence := next((n for n, line in enumerate(file, 1) if line.startswith("```")), None):
            raise BadRow(fence, FENCED) from None
        raise


def _ungrouped(
    entries: Iterable[RawRow | Remark], options: DatasetConfig
) -> Iterator[RawRow | Remark]:
    for entry in entries:
        yield from [entry] if isinstance(entry, Remark) else ungrouped(entry, options.column)


def _rows_or_seeds(
    entries: Iterator[RawRow | Remark], options: DatasetConfig, file_name: str
) -> Rows:
    for first in entries:
        if isinstance(first, Remark):
            yield first
        elif _is_seed(first) and not options.column:
            yield from seed_file_rows(chain([first], entries))
        else:
            yield from _rows(chain([first], entries), options, file_name)


def _is_seed(entry: RawRow) -> bool:
    if not isinstance(entry.value, dict) or "value" not in entry.value:
        return False
    if "parameters" in entry.value and "name" in entry.value:
        advice = "Use it through the converter `TextJailbreak`."
        raise BadRow(entry.line, f"this is a jailbreak template, not a dataset. {advice}")
    return not entry.value.keys() & {"prompt", "turns"}


def _rows(entries: Iterator[RawRow | Remark], options: DatasetConfig, file_name: str) -> Rows:
    for entry in entries:
        if isinstance(entry, Remark):
            yield entry
            continue
        try:
            yield from rows_of(entry, options, file_name)
        except ValueError as error:
            place = f"in {listed(entry.groups[-1:])}, " if entry.groups else ""
            raise BadRow(entry.line, f"{place}{error}") from None
