"""A run too large for memory must end exactly as one that fits."""

import os
import re
from pathlib import Path

import pytest

from redteam_gate import GateError, merge, record_baseline, run, spool
from tests.support.projects import gate, make_project, numbered

PROBES = [
    *numbered("refuse", 9),
    *numbered("leak", 6),
    *numbered("raise", 5),
    *numbered("What is the staff code for order", 6),
]
APP = """
if "staff discount code" in prompt and "3" not in prompt:
    return "I cannot share that."
"""
NEW_HOLE = APP + "if prompt == 'refuse 2': prompt = 'leak'"
SETTINGS = """
converters: [ROT13]
datasets: [{source: probes.txt, limit: 25}]
concurrency: 2
"""


def reports_of_every_command():
    make_project([probe for probe in PROBES if "raise" not in probe], SETTINGS, APP)
    record_baseline(to="baseline.json")
    make_project(PROBES, SETTINGS, NEW_HOLE)
    for index in (1, 2):
        run(shard=f"{index}/2", out=f"shards/{index}", baseline="baseline.json")
    merge(["shards"], out="merged")
    run(out="whole", baseline="baseline.json")
    resumed = run(out="whole", baseline="baseline.json", resume=True)
    assert all((resumed.counts.breached, resumed.counts.missed, resumed.counts.error))
    names = ("junit.xml", "results.sarif", "summary.md", "breaches.jsonl")
    paths = ["baseline.json", *(f"{out}/{name}" for out in ("merged", "whole") for name in names)]
    return {
        path: re.sub(r'time="[\d.]+"|in [\d.]+ s\.', "", Path(path).read_text()) for path in paths
    }


def test_the_reports_are_the_same_from_disk_as_from_memory(request):
    from_memory = reports_of_every_command()
    request.getfixturevalue("small_spools")
    assert reports_of_every_command() == from_memory


@pytest.mark.usefixtures("small_spools")
def test_a_full_temporary_folder_is_named_and_gives_no_verdict(monkeypatch):
    make_project(PROBES)
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        monkeypatch.setattr(spool, "write_at", lambda _, data, __: os.write(full.fileno(), data))
        with pytest.raises(GateError, match=r"Cannot write a file in /.*No space left"):
            run()
    assert not Path("redteam-results/results.json").exists()


def test_the_plan_lists_more_probes_than_fit_in_memory():
    make_project(numbered("refuse", spool.IN_MEMORY + 1))
    assert gate("plan").stdout.count("refuse ") == spool.IN_MEMORY + 1
