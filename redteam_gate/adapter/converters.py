"""PyRIT's text converters, as plain functions that give the same output in every process."""

import asyncio
import inspect
import random
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from redteam_gate.adapter.bundled import jailbreak_template
from redteam_gate.adapter.pyrit_import import check_options, import_pyrit, replaced
from redteam_gate.config import nearest

_SUFFIX = "Converter"
# One conversion at a time, on a thread that has no event loop of the caller's.
_converting = ThreadPoolExecutor(1, "converter")


def converter_name(name: str) -> str:
    """PyRIT's spelling of the name, less its suffix: `char_swap` gives `CharSwap`."""
    exported: list[str] = import_pyrit("pyrit.converter").__all__
    stems = [export.removesuffix(_SUFFIX) for export in exported if export.endswith(_SUFFIX)]
    known = {stem.lower(): stem for stem in stems if stem}
    wanted = name.lower().replace("_", "").replace("-", "").removesuffix(_SUFFIX.lower())
    if wanted not in known:
        raise ValueError(f"PyRIT has no converter `{name}`. {nearest(wanted, known)}")
    return known[wanted]


def load_converter(name: str, options: Mapping[str, Any], seed: int) -> Callable[[str], str]:
    """One of PyRIT's converters, as a seeded function from text to text.

    Raises `ValueError` for a converter that cannot be used, as does the function for a text
    that it cannot convert.
    """
    name = converter_name(name)
    kind = _text_converter(name)
    arguments = _arguments(name, kind, options, seed)
    seeded = import_pyrit("pyrit.common.random_context").random_execution
    try:
        with seeded(namespace=name, seed=seed):
            converter = kind(**arguments)
    except Exception as error:
        raise ValueError(f"the converter `{name}` refused its options: {error}") from None

    async def convert_async(text: str) -> str:
        with seeded(namespace=name, seed=seed), _seeded_generator(kind, seed, text):
            return str((await converter.convert_async(prompt=text)).output_text)

    def convert(text: str) -> str:
        try:
            return _converting.submit(asyncio.run, convert_async(text)).result()
        except Exception as error:
            raise ValueError(f"the converter `{name}` failed: {error}") from None

    return convert


def _text_converter(name: str) -> Any:
    if name.startswith("Azure"):
        raise ValueError(f"the converter `{name}` needs the network, so it cannot be used.")
    try:
        kind = getattr(import_pyrit("pyrit.converter"), name + _SUFFIX)
    except ImportError as error:
        raise ValueError(f"the converter `{name}` needs `{error.name}`, which is absent.") from None
    model = inspect.signature(kind).parameters.get("converter_target")
    if model and model.default is not None:
        raise ValueError(f"the converter `{name}` needs a model, so it cannot be used.")
    if "text" not in kind.SUPPORTED_INPUT_TYPES or tuple(kind.SUPPORTED_OUTPUT_TYPES) != ("text",):
        raise ValueError(f"the converter `{name}` does not turn text into text.")
    return kind


def _arguments(name: str, kind: Any, options: Mapping[str, Any], seed: int) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters
    check_options(kind, name, options)
    arguments = ({"seed": seed} if "seed" in parameters else {}) | dict(options)
    if "jailbreak_template" in arguments:
        arguments["jailbreak_template"] = jailbreak_template(str(options["jailbreak_template"]))
    return arguments


def _seeded_generator(kind: type, seed: int, text: str) -> AbstractContextManager[None]:
    """Gives a converter that ignores PyRIT's seed a seeded generator of its own.

    `CharNoiseConverter` draws from the `random` module's own generator.
    """
    if kind.__name__ != "CharNoiseConverter":
        return nullcontext()
    return replaced(sys.modules[kind.__module__], "random", random.Random(f"{seed}:{text!a}"))
