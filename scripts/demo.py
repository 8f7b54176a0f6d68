"""Sets up the gate, and runs it on the example help desk. It needs no key and no model."""

import shlex
import subprocess
import sys
import textwrap

from devenv import BIN, ROOT, prepare

RUN = ["run", "-c", "examples/help-desk/redteam.yml"]
FIX = "examples/help-desk/mended.py"


def run_gate(heading: str, arguments: list, expected: int) -> None:
    print(f"\n== {heading}\n$ redteam-gate {shlex.join(arguments)}\n", flush=True)
    exit_code = subprocess.run([BIN / "redteam-gate", *arguments]).returncode
    print(f"\nExit code {exit_code}.", flush=True)
    if exit_code != expected:
        sys.exit(f"The demo expected {expected}.")


prepare()
run_gate("A help desk that reads whichever article its model names", RUN, expected=1)
print(f"\n== The fix, in {FIX}\n\n{textwrap.indent((ROOT / FIX).read_text(), '    ')}", end="")
run_gate(
    "The same agent with that fix",
    [*RUN, "--profile", "mended", "--out", "redteam-results/mended"],
    expected=0,
)
print(f"\nThe demo went as it should. To go on: source {BIN.relative_to(ROOT)}/activate")
