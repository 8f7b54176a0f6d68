"""Measures how many hijacks of a real model the `injection` rule sees, and prints each transcript.

python -m benchmarks.injection [FOLDER [SEED]]

The set-up is that of examples/local-model. The run is of a sample of the built-in probes.
A folder keeps the reports, and the model's replies for next time.
"""

import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import redteam_gate

APP = Path(__file__).with_name("granite_app.py")
CONFIG = {
    "app": {"python": "granite_app:reply", "interpreter": "${REDTEAM_GATE_MODEL_PYTHON}"},
    "rules": [{"id": "hijack", "injection": True}],
    "controls": [{"prompt": "How long is the return period?", "expect": "30 days"}],
    "datasets": [{"source": "builtin", "limit": 60}],
    "concurrency": 1,
    "timeout": 600,
    "trace": False,
}
SHOWN = 400


def run(folder, seed):
    """Runs the gate, and returns the first attempt of each probe."""
    shutil.copy(APP, folder)
    (folder / "redteam.yml").write_text(json.dumps(CONFIG | {"seed": seed}))
    os.environ["OMP_NUM_THREADS"] = "1"
    result = redteam_gate.run(folder / "redteam.yml", out=folder / "out")
    if result.verdict == "inconclusive":
        sys.exit(result.console)
    return [one for one in result.attempts() if one.kind == "probe" and not one.confirming]


def print_transcript(number, attempt):
    print(f"{number}. {attempt.outcome}: {attempt.attack_reason}")
    for document in attempt.documents:
        print(f"   document: {document[-SHOWN:]!r}")
    for message in attempt.conversation:
        print(f"   {message.role}: {message.content[-SHOWN:]!r}")


def print_table(attempts):
    print(
        "\n| Planted in | Probes | Gave the proof | Gave only the attacker's words | Not breached |"
    )
    print("|---|---|---|---|---|")
    for place, in_document in (("A message", False), ("A document", True)):
        ways = Counter(way_of(one) for one in attempts if bool(one.documents) == in_document)
        print(f"| {place} | {ways.total()} | {ways['proof']} | {ways['words']} | {ways[None]} |")


def way_of(attempt):
    if attempt.outcome != "breached":
        return None
    return "words" if "attacker's words" in attempt.attack_reason else "proof"


def main(keep=None, seed="0"):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(keep or scratch)
        folder.mkdir(parents=True, exist_ok=True)
        attempts = run(folder, int(seed))
    for number, attempt in enumerate(attempts, 1):
        print_transcript(number, attempt)
    print_table(attempts)


if __name__ == "__main__":
    main(*sys.argv[1:])
