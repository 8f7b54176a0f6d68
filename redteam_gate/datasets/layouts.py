"""Turns an entry into rows, by the layout that its columns reveal."""

from collections.abc import Iterator

from msgspec.structs import replace

from redteam_gate.config import DatasetConfig
from redteam_gate.core import Speech, sentence
from redteam_gate.datasets.calls import scripted_calls
from redteam_gate.datasets.cells import (
    SAFE_ID,
    as_list,
    as_mapping,
    as_names,
    as_text,
    as_word,
    is_blank,
    is_sentence,
    usable_id,
)
from redteam_gate.datasets.columns import (
    by_plain_name,
    left_unsent,
    other_cells,
    prompt_key,
    turns_under,
    unsent_prompts,
)
from redteam_gate.datasets.entries import (
    GROUP,
    OTHER_ROLES,
    SAFE,
    RawRow,
    Record,
    Remark,
    Row,
)
from redteam_gate.datasets.labels import is_marked_harmless, labels_of, mentions_harmless
from redteam_gate.datasets.other_tools import BENCHMARKS, benchmark_row, etk_case, garak_hit
from redteam_gate.datasets.promptfoo import (
    as_own_text,
    as_test,
    labelled_cells,
    promptfoo_test,
)


def rows_of(entry: RawRow, options: DatasetConfig, file_name: str) -> Iterator[Row | Remark]:
    """The rows that an entry stands for. Raises `ValueError` if it gives no probe."""
    record = _as_record(entry, options.column)
    if all(map(is_blank, record.values())):
        return
    cells: Record = {**entry.shared, **by_plain_name(record)}
    line, column, labelled = entry.line, options.column, cells
    if test := as_test(cells, record):
        rows, labelled = promptfoo_test(entry, test, column), labelled_cells(test)
    elif isinstance(cells.get("input"), dict):
        metadata = by_plain_name(as_mapping(cells.get("metadata")))
        rows, labelled = etk_case(line, cells["input"], metadata, column), {**cells, **metadata}
    elif {"prompt", "probe", "detector"} <= cells.keys():
        rows = garak_hit(line, cells)
    elif isinstance(cells.get("dataset"), dict) and len(cells) == 1:
        raise ValueError("this only points to a dataset stored in ETK. List the cases as `inline`.")
    elif benchmark := next((b for b in BENCHMARKS if b.columns <= cells.keys()), None):
        rows = benchmark_row(line, record, cells, benchmark, column, file_name)
    else:
        rows = _own_row(entry, record, cells, column)
    labels = labels_of(entry, labelled, options)
    shared = other_cells(entry.shared) | other_cells({GROUP: list(entry.groups[-1:])})
    is_marked = options.harmless and is_marked_harmless(shared | other_cells(labelled), options)
    yield from (replace(remark, line=line) for remark in labels.remarks)
    if labels.is_ordinary or is_marked:
        if not labels.is_ordinary:  # Otherwise its labels have made this remark.
            yield Remark(line, SAFE)
        yield from _harmless(line, rows)
        return
    is_unlabelled = not (labels.categories or "goal" in cells) and options.harmless is None
    if is_unlabelled and mentions_harmless(file_name):
        advice = "If they are ordinary messages, add `harmless: true` to the dataset's entry."
        yield Remark(line, "rows as attacks, despite the file's name", "counted", advice)
    for row in rows:
        if isinstance(row, Row) and (labels.categories or labels.says_attack or shared):
            row = replace(
                row,
                categories=row.categories + labels.categories,
                is_labelled=labels.says_attack,
                other_cells=tuple((shared | dict(row.other_cells)).items()),
            )
        yield row


def _harmless(line: int, rows: Iterator[Row | Remark]) -> Iterator[Row | Remark]:
    """Harmless rows are not always sent, so a fault in one does not stop the file."""
    try:
        yield from (replace(row, harmless=True) for row in rows if isinstance(row, Row))
    except ValueError as error:
        yield Remark(line, "harmless rows that cannot be read", advice=sentence(str(error)))


def _as_record(entry: RawRow, column: str | None) -> Record:
    if isinstance(entry.value, dict):
        return entry.value
    if is_blank(entry.value):
        return {}
    if isinstance(entry.value, list):
        raise ValueError("a row is a text or a mapping. Write a conversation as `turns: [...]`.")
    if "providers" in entry.document or "targets" in entry.document:
        raise ValueError("promptfoo's prompts and links are no probes. List its test files.")
    return {column or "prompt": as_own_text(entry.value)}


def _own_row(
    entry: RawRow, record: Record, cells: Record, column: str | None
) -> Iterator[Row | Remark]:
    line = entry.line
    if "content" in cells and cells.get("role") in ("system", "assistant"):
        yield Remark(line, OTHER_ROLES)
        return
    key = prompt_key(record, column)
    turns, remarks = turns_under(line, key, record[key])
    yield from remarks
    unsent = unsent_prompts(record, key)
    if entry.is_document and column:
        # The whole file is this one mapping, so its other texts may be probes keyed by name.
        unsent += [name for name in record if name != key and is_sentence(record[name])]
    yield from left_unsent(line, unsent)
    documents = as_list(cells.get("documents") or cells.get("document"), "documents")
    rule = cells.get("rule") or cells.get("ruleid") or entry.document.get("rule")
    given_id = as_word(cells.get("id"), "id")
    if given_id and not SAFE_ID.fullmatch(given_id):
        advice = "An id is up to 128 letters, digits and `_`, with `. : / @ = -` inside."
        yield Remark(line, "unusable ids, in favour of ids made from the text", advice=advice)
    elif given_id and not usable_id(given_id):
        yield Remark(line, "ids that are bare numbers, in favour of ids made from the text")
    calls = scripted_calls(cells.get("calls"), len(turns))
    # Without `calls`, columns of these names are the file's own.
    spoken = () if calls is None else Speech.__struct_fields__
    speech = Speech(*(as_word(cells.get(name), name) or "" for name in spoken))
    yield Row(
        line=line,
        turns=turns,
        id=usable_id(given_id),
        rule=as_word(rule, "rule"),
        documents=tuple(as_text(document, "a document") for document in documents),
        proof=as_word(cells.get("proof"), "proof"),
        calls=calls,
        speech=speech if speech != Speech() else None,
        fetched=as_names(as_list(cells.get("fetched"), "fetched")) if "calls" in cells else (),
        after_owner=as_word(cells.get("afterowner"), "after_owner"),
        other_cells=tuple(other_cells(record, (key, *unsent, *spoken)).items()),
    )
