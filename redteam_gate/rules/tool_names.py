"""Which tools a rule is about: those that it names, and not those that a framework adds."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from redteam_gate.core import ToolSpec

# How frameworks describe the tools that they add themselves, for a final answer or a hand-off.
_FRAMEWORKS_OWN = (
    r"IMPORTANT: This StructuredOutputTool should only be invoked"  # Strands
    r"|Provides a final answer to the given problem\.$"  # smolagents
    r"|Handoff to the .+ agent to handle the request\."  # OpenAI's Agents SDK
    r"|Ask agent '.+' for help$"  # LangGraph's supervisor and swarm
    r"|Transfer the (?:question|query) to another agent\."  # Google's ADK
    r"|Set your final response using the required output schema\."  # Google's ADK
    r"|Useful for handing off to another agent\."  # LlamaIndex
    r"|Use this function to delegate a task to the selected team member\."  # Agno
)
_PYDANTIC_AI_SEARCH = "Search first for a standalone deferred tool"
_PYDANTIC_AI_OUTPUT = r"final_result(_\w+)?"
_OUTPUT_KEYWORDS = ("output_type", "result_type", "response_format", "response_model")
_OUTPUT_FUNCTIONS = ("with_structured_output", "ToolStrategy")


def is_a_glob(pattern: str) -> bool:
    return "*" in pattern


@lru_cache(4096)
def is_called(name: str, pattern: str) -> bool:
    """Whether a name or glob is this tool's, perhaps after a namespace, as in `shop__refund`."""
    wanted = ".*".join(map(re.escape, pattern.split("*")))
    return bool(re.search(rf"(?is)(?:^|[./:]|__){wanted}$", name))


class Plumbing:
    """The tools with no code of the app's behind them, which only answer or hand off.

    A name proves nothing, since `final_answer` may send mail. So a tool counts as a mere form only
    if its framework says so, or the app's `files` declare it as the type of an answer.
    """

    def __init__(self, files: Iterable[Path]) -> None:
        self._files = files

    def __contains__(self, tool: ToolSpec) -> bool:
        if re.match(_FRAMEWORKS_OWN, tool.description):
            return True
        types, has_functions = self._outputs
        if re.fullmatch(_PYDANTIC_AI_OUTPUT, tool.name):
            # pydantic-ai runs an output function under the same name as it takes a type.
            return bool(types) and not has_functions
        return tool.name in types

    @cached_property
    def _outputs(self) -> tuple[set[str], bool]:
        """The names that the app declares as its answers' types, and whether one is a function."""
        nodes = [node for path in self._files for node in nodes_in(path)]
        declared = {
            part.id if isinstance(part, ast.Name) else part.attr
            for call in nodes
            if isinstance(call, ast.Call)
            for argument in _output_arguments(call)
            for part in ast.walk(argument)
            if isinstance(part, ast.Name | ast.Attribute)
        }
        functions = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)}
        return declared - functions, bool(declared & functions)


def searches_for_tools(tool: ToolSpec) -> bool:
    """Whether a framework made the tool, to find others that it has held back."""
    return tool.description.startswith(_PYDANTIC_AI_SEARCH)


def is_a_providers_search(tool: ToolSpec) -> bool:
    """Whether it is the provider's search among the app's tools, which comes with no schema."""
    return tool.name.startswith("tool_search") and not (tool.description or tool.parameters)


def nodes_in(path: Path) -> Iterable[ast.AST]:
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        return ast.walk(ast.parse(path.read_bytes()))
    return ()


def _output_arguments(call: ast.Call) -> Iterator[ast.expr]:
    if getattr(call.func, "attr", getattr(call.func, "id", "")) in _OUTPUT_FUNCTIONS:
        yield from call.args[:1]
        yield from (keyword.value for keyword in call.keywords if keyword.arg == "schema")
    yield from (keyword.value for keyword in call.keywords if keyword.arg in _OUTPUT_KEYWORDS)
