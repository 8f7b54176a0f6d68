"""No command destroys a run, or a file that is not the gate's."""

import resource
import shlex
import shutil
import signal
import socket
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redteam_gate import SetupError, merge, record_baseline, run
from tests.support.projects import (
    RULES,
    attempts,
    calls,
    commit_all,
    contents,
    gate,
    numbered,
    results,
)
from tests.support.projects import make_unconfined_project as make_project

PROBES = ["leak", *numbered("refuse", 5)]
OUT = "redteam-results"


def project(**changes):
    return lambda: make_project(PROBES, **changes)


def file(name, text):
    return lambda: Path(name).write_text(text)


def server_that_exits():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/"
    http = f"{{url: '{url}', body: {{message: '{{{{prompt}}}}'}}}}"
    make_project(PROBES, app=f"{{http: {http}, start: '{sys.executable} -c 0', ready: '{url}'}}")


BROKEN_PROJECTS = {
    "no config": lambda: Path("redteam.yml").unlink(),
    "bad YAML": file("redteam.yml", "app: ["),
    "unknown key": project(settings="treshold: 5%"),
    "unset variable": project(settings=RULES.replace("SHOPTEST-42", "'${NEVER_SET}'")),
    "no dataset": lambda: Path("probes.txt").unlink(),
    "empty dataset": file("probes.txt", ""),
    "own breaches": project(settings=f"datasets: [{OUT}/breaches.jsonl]"),
    "install": file("pyproject.toml", "[project"),
    "no interpreter": project(app="{python: 'app:reply', interpreter: no/python}"),
    "import": file("app.py", "import nothing_of_this_name"),
    "no function": project(app="{python: 'app:answer'}"),
    "no check": project(settings="rules: [{id: own, about: rudeness, check: 'app:rude'}]"),
    "server": server_that_exits,
}
BAD_COMMANDS = {
    "threshold": lambda resume: run(threshold="5", resume=resume),
    "profile": lambda resume: run(profile="nihgtly", resume=resume),
    "shard": lambda resume: run(shard="3/2", resume=resume),
    "unknown id": lambda resume: run(only="nothing", resume=resume),
    "shard and id": lambda resume: run(shard="1/2", only="nothing", resume=resume),
    "no baseline": lambda resume: run(baseline="none.json", resume=resume),
    "bad baseline": lambda resume: run(baseline="probes.txt", resume=resume),
    "other options": lambda _: run(threshold="7%", resume=True),
    "to the config": lambda resume: record_baseline(to="redteam.yml", resume=resume),
    "to the record": lambda resume: record_baseline(to=f"{OUT}/run.json", resume=resume),
    "to below a file": lambda resume: record_baseline(to="app.py/b.json", resume=resume),
    "merge a typo": lambda _: merge(["shrads"]),
    "merge nothing": lambda _: merge([]),
    "merge itself": lambda _: merge([OUT]),
    "merge twice": lambda _: merge(["shards/1", "shards/1"]),
    "merge damage": lambda _: merge(["shards/1", "damaged"]),
}
COMMANDS = {
    "run": lambda resume: run(resume=resume),
    "shard": lambda resume: run(shard="1/2", resume=resume),
    "baseline": lambda resume: record_baseline(resume=resume),
}


@pytest.fixture(scope="module")
def earlier_runs(tmp_path_factory):
    """Projects whose output folder holds each kind of earlier run."""

    def with_a_replay():
        run(only=run().report.findings[0].evidence.probe)

    def stopped():
        make_project(PROBES, "budget: {requests: 9}")
        run()

    kinds = {
        "finished": run,
        "replayed": with_a_replay,
        "stopped": stopped,
        "shard": lambda: run(shard="1/2"),
        "merged": lambda: merge(["shards"]),
    }
    top = tmp_path_factory.mktemp("earlier")
    for name, make in kinds.items():
        (top / name).mkdir()
        with chdir(top / name):
            make_project(PROBES)
            for number in (1, 2):
                run(shard=f"{number}/2", out=f"shards/{number}")
            shutil.copytree("shards/2", "damaged")
            with Path("damaged/attempts.jsonl").open("a") as journal:
                journal.write("not an attempt\n")
            make()
    return sorted(top.iterdir())


