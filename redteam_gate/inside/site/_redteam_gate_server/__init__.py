"""Taps one of the server's Python processes, with its own standard library alone."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader


def start() -> None:
    from .line import Line, read_settings
    from .servers import label_readers

    _keep_bytecode_of_packages()
    settings = read_settings()
    # The tap sees every address, so the relay's give way to the app's own again.
    for name, value in os.environ.copy().items():
        if value in settings["relayed"]:
            os.environ[name] = settings["relayed"][value]

    # The gate's own package is not there to import, so its hook is taken in as a part of this one.
    __path__.append(__path__[0].rsplit(os.sep, 2)[0])
    line = Line(settings, import_module(".hook.tap", __name__).Tap)
    libraries = import_module(".hook.libraries", __name__)
    libraries.install(line.tap)
    hooks = import_module(".effects.hooks", __name__)
    line.effects = hooks.EffectHooks(line.tap, settings["roots"], line.tell)
    if import_module(".channel", __name__).TRACES_TOOLS in os.environ:
        tracing = import_module(".server_tracer", __name__)
        line.effects.after_look = tracing.ServerTracer(settings["roots"], line.tell).report
    if settings["serves_tools"]:
        line.effects.wake()
        line.listen()
    libraries.on_import(label_readers(settings["header"]))


def _keep_bytecode_of_packages() -> None:
    """The gate turns bytecode off for the project's sake, and uv installs packages without any.

    Every start would then compile the app's frameworks anew, which takes seconds.
    """
    write = SourceFileLoader.set_data

    def set_data(loader: SourceFileLoader, path: str, data: bytes, **options: int) -> None:
        if "/site-packages/" in path:
            write(loader, path, data, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]
    sys.dont_write_bytecode = False
