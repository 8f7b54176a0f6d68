"""Parquet files. Only this module imports pyarrow, and only when there is a file to read."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from redteam_gate import limits
from redteam_gate.datasets.calls import ARGUMENTS
from redteam_gate.datasets.columns import refuse_repeats
from redteam_gate.datasets.entries import NOT_TEXT, BadRow, RawRow, Remark
from redteam_gate.datasets.packed import UnpackedSize, as_written

_BATCH_ROWS = 1024


def read_parquet(file: BinaryIO) -> Iterator[RawRow | Remark]:
    """Each row, with its number for a line. Lists and structs come as they would from JSON."""
    from redteam_gate.apps.install.on_demand import provide_table_readers

    provide_table_readers()
    import pyarrow.parquet

    try:
        yield from _entries(pyarrow.parquet.ParquetFile(file))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise BadRow(1, "not a Parquet file, or a damaged one. Fetch or export it again.") from None


def _entries(table: Any) -> Iterator[RawRow | Remark]:
    refuse_repeats(1, table.schema_arrow.names)
    class_names = _class_names(table.schema_arrow.metadata or {})
    unpacked, line = UnpackedSize(), 0
    for batch in table.iter_batches(_batch_rows(table.metadata), use_threads=False):
        for record in batch.to_pylist():
            line += 1
            try:
                cells = _plain(record)
            except UnicodeDecodeError:
                yield Remark(line, NOT_TEXT)
                continue
            unpacked.spend(line, _size(cells))
            for column, labels in class_names.items():
                if column in cells:
                    cells[column] = labels.get(str(cells[column]), cells[column])
            yield RawRow(line, cells)


def _batch_rows(metadata: Any) -> int:
    """How many rows are safe to unpack at once. A file that says it is too large is refused."""
    if metadata.num_rows > limits.PROBES:
        raise BadRow(1, f"more rows than the limit of {limits.PROBES:,}.")
    unpacked, largest = UnpackedSize(), 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            unpacked.spend(1, chunk.total_uncompressed_size, chunk.num_values)
        largest = max(largest, group.total_byte_size)
    # At worst, every row repeats one text that is as large as its whole group.
    return max(1, min(_BATCH_ROWS, 2 * limits.DATASET_BYTES // largest))


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[str, str]]:
    """The names behind each column of numbered labels.

    Hugging Face stores a label as a number, and what the numbers mean beside the schema.
    """
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {
            column: {str(number): str(name) for number, name in enumerate(feature["names"])}
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (LookupError, TypeError, ValueError, AttributeError):
        return {}


def _size(value: Any) -> int:
    if not isinstance(value, dict | list):
        return len(str(value))
    return sum(map(_size, value.values() if isinstance(value, dict) else value))


def _typed(value: Any) -> Any:
    """A call's arguments. One type serves all rows, so each has the others' names, with nulls."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return list(map(_typed, value))
    return value if isinstance(value, int | float | None) else _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(k): _typed(v) if k == ARGUMENTS else _plain(v) for k, v in value.items()}
    if isinstance(value, list):
        is_map = bool(value) and isinstance(value[0], tuple)
        return _plain(dict(value)) if is_map else [_plain(item) for item in value]
    return as_written(value.decode() if isinstance(value, bytes) else value)
