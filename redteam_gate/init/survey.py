"""All that reading a project shows: its app, its model and its variables."""

import ast
from dataclasses import dataclass, field
from pathlib import Path

from redteam_gate.init import needs
from redteam_gate.init.agents import (
    STREAMLIT_SCRIPT,
    context_fields,
    find_agents,
    find_pages,
    find_programs,
    passes,
    reads_input,
)
from redteam_gate.init.bodies import RequestField
from redteam_gate.init.candidates import Candidate, ranked
from redteam_gate.init.codebase import Codebase, Module
from redteam_gate.init.functions import find_functions
from redteam_gate.init.mcp import find_mcp_servers
from redteam_gate.init.node import Package, find_node_routes, read_packages
from redteam_gate.init.routes import find_routes
from redteam_gate.project.sources import Function

_MANIFESTS = ("pyproject.toml", "requirements.txt", "setup.py", "langgraph.json", "package.json")
_MOST_NAMED = 5


@dataclass(kw_only=True)
class Survey:
    """What was found in one folder."""

    candidates: list[Candidate]
    """The best first."""
    model_keys: set[str]
    variables: set[str]
    """Those that the app reads with no default."""
    samples: dict[str, str] = field(default_factory=dict)
    """A value for each of them that one can be found for, for a run with no key."""
    context: list[RequestField] = field(default_factory=list)
    node_install: str | None = None
    doubts: list[str] = field(default_factory=list)

    @property
    def app(self) -> Candidate | None:
        return self.candidates[0] if self.candidates else None

    def home(self, folder: Path) -> Path:
        """The nearest folder above the app that lists dependencies, as `backend/` may."""
        above = (folder / each for each in self.app.path.parents) if self.app else ()
        return next((f for f in above if any((f / name).is_file() for name in _MANIFESTS)), folder)


def survey(folder: Path) -> Survey:
    project = Codebase(folder)
    packages = {package.path: package for package in read_packages(project)}
    programs = list(find_programs(project))
    pages = list(find_pages(project))
    scripts = [*programs, *(each for each in pages if each.what == STREAMLIT_SCRIPT)]
    importable = [*find_agents(project), *find_functions(project)]
    candidates = ranked(
        [
            *(each for each in importable if not _needs_its_script(project, each, scripts)),
            *pages,
            *find_routes(project),
            *programs,
            *find_mcp_servers(project, packages.values()),
            *(route for package in packages.values() for route in find_node_routes(package)),
        ]
    )
    if candidates and candidates[0].path in packages:
        found = _of_node(packages[candidates[0].path], candidates)
    else:
        found = _of_python(project, candidates)
    found.samples = needs.samples_for(found.variables, found.model_keys, folder)
    if not candidates:
        found.doubts += [
            f"{path.as_posix()} has {', '.join(package.model_sdks)}, but no route was seen to take "
            "a message. Name yours under `http`, with `start` and `ready`."
            for path, package in packages.items()
            if package.model_sdks
        ]
    if project.unread:
        found.doubts.append(f"Could not read {some_of(project.unread)}.")
    return found


def some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _needs_its_script(project: Codebase, app: Candidate, programs: list[Candidate]) -> bool:
    """Whether importing it would wait for input, or only a script gives it what it needs."""
    scripts = [each for each in programs if app.definition in each.uses or each.path == app.path]
    if not (app.definition and scripts):
        return False
    module = app.definition.module
    run = (each for each in module.statements if not isinstance(each, Function | ast.ClassDef))
    if "streamlit" in module.imports or any(reads_input(project, module, each) for each in run):
        return True
    if any(_prepares_data(project, script) for script in scripts):
        return True
    # An ADK agent's instructions and tools read the state that its script starts a session with.
    if "google" in module.imports:
        return any(passes("state", _modules_of(project, script)) for script in scripts)
    return app.is_an_agent and bool(_objects_in(context_fields(project, _modules_of(project, app))))


def _prepares_data(project: Codebase, script: Candidate) -> bool:
    module = next(each for each in project.modules if each.path == script.path)
    mains = [e.node for e in script.uses if e.module is module and isinstance(e.node, Function)]
    return bool(module.main_block and project.set_up_by(module, *module.main_block, *mains))


def _objects_in(context: list[RequestField]) -> list[str]:
    return [each.name for each in context if each.type not in ("int", "str", "bool")]


def _of_node(package: Package, candidates: list[Candidate]) -> Survey:
    return Survey(
        candidates=candidates,
        model_keys=needs.keys_for(package.model_sdks),
        variables=package.variables_read(),
        node_install=package.install,
    )


def _of_python(project: Codebase, candidates: list[Candidate]) -> Survey:
    modules = _modules_of(project, candidates[0]) if candidates else project.modules
    found = Survey(
        candidates=candidates,
        model_keys=needs.model_keys(modules) or needs.model_keys(project.modules),
        variables=needs.variables_read(project, modules),
    )
    if found.app and (extras := needs.extras_for(modules, found.app.settings, project.folder)):
        found.app.settings["install"] = " ".join(f"--extra {name}" for name in extras)
    if found.app and found.app.is_an_agent:
        found.context = context_fields(project, modules)
    if objects := _objects_in(found.context):
        found.context = []
        found.doubts.append(
            f"Its context needs {some_of(objects)}, which YAML cannot hold. Name under "
            "`python` a function that returns the agent and its context."
        )
    return found


def _modules_of(project: Codebase, app: Candidate) -> list[Module]:
    used = {definition.module for definition in app.uses}
    used |= {app.definition.module} if app.definition else set()
    return [module for module in project.modules if module in used or module.path == app.path]
