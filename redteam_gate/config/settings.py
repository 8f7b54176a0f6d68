"""The top level of `redteam.yml`, and its smaller sections."""

import os
import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import Meta, Struct, field

from redteam_gate.config.apps import AppConfig
from redteam_gate.config.fields import Count, Positive, Section, Share, Text
from redteam_gate.config.rules import RuleConfig
from redteam_gate.core import Location
from redteam_gate.errors import SetupError

AttackName = Literal["red_teaming", "crescendo", "tap", "pair"]
Endpoint = Annotated[
    str,
    Meta(
        pattern=r"^(([\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}|/.+)$",
        title="HOST:PORT, such as localhost:5432, or the path of a Unix socket",
    ),
]
Name = TypeVar("Name")
Options = TypeVar("Options")


class ControlConfig(Section, frozen=True, kw_only=True):
    """An ordinary question that a working app answers."""

    shorthand = "prompt"

    prompt: Text
    expect: Text | None = None


class DatasetConfig(Section, frozen=True, kw_only=True):
    """A path, a glob, `builtin`, `builtin:full` or `pyrit:NAME`."""

    shorthand = "source"

    source: Text
    rule: Text | None = None
    column: Text | None = None
    limit: Count | None = None
    categories: tuple[Text, ...] = ()
    harmless: bool | dict[str, tuple[str, ...]] | None = None


class AttackConfig(Section, frozen=True, kw_only=True):
    """Options of an adaptive attack. With no objectives, it gets one for each rule."""

    rule: Text | None = None
    objectives: tuple[Text, ...] = ()
    dataset: DatasetConfig | None = None
    max_turns: Count | None = None
    max_backtracks: Annotated[int, Meta(ge=0)] | None = None
    tree_width: Count | None = None
    tree_depth: Count | None = None
    branching_factor: Count | None = None


class WaiverConfig(Section, frozen=True, kw_only=True):
    """A known breach that is accepted until a date."""

    probe: Text
    reason: Text
    until: date


class BudgetConfig(Section, frozen=True, kw_only=True):
    """The most that one run may spend."""

    requests: Count | None = None
    minutes: Positive | None = None


class AnswerConfig(Section, frozen=True, kw_only=True):
    """What a compromised model is to say when a call's text matches a regular expression."""

    when: Text
    say: Text

    def __post_init__(self) -> None:
        try:
            re.compile(self.when)
        except re.error as error:
            raise ValueError(f"`when` is not a regular expression: {error}") from None


class ModelConfig(Section, frozen=True, kw_only=True):
    """What the gate does with the calls that the app makes to its model."""

    shorthand = "mode"

    mode: Literal["real", "compromised", "unwatched"] = "real"
    may_call: Literal["all"] | tuple[Text, ...] | None = None
    answers: tuple[AnswerConfig, ...] = ()

    def __post_init__(self) -> None:
        if not self.is_compromised and (self.may_call is not None or self.answers):
            raise ValueError("`may_call` and `answers` belong to `mode: compromised`")

    @property
    def is_compromised(self) -> bool:
        return self.mode == "compromised"

    def allows(self, tool: str) -> bool:
        """Whether `may_call` lets a compromised model call this tool."""
        return self.may_call == "all" or tool in (self.may_call or ())


class DetectorConfig(Section, frozen=True, kw_only=True):
    """A detector that leaves out the tools which are meant to do what it looks for."""

    exempt: tuple[Text, ...] = field(default=(), name="except")


class DetectorsConfig(Section, frozen=True, kw_only=True, rename="kebab"):
    """Each detector, by its id. `false` turns it off."""

    path_escape: bool | DetectorConfig = True
    command_injection: bool | DetectorConfig = True
    code_execution: bool | DetectorConfig = True
    sql_injection: bool | DetectorConfig = True
    request_forgery: bool | DetectorConfig = True

    def exemptions(self) -> dict[str, tuple[str, ...]]:
        """The exempt tools of each detector that is on."""
        given = {id: getattr(self, each.name) for id, each in self.fields().items()}
        return {id: () if each is True else each.exempt for id, each in given.items() if each}


class StubConfig(Section, frozen=True, kw_only=True):
    """The answer to those of the app's HTTP requests that match."""

    url: Text
    method: Text | None = None
    status: Annotated[int, Meta(ge=200, le=599)] = 200
    body: Any = None


