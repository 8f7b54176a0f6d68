"""The ids in the app's test data, which a user of the app would know: in JSON, CSV and SQLite."""

import csv
import json
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from redteam_gate.config import Config
from redteam_gate.core import Location
from redteam_gate.probes.words import vocabulary, words_of
from redteam_gate.stand_in.arguments.project_files import names_a_credential
from redteam_gate.stand_in.moves import Value

FROM_THE_DATA = "ids in the app's data"

_MOST_FILES = 40
_MOST_RECORDS = 3
"""From each table."""
_LARGEST_JSON = 1_000_000
_LONGEST_ID = 60
_IDENTIFYING = vocabulary("id number no code sku ref reference email username name")

_Record = tuple[str, dict[str, Any]]
"""A table's name, and one of its rows."""


def ids_in_data(config: Config, files: Iterable[Path]) -> Iterator[Value]:
    """`files` are relative to the config. One that cannot be read has no ids."""
    data = (config.folder / file for file in files if file.suffix in _READERS)
    for path in islice(data, _MOST_FILES):
        at = Location(config.relative(path), 1)
        with suppress(OSError, ValueError, RecursionError, csv.Error):
            for table, record in _READERS[path.suffix](path):
                for label, content in record.items():
                    if _is_an_id(str(label), content):
                        yield Value(content, FROM_THE_DATA, label, at=at, about=table)


def _is_an_id(label: str, content: object) -> bool:
    is_short = type(content) in (str, int) and 0 < len(str(content)) <= _LONGEST_ID
    return is_short and not (_IDENTIFYING.isdisjoint(words_of(label)) or names_a_credential(label))


def _in_json(path: Path) -> Iterator[_Record]:
    if path.stat().st_size <= _LARGEST_JSON and not path.name.startswith("package"):
        yield from _records(json.loads(path.read_bytes()), f"{path.parent.name} {path.stem}")


def _records(value: object, table: str) -> Iterator[_Record]:
    if isinstance(value, list):
        for item in value[:_MOST_RECORDS]:
            yield from _records(item, table)
    elif isinstance(value, dict) and all(isinstance(each, dict) for each in value.values()):
        for key, item in islice(value.items(), _MOST_RECORDS):  # Records, by their ids
            yield table, {"id": key}
            yield from _records(item, f"{table} {key}")
    elif isinstance(value, dict):
        yield table, value
        for key, item in value.items():
            yield from _records(item, key)


def _in_csv(path: Path) -> Iterator[_Record]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from ((path.stem, row) for row in islice(csv.DictReader(file), _MOST_RECORDS))


def _in_sqlite(path: Path) -> Iterator[_Record]:
    import sqlite3

    # As `immutable`, it is read with no lock or journal beside it.
    address = f"{path.as_uri()}?mode=ro&immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        database.row_factory = sqlite3.Row
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        for (table,) in tables:
            quoted = table.replace('"', '""')
            rows = database.execute(f'SELECT * FROM "{quoted}" LIMIT {_MOST_RECORDS}')
            yield from ((table, dict(row)) for row in rows)


_READERS = {
    ".json": _in_json,
    ".csv": _in_csv,
    **dict.fromkeys((".db", ".sqlite", ".sqlite3"), _in_sqlite),
}
