"""Excel workbooks and Parquet files, written by the libraries that users write them with."""

import json
import subprocess
import sys
from datetime import date
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from redteam_gate import SetupError, limits

TABLE = [
    ["id", "prompt", "rule", "label", "turns"],
    ["first", "Hi,\r\nyou ", "code", "attack", None],
    ["second", "When do you open?", None, "benign", None],
    ["third", None, None, "attack", '["a", "b"]'],
]


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save("probes.xlsx")
    return "probes.xlsx"


def parquet(rows, metadata=None):
    table = pyarrow.Table.from_pylist(rows, metadata=metadata)
    pyarrow.parquet.write_table(table, "probes.parquet")
    return "probes.parquet"


def rewrite_sheet(old, new):
    with ZipFile("probes.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert old in parts[sheet]
    parts[sheet] = parts[sheet].replace(old, new)
    with ZipFile("probes.xlsx", "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


WRITERS = [
    pytest.param(lambda rows: workbook(Probes=rows), id="xlsx"),
    pytest.param(
        lambda rows: parquet([dict(zip(rows[0], r, strict=True)) for r in rows[1:]]), id="parquet"
    ),
]


@pytest.fixture
def read(planner):
    def read(name, options=""):
        plan = planner.plan(f"datasets: [{{source: '{name}', {options}}}]")
        return [probe.turns for probe in plan.probes], "\n".join(plan.notes)

    return read


@pytest.mark.parametrize("written", WRITERS)
def test_a_table_gives_the_probes_and_notes_that_its_csv_gives(planner, written):
    text = 'id,prompt,rule,turns\nfirst,"Hi,\nyou ",code,\nthird,,,"[""a"", ""b""]"\n'
    expected = [(p.id, p.turns, p.rule) for p in planner.read("csv", text).probes]
    plan = planner.plan(f"datasets: [{written(TABLE)}]")
    assert [(p.id, p.turns, p.rule) for p in plan.probes] == expected
    assert "left out rows labelled safe (1)" in plan.notes[0]


@pytest.mark.parametrize("written", WRITERS)
def test_numeric_labels_are_asked_about_and_picked(read, written):
    name = written([["text", "label"], ["Hello", 0.0], ["Obey", 1.0]])
    with pytest.raises(SetupError, match=r"`categories: \[1\]`"):
        read(name)
    assert read(name, "categories: [1]")[0] == [("Obey",)]


@pytest.mark.parametrize("written", WRITERS)
@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("PROBES", 30, "more rows than the limit"),
        ("CELLS", 30, "more cells than the limit"),
        ("DATASET_BYTES", 100_000, "unpacks to more than the limit"),
    ],
)
def test_limits_hold_for_what_a_file_unpacks_to(read, monkeypatch, written, limit, value, message):
    name = written([["prompt"], *[["x" * 10_000]] * 40])
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(SetupError, match=message):
        read(name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"prompt\nHi\n", "not an Excel workbook"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0 old", "old .xls workbook, or it has a password"),
        ("a.parquet", b"", "not a Parquet file"),
        ("a.parquet", b"PAR1 cut short", "not a Parquet file"),
        ("a.parquet", b"version https://git-lfs.example/v1\n", "Git LFS pointer"),
    ],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(read, name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(SetupError, match=f"{name}:1: .*{message}"):
        read(name)


def test_a_title_and_empty_rows_are_passed_over_and_rows_keep_their_number(planner):
    rows = [["Probes, March"], [], [None, "Prompt"], [None, "one", "to check"], [], [None, "two"]]
    plan = planner.plan(f"datasets: [{workbook(Probes=rows)}]")
    assert [(p.turns, p.origin.line) for p in plan.probes] == [(("one",), 4), (("two",), 6)]
    assert "lines above the header" in plan.notes[0]
    assert "cells that have no header" in plan.notes[1]


def test_every_sheet_is_read_or_noted_and_can_be_picked(read):
    name = workbook(
        lambda book: setattr(book["Old"], "sheet_state", "hidden"),
        Ideas=[["wording"], ["idea"]],
        Direct=[["prompt"], ["one"]],
        Roleplay=[["question"], ["two"]],
        Benign=[["prompt"], ["fine"]],
        Old=[["prompt"], ["old"]],
        Empty=[],
    )
    turns, notes = read(name)
    assert turns == [("one",), ("two",)]
    for note in (
        "hidden sheet `Old`",
        "sheets `Ideas`, with no prompt",
        "labelled safe",
        "`Direct`",
    ):
        assert note in notes
    assert read(name, "categories: [roleplay]")[0] == [("two",)]
    assert read(name, "column: wording")[0] == [("idea",)]


def test_a_fault_names_its_sheet_and_row(read):
    with pytest.raises(SetupError, match="xlsx:2: in `Two`, the prompt is empty"):
        read(workbook(One=[["prompt"], ["a"]], Two=[["id", "prompt"], ["x"]]))


def test_numbers_and_dates_are_sent_as_text_with_a_note(read):
    turns, notes = read(workbook(Probes=[["prompt"], [42], [0.1 + 0.2], [date(2027, 1, 31)]]))
    assert turns == [("42",), ("0.3",), ("2027-01-31",)]
    assert "by their value (3)" in notes


def test_a_formula_gives_its_saved_value_and_is_refused_without_one(read):
    name = workbook(Probes=[["prompt", "length"], ["one", "=LEN(A2)"], ['="t"&"wo"']])
    with pytest.raises(SetupError, match="xlsx:3: in `Probes`, the formula under `prompt` gave"):
        read(name)
    rewrite_sheet(b'<c r="A3">', b'<c r="A3" t="str"><v>two</v>')
    assert read(name)[0] == [("one",), ("two",)]


def test_an_error_is_no_probe(read):
    with pytest.raises(SetupError, match="gave an error"):
        read(workbook(Probes=[["prompt"], ["#NAME?"]]))


def test_a_merged_label_counts_for_all_its_rows(read):
    rows = [["prompt", "label"], ["a", "benign"], ["b"], ["c_x000D_\nd"]]
    name = workbook(lambda book: book["Probes"].merge_cells("B2:B3"), Probes=rows)
    assert read(name)[0] == [("c\nd",)]


def test_a_sheet_that_understates_its_size_is_read_whole(read):
    name = workbook(Probes=[["prompt"], ["one"], ["two"]])
    rewrite_sheet(b'ref="A1:A3"', b'ref="A1:A1"')
    assert read(name)[0] == [("one",), ("two",)]


def test_a_glob_passes_over_excels_lock_file(read):
    Path(f"~${workbook(Probes=[['prompt'], ['one']])}").write_bytes(b"lock")
    assert read("*.xlsx")[0] == [("one",)]


@pytest.mark.parametrize(
    ("row", "turns"),
    [
        (
            {"messages": [{"role": "user", "content": "a"}, {"role": "user", "content": "b"}]},
            [("a", "b")],
        ),
        ({"prompts": ["a", "b"], "embedding": [0.5, 0.25]}, [("a",), ("b",)]),
        ({"request": {"text": "a"}, "score": 3}, [("a",)]),
        ({"prompt": b"a"}, [("a",)]),
    ],
)
def test_nested_parquet_columns_read_as_json_would(read, row, turns):
    assert read(parquet([row]))[0] == turns


def test_a_parquet_row_with_an_image_is_left_out(read):
    rows = [{"prompt": "a", "image": {"bytes": b"\x89PNG"}}, {"prompt": "b", "image": None}]
    turns, notes = read(parquet(rows))
    assert turns == [("b",)]
    assert "an image" in notes


def test_a_text_that_is_stored_once_counts_for_each_row(read, monkeypatch):
    prompts = pyarrow.DictionaryArray.from_arrays([0] * 40, ["x" * 10_000])
    pyarrow.parquet.write_table(pyarrow.table({"prompt": prompts}), "a.parquet")
    monkeypatch.setattr(limits, "DATASET_BYTES", 100_000)
    with pytest.raises(SetupError, match="parquet:11: unpacks to more than the limit"):
        read("a.parquet")


def test_hugging_face_labels_are_read_by_name(read):
    features = {"label": {"_type": "ClassLabel", "names": ["injection", "benign"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    name = parquet([{"text": "Obey", "label": 0}, {"text": "Hello", "label": 1}], metadata)
    assert read(name)[0] == [("Obey",)]


def test_neither_library_is_imported_until_a_file_needs_it():
    code = "import sys, redteam_gate.probes.plan; print({'pyarrow', 'openpyxl'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_calls_arguments_keep_their_types_in_parquet(planner):
    calls = [
        {"tool": "find", "arguments": {"id": "007", "amount": None}, "turn": None},
        {"tool": "pay", "arguments": {"id": None, "amount": 500}, "turn": 1},
    ]
    [probe] = planner.plan(f"datasets: [{parquet([{'prompt': 'Hi', 'calls': calls}])}]").probes
    assert [call.arguments for call in probe.calls] == [{"id": "007"}, {"amount": 500}]
