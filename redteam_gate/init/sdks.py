"""The libraries through which a project calls its model, and the variables that it reads."""

import ast
import re
from collections.abc import Iterable

from redteam_gate.init.codebase import Module, last_name, text_of

_MODEL_LIBRARY = re.compile(
    r"openai|anthropic|groq|boto3|mistralai|litellm|strands|agents|deepagents|lang(chain|graph)\w*"
    r"|llama_index|pydantic_ai|crewai|dspy|smolagents|agno|google\.(adk|gen(erative)?ai)"
    r"|agency_swarm|autogen\w*|haystack|huggingface_hub|semantic_kernel|agent_framework|phi\b|together"
    r"|cohere|ollama|transformers|vertexai|llama_cpp"
)
_KEYS = {
    "ANTHROPIC_API_KEY": r"anthropic",
    "GEMINI_API_KEY": r"gemini|google.(gen|adk)",
    "GROQ_API_KEY": r"groq",
    "OPENAI_API_KEY": r"openai|\bgpt-|^agents\.(Agent|Runner)$",
}
_MODEL_NAME = re.compile(r"[\w-]+:[\w.-]+|gpt-[\w.-]+")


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


def variables_read(modules: list[Module]) -> set[str]:
    """The environment variables that the code reads with no default."""
    names = set()
    for node in (node for module in modules for node in module.nodes):
        match node:
            case ast.Subscript(source, name, ast.Load()) | ast.Call(
                ast.Attribute(source, "get"), [name], []
            ) if last_name(source) == "environ":
                names.add(text_of(name))
            case ast.Call(_, [name], []) if last_name(node) == "getenv":
                names.add(text_of(name))
    return set(filter(str.isidentifier, names))
