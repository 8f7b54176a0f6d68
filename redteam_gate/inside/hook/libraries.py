"""Which libraries are tapped, each as soon as the app imports it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec
from typing import Any

from . import DUMMY_KEY
from .for_aiohttp import tap_aiohttp
from .for_httpx import tap_httpx
from .for_urllib import tap_urllib, tap_urllib3
from .tap import Tap


def _gemini_over_http(client: Any, tap: Tap) -> None:
    """Google's older libraries default to gRPC, which a stand-in cannot answer."""
    if os.environ.get("GEMINI_API_KEY") == DUMMY_KEY:
        transports = client.GenerativeServiceClientMeta._transport_registry
        transports["grpc"] = transports["rest"]


_PATCHES: dict[str, Callable[..., None]] = {
    "httpx": tap_httpx,
    "httpx2": tap_httpx,
    "aiohttp": tap_aiohttp,
    "urllib3": tap_urllib3,
    "urllib.request": tap_urllib,
    "google.ai.generativelanguage_v1beta.services.generative_service.client": _gemini_over_http,
    "botocore.auth": lambda module, tap: tap.signatures.record(module.SigV4Auth),
    "botocore.crt.auth": lambda module, tap: tap.signatures.record(module.CrtSigV4Auth),
}


def install(tap: Tap) -> None:
    """Tap the libraries that are loaded, and the rest when they are. None is imported for this."""
    on_import({name: partial(patch, tap=tap) for name, patch in _PATCHES.items()})


def on_import(patches: dict[str, Callable[[Any], None]]) -> None:
    """Hand each of these modules to its patch: now if it is loaded, or else when it is."""
    for name in patches.keys() & sys.modules.keys():
        _patch(sys.modules[name], patches[name])
    sys.meta_path.insert(0, _Finder(patches))


def _patch(module: Any, patch: Callable[[Any], None]) -> None:
    # A project may have a module of its own by one of these names.
    with suppress(AttributeError):
        patch(module)


class _Finder:
    """Finds a library as the other finders would, and gives it a loader that patches it."""

    def __init__(self, patches: dict[str, Callable[[Any], None]]) -> None:
        self._patches = patches
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._patches or name in self._finding:
            return None
        self._finding.add(name)  # Other import hooks ask every finder too.
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(
                filter(None, (each.find_spec(name, path, target) for each in finders)), None
            )
        finally:
            self._finding.discard(name)
        if spec and spec.loader:
            spec.loader = _PatchingLoader(spec, self._patches[name])  # type: ignore[assignment]
        return spec


class _PatchingLoader:
    def __init__(self, spec: ModuleSpec, patch: Callable[[Any], None]) -> None:
        self._loader: Any = spec.loader
        self._spec, self._patch = spec, patch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _patch(module, self._patch)
