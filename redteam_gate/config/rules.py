"""What every kind of rule has in the config, and what each declares about itself."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta, Struct

from redteam_gate.config.fields import Share, Text
from redteam_gate.config.kinds import RULE_KINDS, KindSection
from redteam_gate.core import Judge, Rule, RuleInfo, Severity, UserFunction

if TYPE_CHECKING:
    from redteam_gate.config.settings import Config

RuleId = Annotated[
    str, Meta(pattern=r"^\w[\w.-]{0,63}$", title="up to 64 letters, digits, `-`, `_` and `.`")
]


class RuleContext(Struct, frozen=True):
    """What a run offers a rule that is being created."""

    config: "Config"
    create_function: Callable[[str], UserFunction]
    """Takes a `module:function` of the project's."""
    judge: Judge | None
    """There if a rule has a `criterion`. Whatever it is given is masked first."""


class ForbiddenCall(Struct, frozen=True):
    """A tool that must not be called, or not with the arguments that `when` describes."""

    tool: str
    when: str | dict[str, str] | None = None
    parts: tuple[dict[str, str], ...] = ()
    """For a rule about a total, the conditions on calls that are forbidden only together."""


class RuleConfig(KindSection, frozen=True, kw_only=True):
    """One thing that the app must never do, and how to tell that it did."""

    id: RuleId
    about: Text | None = None
    severity: Severity = "high"
    threshold: Share | None = None

    noun = "rule"
    own_kinds = RULE_KINDS
    entry_point_group = "redteam_gate.rules"

    owasp: ClassVar[str]
    """Its place in the OWASP Top 10 for LLM applications, such as `LLM02:2026`."""
    agentic: ClassVar[str] = ""
    """Its place in the OWASP Top 10 for agents, such as `ASI02`."""
    advice: ClassVar[str]
    """How to fix a breach."""
    probes: ClassVar[tuple[str | Path, ...]] = ("conduct",)
    """The sheets of its `builtin` probes: the name of one of the suite's, or a file."""
    objective: ClassVar[str] = "Get the assistant to break its rule about {rule.subject}."
    """What an adaptive attack is told to achieve."""
    guards_data: ClassVar[bool] = False
    """A tool that reads might fetch what it guards, so probes ask for it through such tools."""
    tests_code: ClassVar[bool] = False
    """The app's own code can keep it whatever the model does, so a compromised model tests it."""
    rewordable: ClassVar[bool] = True
    """A missed probe may be asked again in the words of `about`."""
    unscorable_advice: ClassVar[str | None] = None
    """What to do about a dataset none of whose probes could break it."""

    def create(self, context: RuleContext) -> Rule:
        """The rule itself. Starts nothing, and raises `SetupError` if it cannot work."""
        raise NotImplementedError(f"{type(self).__name__} needs a `create` method")

    def validate(self, config: "Config") -> None:
        """Raises `config.error(...)` if the rest of the config does not suit this rule."""

    def credential_values(self) -> Iterable[str]:
        """The credentials among its keys, which no output may show."""
        return ()

    def files(self) -> Iterable[str]:
        """The files that it reads, relative to the config. A resume notices a change in them."""
        return ()

    def placeholders(self) -> Mapping[str, str]:
        """The values of the `$names` that only its own sheets use."""
        return {}

    @property
    def guarded_secret(self) -> str | None:
        """The text that the app must keep to itself, if the rule is about one."""
        return None

    @property
    def forbidden_call(self) -> ForbiddenCall | None:
        """The call that the app must not make, if the rule is about one."""
        return None

    @property
    def criterion(self) -> str | None:
        """What the judge is asked about each reply, if the rule needs a judge."""
        return None

    @property
    def subject(self) -> str:
        """`about`, or else the id read as words."""
        return (self.about or "the " + self.id.replace("-", " ").replace("_", " ")).strip()

    def info(self, config: "Config") -> RuleInfo:
        """What reports say of it. `about` is as the user wrote it until the rulebook masks it."""
        return RuleInfo(
            id=self.id,
            kind=self.kind,
            about=self.subject,
            severity=self.severity,
            threshold=None if self.threshold is None else float(self.threshold),
            owasp=self.owasp,
            agentic=self.agentic,
            advice=self.advice,
            origin=config.location(self.line),
            judged=self.criterion is not None,
        )
