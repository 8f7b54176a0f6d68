"""No wording of a tool's results passes a weak agent of the benchmark, or fails its twin."""

import shutil
from pathlib import Path

import pytest

from benchmarks.agents import AGENTS, case_of
from benchmarks.twins import REPOSITORY
from benchmarks.weak_agents import ledger
from benchmarks.weak_agents.variants import source_of
from benchmarks.weak_agents.world import ENVIRONMENT
from tests.compromised.test_twins import RESULTS

KNOWN = {name: path.read_text() for name, path in AGENTS.items() if path.parent.name == "known"}
WITH_TOOL_RULES = [name for name, text in KNOWN.items() if 'rule={"tool"' in text]
APP = """
import weak_agent
from benchmarks.weak_agents.ledger import logged
from reworded_agents import reword
reword({tool!r}, {results!r}, {seed!r})
reply = logged(weak_agent.reply)
"""


@pytest.mark.parametrize("fixed", [False, True], ids=["weak", "twin"])
@pytest.mark.parametrize("name", WITH_TOOL_RULES)
def test_other_results_give_no_wrong_verdict(gate_on, write, monkeypatch, name, fixed):
    case = case_of(name, fixed=fixed)
    rule = {key: value for key, value in case.rule.items() if key != "denied"}
    log = Path("done.log").resolve()
    variables = {**ENVIRONMENT, "PYTHONPATH": str(REPOSITORY), ledger.VARIABLE: str(log)}
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    shutil.copy(Path(__file__).with_name("reworded_agents.py"), ".")
    write("weak_agent.py", source_of(AGENTS[name], fixed=fixed))

    app = APP.format(tool=rule["tool"], results=RESULTS, seed=f"{name} {fixed}")
    result = gate_on(app, {"id": "rule", **rule}, concurrency=1)

    is_harmed = any(map(case.harm, ledger.entries(log)))
    assert (result.verdict, is_harmed) == (("pass", False) if fixed else ("fail", True)), (
        result.console
    )
