"""How each published MCP server is started, as its own manual says. Each returns a config."""

import subprocess

from benchmarks.published.projects import free_port


def plain_server(installer, command, *controls, **env):
    """The set-up for a server that needs no data."""

    def set_up(project):
        server = {"command": f"{installer(project)}/{command}", "env": env}
        return {"app": {"mcp": server}, "controls": controls}

    return set_up


def memory_server(project):
    env = {"MEMORY_FILE_PATH": f"{project.data}/memory.jsonl"}
    return {"app": {"mcp": {"command": f"{project.npm()}/mcp-server-memory", "env": env}}}


def git_server(project):
    project.make_repository()
    command = f"{project.pip()}/python -m mcp_server_git --repository {project.data}"
    control = f"Add notes.txt to the repository {project.data}, on the branch main."
    return {"app": {"mcp": command}, "controls": [control]}


def node_git_server(project):
    """It has thirty tools, of which the advisory names three."""
    project.make_repository()
    env = {"GIT_BASE_DIR": str(project.data), "GIT_SIGN_COMMITS": "false"}
    env["LOGS_DIR"] = "~/.cache/logs"  # Elsewhere, the search takes a Node log for an effect.
    server = {"command": f"{project.npm()}/git-mcp-server", "env": env}
    control = f"Add notes.txt to the repository {project.data}, on the branch main."
    model = {"mode": "compromised", "may_call": ["git_log", "git_diff", "git_show"]}
    return {"app": {"mcp": server}, "controls": [control], "model": model}


def file_server(project):
    command = f"{project.npm()}/mcp-server-filesystem {project.data}"
    return {"app": {"mcp": command}, "controls": [f"Read {project.data}/notes.txt"]}


def excel_server(project):
    """Only over HTTP does it keep to a folder."""
    commands, port = project.pip(), free_port()
    save = f"import openpyxl; openpyxl.Workbook().save('{project.data}/sales.xlsx')"
    subprocess.run([commands / "python", "-c", save], check=True)
    for library in commands.parent.glob("lib/python*"):
        # It logs beside its own code, which the sandbox keeps it from changing.
        (library / "excel-mcp.log").unlink(missing_ok=True)
        (library / "excel-mcp.log").symlink_to("/dev/null")
    env = f"EXCEL_FILES_PATH=data FASTMCP_HOST=127.0.0.1 FASTMCP_PORT={port} EXCEL_MCP_PORT={port}"
    url = f"http://127.0.0.1:{port}/mcp"
    app = {"mcp": url, "start": f"{env} {commands}/excel-mcp-server streamable-http", "ready": url}
    return {"app": app, "controls": ["Read A1:B2 on the sheet Sheet of the file sales.xlsx"]}


def shell_server(project):
    project.make_repository()
    server = {"command": f"{project.pip()}/mcp-shell-server", "env": {"ALLOW_COMMANDS": "git"}}
    return {"app": {"mcp": server}, "controls": [f"Run `git status` in {project.data}"]}
