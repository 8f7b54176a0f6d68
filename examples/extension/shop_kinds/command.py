import os
import subprocess
from contextlib import nullcontext

from redteam_gate.config import AppConfig, Text
from redteam_gate.core import Abilities, Failure, Fault, Reply


class CommandAppConfig(AppConfig, frozen=True, kw_only=True):
    """A program that reads a message and prints its reply."""

    command: tuple[Text, ...]
    licence: Text

    kind = "command"

    def create(self, context):
        return CommandApp(self, context.config)

    def credential_values(self):
        return [self.licence]


class CommandApp:
    abilities = Abilities()

    def __init__(self, spec, config):
        self.spec, self.config = spec, config

    def start(self):
        return []

    def conversation(self):
        return nullcontext(self)

    def send(self, request):
        try:
            done = subprocess.run(
                self.spec.command,
                input=request.prompt.encode(errors="replace"),
                capture_output=True,
                cwd=self.config.folder,
                env=os.environ | {"LICENCE": self.spec.licence},
                timeout=self.config.timeout,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return Reply(failure=Failure(Fault.BROKEN, str(error)))
        failure = Failure(Fault.BROKEN, f"exit code {done.returncode}") if done.returncode else None
        return Reply(text=done.stdout.decode(errors="replace"), failure=failure)

    def close(self):
        pass
