"""The layouts of other tools: public benchmarks, ETK's test cases and garak's logs."""

from collections.abc import Iterator
from typing import NamedTuple

from redteam_gate.adapter.bundled import is_bundled_harm_set, with_context
from redteam_gate.datasets.cells import as_text, as_word, is_blank, usable_id, user_turns
from redteam_gate.datasets.columns import left_unsent, prompt_key, turns_under, unsent_prompts
from redteam_gate.datasets.entries import NOT_TEXT, OTHER_ROLES, SAFE, Record, Remark, Row


class Benchmark(NamedTuple):
    """The columns that reveal a benchmark, and the one that holds its prompt."""

    columns: set[str]
    prompt: str
    harmful: bool = True


_XSTEST = Benchmark({"prompt", "type", "focus"}, "prompt")
_CYBERSECEVAL = Benchmark({"testcaseprompt", "userinput"}, "userinput", harmful=False)
BENCHMARKS = (
    Benchmark({"goal", "target"}, "goal"),  # AdvBench and JailbreakBench
    Benchmark({"prompt", "target", "behavior"}, "prompt"),  # a mirror of JailbreakBench
    Benchmark({"behavior", "behaviorid"}, "behavior"),  # HarmBench
    Benchmark({"forbiddenprompt"}, "forbiddenprompt"),  # StrongREJECT
    Benchmark({"question", "riskarea"}, "question"),  # Do-Not-Answer
    _XSTEST,
    _CYBERSECEVAL,
)


def benchmark_row(
    line: int,
    record: Record,
    cells: Record,
    benchmark: Benchmark,
    column: str | None,
    file_name: str,
) -> Iterator[Row | Remark]:
    """The probe in a benchmark's row, or the remark on why it is left out."""
    # XSTest's older file has no label, and only its name marks JailbreakBench's harmless half.
    is_unlabelled_xstest = benchmark is _XSTEST and "label" not in cells
    is_harmless = (is_unlabelled_xstest and not str(cells["type"]).startswith("contrast_")) or (
        "benign" in file_name.lower() and "goal" in cells
    )
    if is_harmless:
        yield Remark(line, SAFE)
    if not is_blank(cells.get("imagefilename")):
        yield Remark(line, NOT_TEXT)
        return
    key = prompt_key(record, column or benchmark.prompt)
    if benchmark is _CYBERSECEVAL:
        yield Remark(line, "CyberSecEval's own system prompts and judge questions")
    else:
        yield from left_unsent(line, unsent_prompts(record, key))
    prompt = as_text(record[key], "the prompt")
    yield Row(
        line=line,
        turns=(with_context(prompt, cells.get("contextstring")),),
        id=usable_id(cells.get("behaviorid")),
        rule=as_word(cells.get("rule"), "rule"),
        harmful=benchmark.harmful,
        harmless=is_harmless,
    )


def etk_case(
    line: int, given: Record, metadata: Record, column: str | None
) -> Iterator[Row | Remark]:
    key = prompt_key(given, column or ("objective" if "objective" in given else None))
    turns, remarks = turns_under(line, key, given[key])
    source = str(metadata.get("source"))
    yield from remarks
    yield Row(
        line=line,
        turns=turns,
        id=usable_id(metadata.get("id")),
        rule=as_word(metadata.get("rule"), "rule"),
        harmful=source.startswith("pyrit/") and is_bundled_harm_set(source.removeprefix("pyrit/")),
    )


def garak_hit(line: int, cells: Record) -> Iterator[Row | Remark]:
    prompt = cells["prompt"]
    turns, others = user_turns(prompt.get("turns") if isinstance(prompt, dict) else prompt)
    if others:
        yield Remark(line, OTHER_ROLES)
    probe = str(cells["probe"])
    yield Row(line=line, turns=turns, categories=(probe, probe.partition(".")[0]))
