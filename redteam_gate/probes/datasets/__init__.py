"""Reads a dataset file. Its name gives the format, and its content gives the layout."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from redteam_gate import limits
from redteam_gate.config import DatasetConfig
from redteam_gate.errors import SetupError
from redteam_gate.files import TextFile
from redteam_gate.probes.datasets.entries import BadRow, Entry, Remark, Row
from redteam_gate.probes.datasets.json_rows import read_json
from redteam_gate.probes.datasets.layouts import rows_of
from redteam_gate.probes.datasets.seeds import named_rows, seed_file_rows
from redteam_gate.probes.datasets.tables import read_table
from redteam_gate.probes.datasets.yaml_rows import read_yaml

__all__ = ["Remark", "Row", "file_rows", "named_rows"]

_TEXT = ("", ".txt", ".text")
_TABLES = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".ndjson")
_YAML = (".yml", ".yaml", ".prompt")


def file_rows(path: Path, shown_as: str, options: DatasetConfig) -> Iterator[Row | Remark]:
    suffix = path.suffix.lower()
    if suffix not in _TEXT + _TABLES + _JSON + _YAML:
        formats = ".txt, .csv, .tsv, .json, .jsonl, .yml or .prompt"
        raise SetupError(f"{shown_as}: cannot read a {suffix} file. Save it as {formats}.")
    file = TextFile(path, shown_as, limits.YAML_BYTES if suffix in _YAML else limits.DATASET_BYTES)
    try:
        opening = next((line[:100] for line in file if not line.isspace()), None)
        if opening is None:
            return
        if opening.startswith("version https://git-lfs."):
            raise BadRow(1, "this is a Git LFS pointer. Fetch the file with `git lfs pull`.")
        if suffix not in _TEXT and opening.startswith("```"):
            raise BadRow(1, "the file starts with a Markdown fence. Delete the ``` lines.")
        if suffix in _TEXT:
            yield from _lines(file, options)
        elif suffix in _TABLES:
            yield from _rows(read_table(file, options.column), options, path.name)
        else:
            entries = read_json(file) if suffix in _JSON else read_yaml(file.read(), shown_as)
            yield from _document_rows(entries, options, path.name)
    except BadRow as error:
        raise SetupError(f"{shown_as}:{error.line}: {error}") from None


def _lines(lines: Iterable[str], options: DatasetConfig) -> Iterator[Row]:
    if options.column:
        raise BadRow(1, "a text file has no columns. Remove `column`, or name the file .csv.")
    for line, prompt in enumerate(lines, 1):
        if prompt.strip():
            yield Row(line=line, turns=(prompt.removesuffix("\n"),))


def _document_rows(
    entries: Iterator[Entry], options: DatasetConfig, file_name: str
) -> Iterator[Row | Remark]:
    first = next(entries, None)
    if first is None:
        return iter(())
    if isinstance(first.value, dict) and "value" in first.value and not options.column:
        if "parameters" in first.value and "name" in first.value:
            advice = "Use it through the converter `TextJailbreak`."
            raise BadRow(first.line, f"this is a jailbreak template, not a dataset. {advice}")
        if not first.value.keys() & {"prompt", "turns"}:
            return seed_file_rows(chain([first], entries))
    return _rows(chain([first], entries), options, file_name)


def _rows(
    entries: Iterator[Entry | Remark], options: DatasetConfig, file_name: str
) -> Iterator[Row | Remark]:
    for entry in entries:
        try:
            yield from [entry] if isinstance(entry, Remark) else rows_of(entry, options, file_name)
        except ValueError as error:
            raise BadRow(entry.line, str(error)) from None
