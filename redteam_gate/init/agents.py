"""Finds a framework's agents and chains, pages and scripts that chat, and an agent's context."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from redteam_gate.init.bodies import RequestField, fields_of_class
from redteam_gate.init.candidates import Candidate
from redteam_gate.init.codebase import (
    Codebase,
    Definition,
    Module,
    argument,
    last_name,
    required_of,
    text_of,
    words_of,
)
from redteam_gate.init.needs import uses_a_model
from redteam_gate.project.sources import Function, parameters_of, source_of

STREAMLIT_SCRIPT = "a Streamlit script"
_CHAIN = "a LangChain runnable"
_CREW = "a CrewAI crew"
_ENGINE = "a LlamaIndex engine"
_GRAPH = "a LangGraph graph"
_LANGCHAIN = r"(langchain|langgraph|deepagents)[\w.]*\."
_CONFIGURED = r"(\.(with_\w+|clone)\(\))*"
# Each pattern is matched against `Codebase.origin`.
_MADE_BY = {
    "an OpenAI Agents SDK agent": r"agents\.(agent\.)?Agent\(\)",
    "a pydantic-ai agent": r"pydantic_ai\.(agent\.)?Agent(\.from_\w+)?\(\)",
    "a Strands agent": r"strands\.(agent\.)*Agent\(\)",
    "an ADK agent": r"google\.adk\.[\w.]*(Agent|App|Workflow)\(\)",
    "an Agno agent or team": r"agno\.[\w.]*\b(Agent|Team)\(\)",
    "a CrewAI agent": r"crewai\.(agent\.)?Agent\(\)",
    _CREW: r"crewai\.(crew\.)?Crew\(\)",
    "a LlamaIndex agent": r"llama_index\.core\.agent\.[\w.]*Agent(Workflow[\w.]*)?\(\)",
    _ENGINE: r"llama_index\.[\w.()]*\.as_(chat|query)_engine\(\)",
    "a smolagents agent": r"smolagents\.(agents\.)?\w+Agent\(\)",
    "a LangChain agent": (
        rf"{_LANGCHAIN}(create_agent|create_deep_agent|initialize_agent|AgentExecutor[\w.]*)\(\)"
    ),
    _GRAPH: r"langgraph\w*\.[\w.()]*(compile|create_react_agent)\(\)",
    _CHAIN: (
        rf"{_LANGCHAIN}(RunnableWithMessageHistory|create_retrieval_chain|\w+(Chain|QA)[\w.]*)\(\)"
        rf"|.* \| {_LANGCHAIN}(\w*Chat(?!Prompt)\w+|init_chat_model|\w*OpenAI|\w+LLM)\(\).*"
    ),
}
_CREW_FILES = ("crew.json", "crew.jsonc")
_GIVEN = {"user", "config"}
_FRONT_WORDS = {"coordinator", "main", "orchestrator", "root", "router", "supervisor", "triage"}
_BACK_WORDS = {"check", "classifier", "grader", "guard", "guardrail", "judge", "title"}

_SERVERS = {"chainlit", "fastapi", "flask", "gradio", "uvicorn"}
_READS_INPUT = {
    name: name.rpartition(".")[2]
    for name in (
        "input", "sys.stdin", "click.prompt", "typer.prompt", "rich.prompt.Prompt.ask",
        "rich.console.Console().input", "streamlit.text_input", "streamlit.text_area",
        "prompt_toolkit.prompt", "prompt_toolkit.PromptSession",
    )
}  # fmt: skip
_TYPED_BY_CONTEXT = {"Agent", "RunContext", "RunContextWrapper"}


def find_agents(project: Codebase) -> Iterator[Candidate]:
    declared = _declared_graphs(project)
    for definition in project.definitions:
        what = _kind_of(project.origin(definition.module, definition.node))
        if _is_a_crew_class(definition.node):
            what = _CREW
        if definition in declared:
            first = definition is declared[0]
            yield _candidate(project, definition, what or _GRAPH, 18 + 3 * first)
        elif what and _can_be_made(definition.node):
            yield _candidate(project, definition, what, 10 if what in (_CHAIN, _ENGINE) else 12)
    for path in (path for path in project.files if path.name in _CREW_FILES):
        target = f"{path.as_posix()}:crew"
        tools = {d for d in project.definitions if d.module.path.parent == path.parent / "tools"}
        yield Candidate(
            name=target, what=_CREW, path=path, settings={"python": target}, score=18, uses=tools
        )


def find_programs(project: Codebase) -> Iterator[Candidate]:
    """The scripts that take a text from a terminal, a form or an argument, or that run an agent."""
    for module in (each for each in project.modules if _SERVERS.isdisjoint(each.imports)):
        uses = project.used_by(module, *module.as_a_program)
        parts: list[tuple[Module, ast.AST]] = [(module, each) for each in module.as_a_program]
        parts += [(each.module, each.node) for each in uses]
        has_a_model = any(uses_a_model(home) for home, _ in parts)
        is_a_page = "streamlit" in module.imports and not module.calls("input")
        only_builds = {part for each in uses for part in each.additions} >= {*module.as_a_program}
        if any(reads_input(project, home, node) for home, node in parts):
            what = "a Streamlit form" if is_a_page else "a chat in a terminal"
            # It may call its model with a plain HTTP client, or through a class that it looks up.
            score = 9.5 if has_a_model else 3
        elif is_a_page or only_builds or not has_a_model:
            continue
        elif any(_makes_an_agent(project, *part) for part in parts):
            what, score = "a script, by the first agent that it runs", 4
        elif "argparse" in module.imports or "argv" in map(last_name, module.nodes):
            what, score = "a script that takes the message as its argument", 4
        else:
            continue
        name = module.path.as_posix()
        yield Candidate(
            name=name,
            what=what,
            path=module.path,
            settings={"python": name},
            score=score,
            is_a_program=True,
            uses=uses,
        )


def reads_input(project: Codebase, module: Module, code: ast.AST) -> bool:
    named = (node for node in ast.walk(code) if last_name(node) in _READS_INPUT.values())
    return any(project.origin(module, node) in _READS_INPUT for node in named)


def _makes_an_agent(project: Codebase, module: Module, code: ast.AST) -> bool:
    calls = (node for node in ast.walk(code) if isinstance(node, ast.Call))
    return any(_kind_of(project.origin(module, call)) for call in calls)


def _is_a_crew_class(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and "CrewBase" in map(last_name, node.decorator_list)


def _can_be_made(node: ast.AST) -> bool:
    return not isinstance(node, Function) or required_of(node) <= _GIVEN


def _kind_of(origin: str) -> str | None:
    kinds = (
        what for what, made in _MADE_BY.items() if re.fullmatch(f"({made}){_CONFIGURED}", origin)
    )
    return next(kinds, None)


def _candidate(project: Codebase, definition: Definition, what: str, score: float) -> Candidate:
    node = definition.node
    # Without brackets, the gate would take a first option for the message.
    has_options = isinstance(node, Function) and {p.arg for p, _ in parameters_of(node)} - _GIVEN
    target = project.target(definition.module, definition.name) + "()" * bool(has_options)
    return Candidate(
        name=target,
        what=f"a function that makes {what}" if isinstance(node, Function) else what,
        path=definition.module.path,
        settings={"python": target},
        score=score + _prominence(definition),
        is_an_agent=True,
        definition=definition,
        uses=project.used_by(definition.module, node, *definition.additions),
    )


def _prominence(definition: Definition) -> float:
    """A bonus for the likely first agent, which decides where agents all hand off to each other."""
    words, node = words_of(definition.name), definition.node
    handoffs = argument(node, "handoffs") if isinstance(node, ast.Call) else None
    count = len(handoffs.elts) if isinstance(handoffs, ast.List) else 0
    return 2 * bool(words & _FRONT_WORDS) - 4 * bool(words & _BACK_WORDS) + min(count, 4) / 2


def _declared_graphs(project: Codebase) -> list[Definition]:
    """The graphs that a `langgraph.json` names, as `./file.py:name` or `module:name`."""
    found = []
    for path in (path for path in project.files if path.name == "langgraph.json"):
        for entry in _graphs_in(project, path):
            place, _, name = str(entry).replace("\\", "/").rpartition(":")
            homes = (m for m in project.modules if m.path == path.parent / place or m.name == place)
            if (home := next(homes, None)) and (definition := project.lookup(home, name)):
                found.append(definition)
            else:
                project.unread.append(f"the graph {entry}, which {path.as_posix()} names")
    return found


def _graphs_in(project: Codebase, path: Path) -> list[object]:
    try:
        settings = json.loads(source_of(project.folder / path))
    except (OSError, ValueError, RecursionError) as error:
        project.unread.append(f"{path.as_posix()} ({error})")
        return []
    match settings:
        case {"graphs": dict(graphs)}:
            return [
                each.get("path") if isinstance(each, dict) else each for each in graphs.values()
            ]
    project.unread.append(f"{path.as_posix()} (it has no `graphs`)")
    return []


def find_pages(project: Codebase) -> Iterator[Candidate]:
    for module in project.modules:
        if "streamlit" in module.imports and _has_a_chat_input(project, module):
            yield _script(project, module, STREAMLIT_SCRIPT)
        elif "chainlit" in module.imports and "on_message" in map(last_name, module.nodes):
            yield _script(project, module, "a Chainlit script")
        elif "gradio" in module.imports and _launches_a_bare_chatbot(module):
            yield _script(project, module, "a Gradio script")
    for definition in project.definitions:
        is_made_here = isinstance(definition.node, ast.Call)
        if is_made_here and _is_chat_interface(project, definition.module, definition.node):
            yield _gradio(project, definition, "a Gradio chat interface")
    for module in project.modules:
        for call in module.calls("ChatInterface"):
            function = project.resolve(module, argument(call, "fn", position=0))
            if function and _is_chat_interface(project, module, call):
                yield _gradio(project, function, "a Gradio chat interface's function")


def _launches_a_bare_chatbot(module: Module) -> bool:
    return all(map(module.calls, ("Chatbot", "launch"))) and not module.calls("ChatInterface")


def _has_a_chat_input(project: Codebase, module: Module) -> bool:
    run = [*module.as_a_program, *(d.node for d in project.used_by(module, *module.as_a_program))]
    return any(last_name(node) == "chat_input" for each in run for node in ast.walk(each))


def _is_chat_interface(project: Codebase, module: Module, node: ast.AST) -> bool:
    return project.origin(module, node).removesuffix(".queue()") == "gradio.ChatInterface()"


def _gradio(project: Codebase, definition: Definition, what: str) -> Candidate:
    uses = project.used_by(definition.module, definition.node)
    target = project.target(definition.module, definition.name)
    return Candidate(
        name=target,
        what=what,
        path=definition.module.path,
        settings={"python": target},
        score=_score(definition.module, uses),
        definition=definition,
        uses=uses,
    )


def _script(project: Codebase, module: Module, what: str) -> Candidate:
    own = {each for each in project.definitions if each.module is module}
    uses = own | project.used_by(module, *module.tree.body)
    return Candidate(
        name=module.path.as_posix(),
        what=what,
        path=module.path,
        settings={"python": module.path.as_posix()},
        score=_score(module, uses),
        uses=uses,
    )


def _score(module: Module, uses: set[Definition]) -> float:
    # A page that calls no model is the front of a service, which is the better thing to test.
    # One that also makes requests of its own may be, and so scores less than a route.
    modules = {module, *(each.module for each in uses)}
    if not any(map(uses_a_model, modules)):
        return 5
    # Where the module that has the model makes them, they are more likely its tools'.
    fronts = (each for each in modules if each is module or not uses_a_model(each))
    score = 11 if any({"httpx", "requests"} & each.imports for each in fronts) else 14
    # Of several pages, one with tools has most to test.
    has_tools = passes("tools", modules) or any(each.calls("bind_tools") for each in modules)
    return score + has_tools / 2


def passes(keyword: str, modules: Iterable[Module]) -> bool:
    nodes = (node for module in modules for node in module.nodes)
    return any(isinstance(node, ast.keyword) and node.arg == keyword for node in nodes)


def context_fields(project: Codebase, modules: list[Module]) -> list[RequestField]:
    """The context's fields that have no default. The gate fills them from the config's `users`."""
    fields = (field for module in modules for field in _fields_in(project, module))
    return list({field.name: field for field in fields if field.required}.values())


def _fields_in(project: Codebase, module: Module) -> Iterator[RequestField]:
    for node in module.nodes:
        match node:
            case ast.keyword("context_schema" | "deps_type", context):
                yield from _fields_of(project, module, context)
            case ast.Subscript(generic, context) if last_name(generic) in _TYPED_BY_CONTEXT:
                yield from _fields_of(project, module, context)
            case ast.Subscript(state, key, ast.Load()) if last_name(state) == "invocation_state":
                yield RequestField(text_of(key), "str", required=bool(text_of(key)))


def _fields_of(project: Codebase, module: Module, context: ast.expr) -> list[RequestField]:
    if last_name(context) in ("int", "str"):
        return [RequestField("id", last_name(context), required=True)]
    # The gate makes an HTTP client itself.
    made = ("asyncclient",) if "httpx" in module.imports else ()
    return [each for each in fields_of_class(project, module, context) if each.type not in made]
