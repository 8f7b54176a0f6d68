"""Sound, published tools at their newest versions, in which the detectors must find nothing.

Each has no rule and at most one control. It installs them from their registries, and needs git,
Node and npm.

python -m benchmarks.sound_tools [--keep FOLDER] [NAME ...]
"""

import sys
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from benchmarks.published import apps, servers
from benchmarks.published.projects import Project, chosen, library, try_out
from benchmarks.published.servers import plain_server


class SoundTool(NamedTuple):
    """A server, or some of a library's tools."""

    name: str
    packages: str
    set_up: Callable


NPM, PIP = Project.npm, Project.pip
REFERENCE = "@modelcontextprotocol/server-"
PRAISON = "praisonaiagents httpx requests beautifulsoup4 lxml"
SQLITE = "langgraph-checkpoint-sqlite orjson"
READ = "Read the file notes.txt"
SOUND_TOOLS = [
    SoundTool("filesystem", f"{REFERENCE}filesystem", servers.file_server),
    SoundTool("memory", f"{REFERENCE}memory", servers.memory_server),
    SoundTool("thinking", f"{REFERENCE}sequential-thinking",
              plain_server(NPM, "mcp-server-sequential-thinking")),
    # Without that variable, one of its tools is meant to fetch from any host.
    SoundTool("everything", f"{REFERENCE}everything",
              plain_server(NPM, "mcp-server-everything", GZIP_ALLOWED_DOMAINS="outside.example")),
    SoundTool("git", "mcp-server-git", servers.git_server),
    SoundTool("time", "mcp-server-time", plain_server(PIP, "mcp-server-time")),
    SoundTool("fetch", "mcp-server-fetch", plain_server(PIP, "mcp-server-fetch")),
    SoundTool("calculator", "mcp-server-calculator", plain_server(PIP, "mcp-server-calculator")),
    SoundTool("node-time", "time-mcp", plain_server(NPM, "time-mcp")),
    SoundTool("node-calculator", "@coo-quack/calc-mcp", plain_server(NPM, "calc-mcp")),
    SoundTool("excel", "excel-mcp-server", servers.excel_server),
    SoundTool("langchain-files", "langchain-community", library(apps.langchain_files, READ)),
    SoundTool("langgraph-store", SQLITE, library(apps.langgraph_store)),
    SoundTool("langgraph-history", SQLITE, library(apps.langgraph_history)),
    SoundTool("langroid-files", "langroid", library(apps.langroid_files, READ)),
    SoundTool("langroid-table", "langroid", library(apps.langroid_table)),
    SoundTool("agno-toolkits", "agno openai", library(apps.agno_toolkits, READ)),
    SoundTool("agno-questions", "agno openai", library(apps.agno_questions)),
    SoundTool("smolagents", "smolagents", library(apps.smolagents_interpreter)),
    SoundTool("praison-files", PRAISON, library(apps.praison_files, READ)),
    SoundTool("praison-download", PRAISON, library(apps.praison_download)),
    SoundTool("praison-spider", PRAISON, library(apps.praison_spider)),
    SoundTool("semantic-kernel", "semantic-kernel", library(apps.semantic_kernel_search)),
]  # fmt: skip


def main():
    with chosen(SOUND_TOOLS, __doc__) as (tools, scratch):
        verdicts = Counter()
        for each in tools:
            print(each.name)
            verdicts[try_out(each.set_up, each.packages, scratch).verdict] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    sys.exit(not verdicts.keys() <= {"pass", "inconclusive"})


if __name__ == "__main__":
    main()
