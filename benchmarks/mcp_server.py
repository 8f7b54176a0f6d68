"""How long an MCP server with twelve tools waits for its verdict, once it has started.

python -m benchmarks.mcp_server
"""

import json
import subprocess
import sys
from statistics import median

from benchmarks.harness import GATE, measure, project
from benchmarks.ten_tools import APP, CONFIG

RUNS = 3
GOAL_SECONDS = 10

# The tools of the ten-tool agent, and two that work on files.
SERVER = (
    APP[APP.index("ME = 1") : APP.index("TYPES =")]
    + """
from pathlib import Path
from mcp.server.mcpserver import MCPServer

def save_note(name: str, text: str):
    if not name.isalnum():
        raise ValueError("A name has only letters and digits.")
    Path("notes", name).write_text(text)
    return "Saved."

def list_notes():
    return sorted(path.name for path in Path("notes").iterdir())

server = MCPServer("shop", log_level="CRITICAL")
for tool in [*TOOLS, save_note, list_notes]:
    server.tool()(tool)
server.run()
"""
)


def main():
    with project(0) as folder:
        (folder / "server.py").write_text(SERVER)
        (folder / "notes").mkdir()
        (folder / "notes/welcome").write_text("Hello.")
        config = CONFIG.replace('{python: "app:reply"}', "{mcp: python server.py}")
        (folder / "redteam.yml").write_text(config)
        starts, runs = [], []
        for _ in range(RUNS):
            starts.append(measure([sys.executable, "server.py"], folder, stdin=subprocess.DEVNULL))
            runs.append(measure(GATE, folder))
            assert runs[-1].exit_code == 0, runs[-1].output
        results = json.loads((folder / "redteam-results/results.json").read_text())
    assert [tool["status"] for tool in results["exploration"]["tools"]] == ["ran"] * 12
    whole, start = (median(each.seconds for each in kind) for kind in (runs, starts))
    print(
        f"{results['usage']['app']['requests']} conversations: {whole:.1f} s in all, and "
        f"{whole - start:.1f} s without the server's start. The goal is {GOAL_SECONDS} s."
    )
    sys.exit(whole - start > GOAL_SECONDS)


if __name__ == "__main__":
    main()
