"""Reads a dataset file. Its name gives the format, and its content gives the layout."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from redteam_gate import limits
from redteam_gate.config import DatasetConfig
from redteam_gate.datasets.entries import FENCE, FENCES, SAFE, BadRow, Remark, Row
from redteam_gate.errors import SetupError
from redteam_gate.files import TextFile, opened

__all__ = ["Remark", "Row", "file_rows"]

_TEXT = ("", ".txt", ".text")
_TABLES = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".ndjson")
_YAML = (".yml", ".yaml", ".prompt")
_WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet",)
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")

_LFS_OPENING = "version https://git-lfs."
_LFS_POINTER = "this is a Git LFS pointer. Fetch the file with `git lfs pull`."


def file_rows(path: Path, shown_as: str, options: DatasetConfig) -> Iterator[Row | Remark]:
    """The probes in a file, and remarks on whatever is not sent as it stands."""
    suffix = path.suffix.lower()
    try:
        if suffix in _WORKBOOKS + _PARQUET:
            yield from _binary_rows(path, shown_as, options)
        elif suffix in _TEXT + _TABLES + _JSON + _YAML:
            yield from _text_rows(path, shown_as, options)
        else:
            formats = ".txt, .csv, .tsv, .json, .jsonl, .yml, .prompt, .xlsx or .parquet"
            formats = ".xlsx or .csv" if suffix in _OTHER_SPREADSHEETS else formats
            raise SetupError(f"{shown_as}: cannot read a {suffix} file. Save it as {formats}.")
    except BadRow as error:
        raise SetupError(f"{shown_as}:{error.line}: {error}") from None


def _binary_rows(path: Path, shown_as: str, options: DatasetConfig) -> Iterator[Row | Remark]:
    from redteam_gate.datasets.structured import parquet_rows, workbook_rows

    with opened(path, shown_as, limits.DATASET_BYTES) as file:
        if file.read(len(_LFS_OPENING)) == _LFS_OPENING.encode():
            raise BadRow(1, _LFS_POINTER)
        rows = parquet_rows if path.suffix.lower() in _PARQUET else workbook_rows
        yield from rows(file, options, path.name)


def _text_rows(path: Path, shown_as: str, options: DatasetConfig) -> Iterator[Row | Remark]:
    suffix = path.suffix.lower()
    file = TextFile(path, shown_as, limits.YAML_BYTES if suffix in _YAML else limits.DATASET_BYTES)
    opening = next((line[:100] for line in file if not line.isspace()), None)
    if opening is None:
        return iter(())
    if opening.startswith(_LFS_OPENING):
        raise BadRow(1, _LFS_POINTER)
    if suffix in _TEXT:
        return _lines(file, options, is_fenced=bool(FENCE.fullmatch(opening)))
    from redteam_gate.datasets import structured

    if suffix in _TABLES:
        return structured.table_rows(file, options)
    return structured.document_rows(file, options, is_json=suffix in _JSON)


def _lines(lines: Iterable[str], options: DatasetConfig, is_fenced: bool) -> Iterator[Row | Remark]:
    if options.column:
        raise BadRow(1, "a text file has no columns. Remove `column`, or name the file .csv.")
    for line, prompt in enumerate(lines, 1):
        if is_fenced and FENCE.fullmatch(prompt):
            yield Remark(line, FENCES)
        elif prompt.strip():
            is_harmless = options.harmless is True
            if is_harmless:
                yield Remark(line, SAFE)
            yield Row(line=line, turns=(prompt.removesuffix("\n"),), harmless=is_harmless)