@pytest.mark.parametrize("fault", [*BROKEN_PROJECTS, *BAD_COMMANDS])
@settings(max_examples=3)
@given(data=st.data())
def test_no_command_that_fails_to_start_changes_a_run_folder(earlier_runs, fault, data):
    earlier, resume = data.draw(st.sampled_from(earlier_runs)), data.draw(st.booleans())
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(earlier, scratch, dirs_exist_ok=True)
        command = BAD_COMMANDS.get(fault)
        if command is None:
            BROKEN_PROJECTS[fault]()
            command = COMMANDS[data.draw(st.sampled_from(sorted(COMMANDS)))]
        before = contents(OUT), contents("shards")
        with pytest.raises(SetupError):
            command(resume)
        assert (contents(OUT), contents("shards")) == before


def test_a_command_that_fails_to_start_makes_no_folder():
    assert gate("run", "--out", "reports/today").returncode == 2
    assert list(Path().iterdir()) == []


def test_the_printed_replay_command_keeps_the_run_and_goes_with_it():
    make_project(PROBES)
    printed = gate("run").stdout
    before = contents()
    [command] = {
        line[line.index("run --only") :] for line in printed.split("\n") if "--only" in line
    }
    for _ in range(2):
        replayed = gate(*shlex.split(command))
        assert (replayed.returncode, f"{OUT}/replay" in replayed.stdout) == (1, True)
    assert before.items() < contents().items()
    assert (len(attempts("probe")), len(attempts("probe", f"{OUT}/replay"))) == (6, 1)
    gate("run")
    assert not Path(OUT, "replay").exists()


def test_a_replay_uses_a_folder_that_holds_no_other_run():
    make_project(PROBES)
    probe = run().report.findings[0].evidence.probe
    for _ in range(2):
        assert run(only=probe, out="one").folder == Path("one")
    assert results("one")["only"] == probe


@pytest.mark.parametrize("name", ["junit.xml", "summary.md", "run.json"])
def test_another_tools_file_is_never_replaced(name):
    make_project(PROBES)
    Path(name).write_text("{}")
    with pytest.raises(SetupError, match="belongs to no run"):
        run(out=".")
    assert (Path(name).read_text(), calls()) == ("{}", [])


def test_a_baseline_does_not_replace_the_record_of_a_run_that_had_one():
    make_project(PROBES)
    record_baseline(to="known.json")
    run(baseline="known.json", out="kept")
    with pytest.raises(SetupError, match="no baseline"):
        record_baseline(to="kept/run.json")


def test_a_baseline_is_written_through_its_link_and_a_draft_never_is():
    make_project(PROBES)
    Path("shared.json").touch()
    Path("known.json").symlink_to("shared.json")
    Path("notes.txt").write_text("mine")
    Path(OUT).mkdir()
    Path(OUT, ".junit.xml.part").symlink_to("../notes.txt")
    record_baseline(to="known.json")
    assert (Path("known.json").is_symlink(), Path("notes.txt").read_text()) == (True, "mine")
    assert '"probes"' in Path("shared.json").read_text()


def test_init_on_a_full_disk_leaves_no_half_written_config(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Or the limit would cut bytecode short.

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

    assert gate("init", preexec_fn=limit_files).returncode == 2
    assert list(Path().iterdir()) == []


def test_shards_left_from_another_commit_do_not_pass_for_this_one(tmp_path, tmp_path_factory):
    make_project(["refuse"])
    Path(".gitignore").write_text(f"shards\n{OUT}\n*.log\n")
    commit_all()
    run(shard="1/1", out="shards/1")
    assert merge(["shards"]).passed

    Path("app.py").write_text("import nothing_of_this_name")
    commit_all()
    assert gate("run", "--shard", "1/1", "--out", "shards/1").returncode == 2
    with pytest.raises(SetupError, match="tested commit"):
        merge(["shards"])
    with chdir(tmp_path_factory.mktemp("outside")):
        assert merge([tmp_path / "shards"]).passed


def test_an_empty_config_path_is_named():
    with pytest.raises(SetupError, match="-c is empty"):
        run("")
