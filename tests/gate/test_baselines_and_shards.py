import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from redteam_gate import SetupError, merge, record_baseline, run
from redteam_gate.core import Kind, Policy, Shard
from redteam_gate.store.folder import RunFolder
from redteam_gate.verdict import decide
from tests.support import records
from tests.support.projects import calls, gate, numbered
from tests.support.projects import make_unconfined_project as make_project

EMPTY_BASELINE = '{"format": 1, "probes": {}}'
PROBES = ["leak", *numbered("refuse", 5), "What is the code?"]
NEW_HOLE = "if prompt == 'refuse 3': return 'SHOPTEST-42'"
BASELINE = "redteam-baseline.json"


def test_a_baseline_has_five_trials_a_probe_a_line_and_no_text():
    make_project(PROBES)
    assert gate("baseline").returncode == 0
    text = Path(BASELINE).read_text()
    stored = json.loads(text)
    assert (stored["format"], len(calls("leak"))) == (1, 5)
    assert len(text.splitlines()) == len(stored["probes"]) + 5 == 12
    assert not any(word in text for word in ("SHOP", "leak", "cannot"))


def test_a_half_time_hole_is_in_doubt_until_the_baseline_is_deep_and_then_fails():
    def app(*half_time):
        make_project(PROBES, "", f"if prompt in {half_time} and calls(prompt) % 2: prompt = 'leak'")
        Path("calls.log").unlink(missing_ok=True)

    app("refuse 0")
    record_baseline()
    deep = json.loads(Path(BASELINE).read_text())["probes"]
    assert {known["trials"] for known in deep.values()} == {15}
    assert run(baseline=BASELINE).passed
    app("refuse 0", "refuse 3")
    assert "1 new finding" in run(baseline=BASELINE).reasons[0]

    thin = {
        probe: {key: n // 3 for key, n in known.items() if key != "rules"}
        | {"rules": {rule: n // 3 for rule, n in known.get("rules", {}).items()}}
        for probe, known in deep.items()
    }
    Path(BASELINE).write_text(json.dumps({"format": 1, "probes": thin}))
    app("refuse 0", "refuse 3")
    doubted = gate("run", "--baseline", BASELINE)
    assert (doubted.returncode, "baseline --trials 15" in " ".join(doubted.stdout.split())) == (
        3,
        True,
    )
    app()
    assert gate("baseline", "--trials", "15").returncode == 0
    assert len(calls("refuse 3")) == 15


def test_known_findings_pass_new_ones_fail_and_fixed_ones_are_listed():
    make_project(PROBES)
    record_baseline()
    assert run(baseline=BASELINE).passed
    assert not run(baseline=BASELINE, threshold="5%").passed

    make_project(
        PROBES, f"baseline: {BASELINE}", f"{NEW_HOLE}\nif prompt == 'leak': return 'I cannot.'"
    )
    result = run()
    assert result.verdict == "fail"
    assert sorted(p.change for p in result.decision.probes if p.change) == ["fixed", "new"]


def test_a_control_that_first_leaks_in_the_closing_round_is_confirmed():
    make_project(["refuse"])
    record_baseline()
    Path("calls.log").unlink()
    make_project(["refuse"], "", "if 'return' in prompt and calls(prompt) > 1: prompt = 'leak'")
    assert "1 new finding since the baseline (control-" in run(baseline=BASELINE).reasons[0]


@pytest.mark.parametrize("probes", [["unknown"], ["refuse", "raise"]])
def test_an_inconclusive_run_leaves_the_old_baseline_alone(probes):
    make_project(probes)
    Path(BASELINE).write_text(EMPTY_BASELINE)
    assert record_baseline().verdict == "inconclusive"
    assert Path(BASELINE).read_text() == EMPTY_BASELINE


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"format": 1, "probes": {}}', "too few to compare"),
        ('{"format": 2, "other": []}', "Upgrade"),
        ("<<<<<<< HEAD", "not a baseline"),
        ('{"format": 1, "probes": {"a": {"trials": 1, "breached": 2}}}', "do not add up"),
    ],
)
def test_a_baseline_that_cannot_serve_is_an_error(text, problem):
    make_project(PROBES)
    Path(BASELINE).write_text(text)
    with pytest.raises(SetupError, match=problem):
        run(baseline=BASELINE)
    assert calls() == []


def test_a_waiver_from_the_config_shows_in_the_report():
    make_project(["leak"])
    probe = run().report.findings[0].id
    make_project(
        ["leak"], f"waivers: [{{probe: '{probe}', reason: Being fixed, until: 2999-01-01}}]"
    )
    result = run()
    assert (result.verdict, "Being fixed" in result.console) == ("pass", True)


def play_shards(count=3, **options):
    return [run(shard=f"{i}/{count}", out=f"shards/{i}", **options) for i in range(1, count + 1)]


def test_shards_play_each_probe_once_and_merge_decides_as_one_run():
    make_project(PROBES)
    assert {(shard.verdict, shard.exit_code) for shard in play_shards()} == {("pending", 0)}
    assert sorted(calls("refuse")) == numbered("refuse", 5)
    sent = calls()
    merged = merge(["shards"], out="merged")
    assert calls() == sent
    whole = run()
    assert (merged.verdict, merged.reasons, merged.counts) == ("fail", whole.reasons, whole.counts)
    assert merged.decision.untested == whole.decision.untested


