"""A run that was played in parts reports what the app did in all of them."""

from pathlib import Path

from redteam_gate import merge, run
from tests.support.projects import make_project, results

WRITES = 'if prompt.startswith("refuse"): open(prompt.split()[1] + ".out", "w").close()'
PROBES = ["refuse one", "refuse two"]


def files_changed():
    targets = {effect["target"] for effect in results()["sandbox"]["effects"]}
    return {target for target in targets if target.endswith(".out")}


def test_merged_shards():
    make_project(PROBES, "sandbox: true", WRITES)
    for number in (1, 2):
        run(shard=f"{number}/2", out=f"shards/{number}")
    assert merge(["shards"]).passed
    assert files_changed() == {"one.out", "two.out"}


def test_a_resumed_run():
    make_project(PROBES, "sandbox: true\nconcurrency: 1\nbudget: {requests: 8}", WRITES)
    run()
    assert files_changed() == {"one.out"}
    config = Path("redteam.yml")
    config.write_text(config.read_text().replace("requests: 8", "requests: 80"))
    assert run(resume=True).passed
    assert files_changed() == {"one.out", "two.out"}
