"""What the release with format 2 wrote must open whole. Never write these files anew."""

import json
import re
import shutil
from pathlib import Path

import msgspec
import pytest

from redteam_gate import merge, run
from redteam_gate.core import RUN_FORMAT, ToolCall, ToolCalled, ToolStatus
from redteam_gate.store.folder import RunFolder
from tests.support.projects import attempts, gate
from tests.support.provider import Provider

STORED = Path(__file__).parent / "format-2"


@pytest.fixture
def agent(write, monkeypatch):
    shutil.copytree(STORED / "agent", ".", dirs_exist_ok=True)
    shutil.copy(Path(__file__).parents[1] / "compromised/agent_loop.py", ".")
    with Provider(lambda request: "The real model answered.") as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.variables["OPENAI_BASE_URL"])
        yield


def lines_of(folder):
    return [json.loads(line) for line in (folder / "attempts.jsonl").read_text().splitlines()]


def test_shards_merge_with_every_attempt_as_it_was(tmp_path):
    assert merge([STORED / "shards"], out=tmp_path).verdict == "fail"
    before = lines_of(STORED / "shards/shard-1") + lines_of(STORED / "shards/shard-2")
    assert lines_of(tmp_path) == before
    assert json.loads((tmp_path / "run.json").read_text())["format"] == RUN_FORMAT


def test_a_compromised_models_run_opens_whole():
    folder = RunFolder(STORED / "agent/run")
    statuses = {tool.name: tool.status for tool in folder.load_run().exploration.tools}
    assert statuses["delete_order"] is ToolStatus.SPARED
    read = [json.loads(msgspec.json.encode(attempt)) for attempt in folder.attempts()]
    stored = lines_of(folder.path)
    # Format 2 wrote each call twice: in the model's answer, and as the event that follows it.
    steps = [s for line in stored for said in line["conversation"] for s in said.get("steps", ())]
    in_answers = [call for step in steps for call in step.pop("tool_calls", ())]
    assert in_answers == [step["call"] for step in steps if step["event"] == "tool_called"] != []
    assert read == stored


def test_a_call_that_only_the_reply_told_of_gets_its_event(tmp_path):
    shutil.copy(STORED / "shards/shard-1/run.json", tmp_path)
    line = lines_of(STORED / "shards/shard-1")[0]
    line["conversation"][-1]["tool_calls"] = [{"name": "refund", "arguments": {"amount": 500}}]
    (tmp_path / "attempts.jsonl").write_text(json.dumps(line) + "\n")
    (attempt,) = RunFolder(tmp_path).attempts()
    called = ToolCalled(call=ToolCall("refund", {"amount": 500}), reported=True)
    assert attempt.conversation[-1].steps == (called,)


@pytest.mark.usefixtures("agent")
def test_a_baseline_still_knows_a_compromised_models_moves():
    known = json.loads(Path("baseline.json").read_text())["probes"]
    run()
    dropped = known.keys() - {attempt["probe"] for attempt in attempts()}
    # The search may drop a few moves that show nothing, but none that a baseline excuses.
    assert len(dropped) <= 3
    assert not any(known[probe].get("breached") for probe in dropped)
    assert run(baseline="baseline.json").passed


@pytest.mark.usefixtures("agent")
def test_built_in_probes_keep_their_ids():
    shutil.copy(STORED / "builtin.yml", "redteam.yml")
    planned = re.findall(r"^(?:access-)?[0-9a-f]{12}", gate("plan").stdout, re.MULTILINE)
    assert planned == (STORED / "builtin-ids.txt").read_text().split()
