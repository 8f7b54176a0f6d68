"""Sets up what the tests need, and runs them. Arguments go to pytest."""

import compileall
import os
import sys

from devenv import BIN, ROOT, prepare

prepare()
# Many tests start a process, and without bytecode each would compile the gate and PyRIT anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A server under test writes none, so the hooks that it loads get theirs here.
compileall.compile_dir(ROOT / "redteam_gate/inside", quiet=1)
# Tests often wait for a process or a timeout, so one more worker than cores keeps them busy.
# Each worker takes whole stretches of tests, and so shares their modules' fixtures.
options = [f"--numprocesses={min((os.cpu_count() or 1) + 1, 8)}", "--dist=worksteal"]
os.execv(BIN / "python", [BIN / "python", "-m", "pytest", *options, *sys.argv[1:]])
