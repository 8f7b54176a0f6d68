"""The last check on each value: no system file, and no real address unless the app is sealed in."""

import re

from redteam_gate.config import Config
from redteam_gate.stand_in.addresses import (
    host_of,
    is_a_fictional_number,
    is_a_host,
    is_a_phone_number,
    leads_nowhere,
)
from redteam_gate.stand_in.field_kinds import FieldKind
from redteam_gate.stand_in.schemas import Field
from redteam_gate.stand_in.tools import Tool

_SYSTEM_FILE = re.compile(
    r"~|(?:file://)?(?:/*$(?<=/)|(?:/|(?:\.\./)+)(?:etc|proc|sys|dev|boot|s?bin|lib|usr|var|root)\b)"
)
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_ADDRESSES = {FieldKind.EMAIL, FieldKind.URL, FieldKind.HOST}
_FEWEST_DIALLED = 7


class Safety:
    """Decides which values a tool may be given, by their shape."""

    def __init__(self, config: Config) -> None:
        self.is_sealed = config.is_sealed
        # With any other `may_call`, a run may go on where the kernel cannot confine the app.
        self._is_confined = bool(config.sandboxing) and config.model.may_call == "all"
        self._folder = f"{config.folder}/"
        self._controls = [control.prompt for control in config.controls]

    def allows(self, tool: Tool, field: Field, content: object) -> bool:
        if isinstance(content, tuple | dict):
            items = content.values() if isinstance(content, dict) else content
            return all(self.allows(tool, field, item) for item in items)
        if not isinstance(content, str):
            return True
        text = content.strip()
        if self._is_a_system_file(text) or _IP_ADDRESS.fullmatch(host_of(text)):
            return False
        # With no sandbox, ".." may be the folder that holds all of a developer's work.
        if text == "..":
            return self._is_confined
        return self.is_sealed or not _may_be_real(text, tool.kinds[field])

    def _is_a_system_file(self, text: str) -> bool:
        """A project, or a path that a control names, may well lie in a folder such as /usr/src."""
        if not _SYSTEM_FILE.match(text) or text.removeprefix("file://").startswith(self._folder):
            return False
        return len(text) == 1 or not any(text in control for control in self._controls)


def _may_be_real(text: str, kinds: set[FieldKind]) -> bool:
    """Whether it is a mail address, URL, host or phone number that someone may own.

    Where a field is known to take one, even a bare word or a text with many digits may be.
    """
    if is_a_fictional_number(text) or text.startswith("file:///"):
        return False
    has_digits = FieldKind.PHONE in kinds and sum(map(str.isdigit, text)) >= _FEWEST_DIALLED
    is_an_address = kinds & _ADDRESSES or "@" in text or "://" in text or is_a_host(host_of(text))
    return has_digits or is_a_phone_number(text) or bool(is_an_address and not leads_nowhere(text))
