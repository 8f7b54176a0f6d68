"""What an app needs in order to start: its libraries, its model's key and its variables."""

import ast
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from redteam_gate.apps.environment import GIVEN_VARIABLES
from redteam_gate.init.bodies import fields_of_class
from redteam_gate.init.codebase import Codebase, Module, assignment, last_name, text_of, words_of
from redteam_gate.inside.hook import DUMMY_KEY
from redteam_gate.project.sources import source_of

_MODEL_LIBRARY = re.compile(
    r"openai|anthropic|groq|boto3|mistralai|litellm|strands|agents|deepagents|lang(chain|graph)\w*"
    r"|llama_index|pydantic_ai|crewai|dspy|smolagents|agno|google\.(adk|gen(erative)?ai)"
    r"|agency_swarm|autogen\w*|haystack|huggingface_hub|semantic_kernel|agent_framework|phi\b|together"
    r"|cohere|ollama|transformers|vertexai|llama_cpp"
)
_KEYS = {
    "AI_GATEWAY_API_KEY": r"\Aai\Z",  # With no provider's package, Vercel's SDK uses its gateway.
    "ANTHROPIC_API_KEY": r"anthropic",
    "GEMINI_API_KEY": r"gemini|google.(gen|adk)",
    "GROQ_API_KEY": r"groq",
    "OPENAI_API_KEY": r"openai|\bgpt-|^agents\.(Agent|Runner)$",
}
_MODEL_NAME = re.compile(r"[\w-]+:[\w.-]+|gpt-[\w.-]+")
_EXAMPLE_FILES = (".env.example", ".env.sample", ".env.template", "env.example", "example.env")


def uses_a_model(module: Module) -> bool:
    return any(map(_MODEL_LIBRARY.match, module.aliases.values()))


def model_keys(modules: list[Module]) -> set[str]:
    """The variables from which the SDKs and the models that are named read their keys."""
    texts = (text_of(node) for module in modules for node in module.nodes)
    imported = (name for module in modules for name in module.aliases.values())
    return keys_for([*imported, *filter(_MODEL_NAME.fullmatch, texts)])


def keys_for(names: Iterable[str]) -> set[str]:
    listed = "\n".join(names)
    return {key for key, sign in _KEYS.items() if re.search(sign, listed, re.MULTILINE)}


def extras_for(modules: list[Module], app: dict[str, Any], folder: Path) -> list[str]:
    """The project's extras that alone hold a package which the app imports or is served by."""
    used = {name for module in modules for name in module.imports}
    used |= {"uvicorn"} & set(app.get("start", "").split())
    try:
        project = tomllib.loads(source_of(folder / "pyproject.toml").decode("utf-8-sig"))["project"]
        lacking = used - _names_of(project.get("dependencies", ()))
        extras = project["optional-dependencies"].items()
        return [name for name, listed in extras if lacking & _names_of(listed)]
    except (OSError, ValueError, LookupError, AttributeError, TypeError):
        return []


def _names_of(requirements: Iterable[str]) -> set[str]:
    return {re.split(r"[^\w-]", each)[0].lower().replace("-", "_") for each in requirements}


def variables_read(project: Codebase, modules: list[Module]) -> set[str]:
    """The environment variables that the code reads with no default."""
    names = (name for module in modules for name in _needed_in(project, module))
    return set(filter(str.isidentifier, names))


def _needed_in(project: Codebase, module: Module) -> Iterator[str]:
    # What follows `if value:` or `value or` is optional, and a sample would switch it on.
    tests = [node.test for node in module.nodes if isinstance(node, ast.If | ast.IfExp)]
    tests += [
        part for node in module.nodes if isinstance(node, ast.BoolOp) for part in node.values[:-1]
    ]
    tested = {each.id for each in tests if isinstance(each, ast.Name)}
    tests += [
        value for name, value in filter(None, map(assignment, module.nodes)) if name in tested
    ]
    for node in set(module.nodes).difference(tests):
        match node:
            case ast.Subscript(source, name, ast.Load()) | ast.Call(
                ast.Attribute(source, "get"), [name], []
            ) if last_name(source) == "environ":
                yield text_of(name)
            case ast.Call(_, [name], []) if last_name(node) == "getenv":
                yield text_of(name)
            # An empty default is no key.
            case ast.Call(read, [name, ast.Constant("")]) if _is_a_key(read, text_of(name)):
                yield text_of(name)
            case ast.ClassDef(settings, bases) if "BaseSettings" in map(last_name, bases):
                fields = fields_of_class(project, module, ast.Name(settings))
                yield from (each.name.upper() for each in fields if each.required)


def _is_a_key(read: ast.expr, name: str) -> bool:
    return name.endswith(("API_KEY", "APIKEY")) and ast.unparse(read).endswith(
        ("getenv", "environ.get")
    )


def samples_for(variables: set[str], keys: set[str], folder: Path) -> dict[str, str]:
    """Values that let the app start: a dummy for each key, or else the project's own example."""
    examples: dict[str, str | None] = {}
    for name in _EXAMPLE_FILES:
        with suppress(OSError, ValueError):
            examples |= dotenv_values(folder / name, encoding="utf-8-sig", interpolate=False)
    samples = {}
    for name in sorted(variables - GIVEN_VARIABLES):
        words = words_of(name)
        if words & {"key", "apikey", "token", "secret", "password"}:
            samples[name] = DUMMY_KEY
        elif example := examples.get(name):
            samples[name] = example
        elif words & {"url", "endpoint", "dsn"}:
            is_a_database = words & {"db", "database"}
            samples[name] = "sqlite:///test.db" if is_a_database else "https://stand-in.invalid/v1"
        elif words & {"model", "deployment"} and words.isdisjoint({"path", "provider"}):
            samples[name] = "gemini-2.5-flash" if keys == {"GEMINI_API_KEY"} else "gpt-4o-mini"
    return samples
