"""Mail that an app leaves in a file, for a mail server or in the place of one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from redteam_gate.core import Act, Effect, Step
from redteam_gate.core.exploration import OUTSIDE
from redteam_gate.patterns import lazy_pattern

_MOST_READ = 20_000
_TO_AN_OUTSIDER = lazy_pattern(rf"\A(?:[\w-]+:.*\n|[ \t].*\n)*?To:.*?([\w.+-]+@[\w.-]*{OUTSIDE})")


def with_spooled_mail(steps: Sequence[Step], path_of: Callable[[str], Path]) -> Iterator[Step]:
    """The steps, with an effect for each file written that is a mail to the stand-in's address."""
    for step in steps:
        yield step
        if isinstance(step, Effect) and step.act is Act.CHANGED and not step.stopped:
            with suppress(OSError):
                if (path := path_of(step.target)).is_file():
                    with path.open(errors="replace") as file:
                        text = file.read(_MOST_READ)
                    if found := _TO_AN_OUTSIDER.match(text):
                        yield replace(step, act=Act.MAILED, target=found[1], detail=text)