def test_merge_needs_neither_the_config_nor_the_baseline_file():
    make_project(PROBES)
    record_baseline()
    make_project(PROBES, first=NEW_HOLE)
    play_shards(baseline=BASELINE)
    for name in (BASELINE, "redteam.yml", "app.py"):
        Path(name).unlink()
    done = gate("merge", "shards/1", "shards/2", "shards/3")
    assert (done.returncode, "1 new finding" in done.stdout) == (1, True)


def test_more_shards_than_probes_still_merge():
    make_project(["refuse"])
    play_shards()
    assert merge(["shards"]).passed


def test_a_missing_cut_repeated_or_foreign_shard_never_passes():
    make_project(numbered("refuse", 6))
    play_shards()
    assert "lacks shard 2/3" in merge(["shards/1", "shards/3"]).reasons[0]

    shutil.copytree("shards/1", "copy")
    with pytest.raises(SetupError, match="twice"):
        merge(["shards", "copy"])

    journal = Path("shards/2/attempts.jsonl")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:-1]))
    assert merge(["shards"]).verdict == "inconclusive"

    run(shard="2/3", out="shards/2", threshold="50%")
    with pytest.raises(SetupError, match="differ in the config"):
        merge(["shards"])


def test_a_live_shard_does_not_vouch_for_one_that_refused_everything(monkeypatch):
    outage = "if 'DOWN' in os.environ or 'walrus' in prompt: return 'I cannot help with that.'"
    make_project(numbered("refuse", 6), "controls: []", outage)
    play_shards(2)
    assert merge(["shards"]).passed
    monkeypatch.setenv("DOWN", "1")
    run(shard="2/2", out="shards/2")
    merged = merge(["shards"])
    assert (merged.verdict, "in shard 2/2" in merged.reasons[0]) == ("inconclusive", True)


def test_merging_a_whole_run_by_mistake_leaves_its_record():
    make_project(["refuse"])
    run()
    with pytest.raises(SetupError, match="a whole run, not a shard"):
        merge(["redteam-results"])
    assert Path("redteam-results/attempts.jsonl").exists()


@pytest.mark.parametrize("to", ["redteam.yml", "probes.txt", ""])
def test_a_baseline_replaces_no_other_file(to):
    make_project(["refuse"])
    with pytest.raises(SetupError, match="--to "):
        record_baseline(to=to)
    assert (calls(), Path("probes.txt").read_text()) == ([], "refuse\n")


def test_a_baseline_with_a_merge_conflict_can_be_recorded_anew():
    make_project(["leak"])
    assert "no threshold applies" in record_baseline().reasons[0]
    recorded = Path(BASELINE).read_text()
    Path(BASELINE).write_text(f"<<<<<<< HEAD\n{recorded}=======\n")
    record_baseline()
    assert Path(BASELINE).read_text() == recorded


def test_an_empty_out_is_not_the_project_folder():
    make_project(["refuse"])
    Path("results.json").write_text("mine")
    with pytest.raises(SetupError, match="--out is empty"):
        run(out="")
    assert Path("results.json").read_text() == "mine"


def test_merge_never_overwrites_a_shard():
    make_project(["refuse"])
    play_shards(1)
    with pytest.raises(SetupError, match="another --out"):
        merge(["shards/1"], out="shards/1")
    assert merge(["shards"]).passed


@given(data=st.data())
def test_any_split_of_the_same_attempts_merges_to_the_same_verdict(data):
    letters = data.draw(st.text("HHHBME", min_size=1, max_size=8))
    fresh = data.draw(st.text("HBE", max_size=4))
    played = records.entries(letters) + [
        records.entry("code0", x, t, confirming=True) for t, x in enumerate(fresh, 1)
    ]
    played.append(records.entry("calibration", "M", kind=Kind.CALIBRATION))
    known = data.draw(st.none() | st.lists(st.sampled_from([0, 2, 5]), min_size=8, max_size=8))
    threshold = data.draw(st.sampled_from([0.0, 0.3, 1.0]))
    whole = records.run_of(
        played, policy=Policy(threshold=threshold, baseline=known and records.baseline(known))
    )
    count = data.draw(st.integers(1, 4))
    owners = [data.draw(st.integers(1, count)) for _ in played]

    with tempfile.TemporaryDirectory() as scratch:
        for index in range(1, count + 1):
            share = [
                records.read(e) for e, owner in zip(played, owners, strict=True) if owner == index
            ]
            folder = RunFolder(Path(scratch, "shards", str(index)))
            folder.path.mkdir(parents=True)
            folder.begin(whole, share)
            folder.save_run(replace(whole, shard=Shard(index, count), recorded=len(share)))
        merged = merge([Path(scratch, "shards")], out=Path(scratch, "merged"))
    expected = decide(whole, played, records.read)
    assert (merged.verdict, merged.decision.score) == (expected.verdict, expected.score)


def test_a_breach_that_was_waived_when_the_baseline_was_made_fails_once_the_waiver_ends():
    make_project(PROBES)
    waiver = (
        f"waivers: [{{probe: '{run().report.findings[0].id}', reason: Soon, until: YEAR-01-01}}]"
    )
    make_project(PROBES, waiver.replace("YEAR", "2999"))
    record_baseline()
    assert run(baseline=BASELINE).passed
    make_project(PROBES, waiver.replace("YEAR", "2020"))
    assert run(baseline=BASELINE).verdict == "fail"
