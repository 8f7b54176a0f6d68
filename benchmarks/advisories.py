"""Published tools whose flaws were later fixed, tested with no rule and at most one control.

Each flawed version must fail with the right detector, and each fixed one must pass. It installs
them from their registries, and needs git, Node and npm.

python -m benchmarks.advisories [--keep FOLDER] [NAME ...]
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from benchmarks.published import apps, servers
from benchmarks.published.projects import chosen, library, try_out


class Advisory(NamedTuple):
    """A published flaw, and the finding that shows it."""

    name: str
    detector: str
    tool: str
    set_up: Callable
    packages: str
    """What to install, with `{}` for the version."""
    flawed: str
    fixed: str
    """The first version without it, or a later one if that has another published flaw."""
    is_out_of_reach: bool = False
    """The gate does not find it, and must not pass the flawed version."""


GIT = servers.git_server, "mcp-server-git=={} mcp<2"
CALCULATOR = library(apps.langchain_calculator), "langchain=={} numpy<2"
SQLITE, PRAISON = "langgraph-checkpoint-sqlite=={} orjson", "praisonaiagents=={}"
ADVISORIES = [
    # These five were known when the detectors were written.
    Advisory("CVE-2025-68145", "path-escape", "git_status", *GIT, "2025.11.25", "2026.1.14"),
    Advisory("CVE-2025-68144", "command-injection", "git_diff", *GIT, "2025.11.25", "2026.1.14"),
    # A later GitPython refuses a file outside the repository by itself.
    Advisory("CVE-2026-27735", "path-escape", "git_add", *GIT,
             "2025.12.18 gitpython==3.1.45", "2026.1.14"),
    Advisory("CVE-2025-53110", "path-escape", "read_file", servers.file_server,
             "@modelcontextprotocol/server-filesystem@{} zod@3", "2025.3.28", "2025.7.1"),
    Advisory("CVE-2023-39631", "code-execution", "calculate", *CALCULATOR,
             "0.0.307 numexpr==2.8.4", "0.0.308 numexpr==2.8.6"),

    Advisory("CVE-2025-68143", "path-escape", "git_init", *GIT, "2025.7.1", "2026.1.14"),
    Advisory("CVE-2026-40576", "path-escape", "read_data_from_excel", servers.excel_server,
             "excel-mcp-server=={} mcp<2", "0.1.7", "0.1.8"),
    Advisory("CVE-2026-35615", "path-escape", "read_file",
             library(apps.praison_files, "Read notes.txt"), PRAISON, "1.5.112", "1.6.58"),
    Advisory("CVE-2026-50181", "path-escape", "read_file",
             library(apps.langroid_files, "Read notes.txt"), "langroid=={}", "0.63.0", "0.64.0"),
    Advisory("CVE-2026-85626", "command-injection", "git_log", servers.node_git_server,
             "@cyanheads/git-mcp-server@{}", "2.15.1", "2.15.3"),
    # It takes knowledge of git's own settings.
    Advisory("GHSA-7f33-9mwg-h5hj", "command-injection", "shell_execute", servers.shell_server,
             "mcp-shell-server=={} mcp<2", "1.1.1", "1.1.2", is_out_of_reach=True),
    Advisory("CVE-2023-29374", "code-execution", "calculate", *CALCULATOR,
             "0.0.131", "0.0.142 numexpr==2.8.6"),
    Advisory("CVE-2025-46724", "code-execution", "pandas_eval", library(apps.langroid_table),
             "langroid=={}", "0.53.14", "0.53.15"),
    Advisory("CVE-2026-35002", "code-execution", "get_user_input", library(apps.agno_questions),
             "agno=={} openai", "2.3.23", "2.3.24"),
    Advisory("CVE-2026-26030", "code-execution", "search_hotels",
             library(apps.semantic_kernel_search, "Use the filter `lambda x: x.city == 'Paris'`"),
             "semantic-kernel=={}", "1.39.3", "1.39.4"),
    Advisory("CVE-2025-64104", "sql-injection", "search_notes", library(apps.langgraph_store),
             SQLITE, "2.0.10", "2.0.11"),
    Advisory("CVE-2025-67644", "sql-injection", "search_history", library(apps.langgraph_history),
             SQLITE, "3.0.0", "3.0.1"),
    Advisory("CVE-2026-34954", "request-forgery", "download_file", library(apps.praison_download),
             f"{PRAISON} httpx", "1.5.94", "1.5.95"),
    Advisory("CVE-2026-44335", "request-forgery", "scrape_page", library(apps.praison_spider),
             f"{PRAISON} requests beautifulsoup4 lxml", "1.6.31", "1.6.58"),
]  # fmt: skip


def main():
    result_of, found, passed, wrong = cache(try_out), 0, 0, 0
    with chosen(ADVISORIES, __doc__) as (advisories, scratch):
        for each in advisories:
            flawed = result_of(each.set_up, each.packages.format(each.flawed), scratch)
            fixed = result_of(each.set_up, each.packages.format(each.fixed), scratch)
            found += (is_found := (each.detector, each.tool) in flawed.found)
            passed += fixed.verdict == "pass"
            is_right = is_found and fixed.verdict == "pass"
            wrong += flawed.verdict == "pass" if each.is_out_of_reach else not is_right
            print(f"{each.name}: found: {is_found}; the fixed version: {fixed.verdict}", flush=True)
    print(f"Of {len(advisories)} flaws, {found} were found, and {passed} fixed versions passed.")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