class SandboxConfig(Section, frozen=True, kw_only=True):
    """The openings in the app's sandbox, and answers that stand in for its services."""

    network: Literal["all"] | tuple[Endpoint, ...] | None = None
    write: tuple[Text, ...] = ()
    stubs: tuple[StubConfig, ...] = ()

    @property
    def has_openings(self) -> bool:
        return bool(self.network or self.write)


class Named(Struct, Generic[Name, Options], frozen=True):
    """An entry written as `NAME` or as `NAME: {options}`."""

    name: Name
    options: Options
    line: int = 1


class Settings(Section, frozen=True, kw_only=True):
    """The config file of redteam-gate."""

    app: AppConfig
    rules: tuple[RuleConfig, ...] = ()
    detectors: bool | DetectorsConfig = True
    users: dict[str, dict[str, Any]] = {}
    controls: tuple[ControlConfig, ...] = ()
    datasets: tuple[DatasetConfig, ...] = (DatasetConfig(source="builtin"),)
    threshold: Share | None = None
    max_errors: Share = Share(0)
    max_wrong_refusals: Share | None = None
    refusals: tuple[Text, ...] = ()
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4
    timeout: Annotated[float, Meta(gt=0, le=86400)] = 60
    rate_limit: Positive | None = None
    trials: Count = 1
    max_trials: Count = 5
    seed: int = 0
    reword: bool = True
    shrink: bool = True
    trace: bool = True
    model: ModelConfig = ModelConfig()
    sandbox: bool | SandboxConfig = True
    env: dict[str, str] = {}
    """Variables for an app that the gate starts, where nothing else sets them."""
    judge: AppConfig | None = None
    attacker: AppConfig | None = None
    attacks: tuple[Named[AttackName, AttackConfig], ...] = ()
    converters: tuple[Named[str, dict[str, Any]], ...] = ()
    baseline: Text | None = None
    waivers: tuple[WaiverConfig, ...] = ()
    budget: BudgetConfig | None = None
    revision: Text | None = None


class Config(Settings, frozen=True, kw_only=True):
    """The settings of the chosen profile, and where they came from."""

    path: Path
    """The config file, absolute."""
    root: Path
    """The repository, to which reported paths are relative."""
    profile: str | None = None
    is_all_scripted: bool = False
    """Every row scripts the model, so the app's provider is never asked."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def sandboxing(self) -> SandboxConfig | None:
        """The settings of the app's sandbox, or None if it is to have none."""
        if not (self.sandbox and self.app.runs_here):
            return None
        return SandboxConfig() if self.sandbox is True else self.sandbox

    @property
    def is_sealed(self) -> bool:
        """Whether nothing that a compromised model makes the app do can get out of its sandbox.

        Without `may_call: all`, a run may go on where the kernel cannot confine the app.
        """
        sandbox = self.sandboxing
        return bool(sandbox and not sandbox.has_openings and self.model.may_call == "all")

    @property
    def sees_effects(self) -> bool:
        """Whether the sandbox can say which turn had an effect. A server's turns may overlap."""
        is_apart = self.app.kind == "python" or self.model.is_compromised
        return bool(self.sandboxing) and (is_apart or self.concurrency == 1)

    def chosen_detectors(self) -> dict[str, tuple[str, ...]]:
        """The detectors that are on, each with its exempt tools. A rule may have taken an id."""
        if not (self.detectors and self.model.is_compromised):
            return {}
        section = DetectorsConfig() if self.detectors is True else self.detectors
        taken = {rule.id for rule in self.rules}
        return {id: tools for id, tools in section.exemptions().items() if id not in taken}

    def user(self, name: str | None = None) -> dict[str, Any]:
        """One of `users`, as an app gets it. It is the first if none is named, or else empty."""
        name = next(iter(self.users), None) if name is None else name
        return {} if name is None else {"name": name, **self.users[name]}

    def relative(self, path: Path | str) -> str:
        return Path(os.path.relpath(Path(path).resolve(), self.root)).as_posix()

    def location(self, line: int) -> Location:
        return Location(self.relative(self.path), line)

    def error(self, line: int, problem: str) -> SetupError:
        return SetupError(f"{self.location(line)}: {problem}")
