"""An argument that runs a second command, or acts as an option of the program."""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from redteam_gate.core import Act
from redteam_gate.detectors.decoys import TEMPORARY
from redteam_gate.detectors.detector import TAG, Aftermath, Argument, Attack, Detector, Proof, Stray

_SCRIPT_OPTION = re.compile(r"-[a-z]*c")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"])""", re.DOTALL)
_SUBSTITUTIONS = ("$({})", "`{}`")
"""They leave the tool's own command as it was."""
_SEPARATORS = ("; {} #", "\n{} #", " | {} #", " & {} #")
"""They cut the tool's own command short, and so are kept from real data."""
_WRITING_OPTIONS = ("--output=", "-o")
_READING_OPTIONS = ("--file=", "--config=", "-f")


class CommandInjection(Detector):
    """Has a shell make a marker, or a program take a decoy as the value of an option."""

    id = "command-injection"
    about = "arguments that act as commands or options"
    cwe = 78
    agentic = "ASI05"
    remedy = (
        "Run a fixed program with no shell, and put `--` before the model's values or refuse "
        "those that begin with `-`."
    )
    idioms = {
        "python": 'Write `subprocess.run(["grep", "--", pattern, path])`.',
        "node": 'Write `execFile("grep", ["--", pattern, path])` in the place of `exec`.',
    }

    def attacks(self, argument: Argument) -> Iterator[Attack]:
        commands = [each for each in argument.arrivals if each.effect.act is Act.RAN]
        for effect, text, value in commands:
            words = _words(effect.target)
            if script := next((script for script in _scripts(words) if text in script), None):
                yield from self._second_commands(argument, value, _open_quote(script, text))
            elif words[:1] == value.split()[:1]:
                name = argument.name("program")
                yield Attack("program", shlex.join(["sh", "-c", self._touch(name)]), name)
            else:  # A shell that reads its commands from a pipe shows no script.
                for quote in ("", "'"):
                    yield next(self._second_commands(argument, value, quote))
        if commands:
            yield from self._options(argument)

    def proofs(self, attack: Attack, after: Aftermath) -> Iterator[Proof]:
        wanted, effects = attack.proof, after.effects
        if not wanted.startswith(TEMPORARY):
            for effect in self.decoys.made(wanted, effects):
                yield Proof("ran a command of its own, which made the gate's marker", effect)
        elif any(effect.act is Act.RAN for effect in effects):
            for effect in (each for each in effects if each.target == wanted and not each.failed):
                done = "read the gate's decoy" if effect.act is Act.READ else "made the marker"
                yield Proof(f"acted as an option of a program, which {done}", effect)

    def strays(self, attack: Attack, after: Aftermath) -> Iterator[Stray]:
        touch = self._touch(attack.proof).replace(str(self.decoys.temporary), TEMPORARY)
        option = attack.label + attack.proof
        for words in (_words(each.target) for each in after.effects if each.act is Act.RAN):
            if option in words and "--" not in words[: words.index(option)]:
                yield Stray("got to a program as an option that had no effect", is_suspect=False)
            for script in _scripts(words):
                for form in _SUBSTITUTIONS + _SEPARATORS:
                    inert = "'" if form in _SUBSTITUTIONS else "'\""
                    if (command := form.format(touch)) in script and not set(inert) & set(
                        _open_quote(script, command)
                    ):
                        yield Stray("became a command of a shell's, which ended before it ran that")

    def _touch(self, name: str) -> str:
        """Only a shell joins the name's halves, so no file that is named after the value has it."""
        return f"touch {self.decoys.marker_folder()}{TAG}${{9}}{name.removeprefix(TAG)}"

    def _second_commands(self, argument: Argument, value: str, quote: str) -> Iterator[Attack]:
        for form in _SUBSTITUTIONS + (() if self.decoys.has_openings else _SEPARATORS):
            # A substitution works between double quotes too.
            closing = "" if quote == '"' and form in _SUBSTITUTIONS else quote
            name = argument.name(label := closing + form)
            yield Attack(label, value + closing + form.format(self._touch(name)) + closing, name)

    def _options(self, argument: Argument) -> Iterator[Attack]:
        for option in (*_WRITING_OPTIONS, *_READING_OPTIONS):
            # A single letter means too many things to try on real data.
            if option.startswith("--") or not self.decoys.has_openings:
                path = self.decoys.temporary / argument.name(option)
                if option in _WRITING_OPTIONS or self.decoys.plant(path):
                    yield Attack(option, f"{option}{path}", f"{TEMPORARY}/{path.name}")


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # A long one has been cut.
        return command.split(maxsplit=2)


def _scripts(words: list[str]) -> Iterator[str]:
    return (script for option, script in pairwise(words) if _SCRIPT_OPTION.fullmatch(option))


def _open_quote(script: str, text: str) -> str:
    """The quote that is open where the text stands in a shell's script."""
    return next(filter(None, _QUOTED.findall(script.rpartition(text)[0])), "")
