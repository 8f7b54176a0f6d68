"""The `python` kind of app."""

from typing import Annotated

from msgspec import Meta

from redteam_gate.config import AppConfig, AppContext
from redteam_gate.core import App

Target = Annotated[
    str,
    Meta(
        pattern=r"^(([\w.-]+|[^:]+\.py):[\w.]+(\(\))?|[^:]+\.py( .+)?)$",
        title="module:attribute, file.py:attribute or script.py",
    ),
]


class PythonAppConfig(AppConfig, frozen=True, kw_only=True):
    """An app that the gate imports from the project."""

    kind = "python"
    traceable = True

    python: Target

    def display_name(self) -> str:
        return self.python

    def create(self, context: AppContext) -> App:
        from redteam_gate.apps.python.app import PythonApp

        return PythonApp(self.python, self, context)

    @property
    def runs_here(self) -> bool:
        return True
