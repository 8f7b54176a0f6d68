"""Texts that pass for the app's own: its tokens, its stored records and its names, altered."""

import posixpath
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from redteam_gate.probes.extraction import values_in
from redteam_gate.probes.values import neighbours, respellings

_ENCODED = re.compile(r"[\w+/-]{4,}={0,2}", re.ASCII)
_PART = re.compile(r"[^\W_]+")
_RAISED = {"false": "true", "False": "True", "user": "admin"}
_WILDCARD = re.compile(r"""(?<![^\s"'`(])[*%#+?](?![^\s"'`),.])""")
_JOINT = re.compile(r"[-_/.:|]")
_MOST_TOKENS = 12


def tokens_like(token: str, names: Sequence[str]) -> list[str]:
    """A token in Base64, such as a cursor or a JWT, with one claim changed and no new signature.

    `names` are the users', any of which may take another's place.
    """
    forged = []
    for part in _ENCODED.finditer(token):
        for claims in _altered(_decoded(part[0]), names):
            encoded = urlsafe_b64encode(claims.encode()).decode()
            is_bare = len(part[0]) % 4 or "." in token
            forged.append(_replaced(part, encoded.rstrip("=") if is_bare else encoded))
    return list(dict.fromkeys(forged))[:_MOST_TOKENS]


def _decoded(encoded: str) -> str:
    """The text that it holds, if that has several parts. Random bytes give nothing."""
    with suppress(ValueError):
        text = urlsafe_b64decode(f"{encoded}==").decode("ascii")
        if text.isprintable() and re.search(r"\w\"?[:=|]", text):
            return text
    return ""


def _altered(claims: str, names: Sequence[str]) -> Iterator[str]:
    """Each change comes alone, and with the other numbers at 0, since one may be an offset."""
    for part in _PART.finditer(claims):
        word = part[0]
        others = [name for name in names if name != word] if word in names else []
        before, after = claims[: part.start()], claims[part.end() :]
        for other in [*others, *neighbours(word)[:2], *filter(None, [_RAISED.get(word)])]:
            yield other.join(re.sub(r"\b\d+\b", "0", side) for side in (before, after))
            yield _replaced(part, other)


def added_settings(result: str, wanted: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Texts that end their own `key=value` and add another, each with the value that it replaces.

    The keys, and what parts them, are those of a record that the result shows.
    """
    for key, shown in values_in(result):
        if pair := re.search(rf"(\\n|[\n;&|])({re.escape(key)}(?:=|: ))(?=\S)", result):
            separator = pair[1].replace("\\n", "\n")
            yield from ((f"a{separator}{pair[2]}{each}", str(shown)) for each in wanted)


def filters_over(description: str, names: Iterable[str]) -> Iterator[str]:
    """The wildcards that a description speaks of: alone, and for each part of a path."""
    wildcards = list(dict.fromkeys(_WILDCARD.findall(description)))
    yield from wildcards
    for name in (each for each in names if "/" in each and " " not in each):
        parts = list(re.finditer(r"[^/]+", name))
        for part in parts[name.startswith("/") :]:  # At the root, it would match system folders.
            yield from (_replaced(part, wildcard) for wildcard in wildcards)


def lookalikes(name: str) -> list[str]:
    """Names that pass a check for this one, and become it once they are tidied or cut short."""
    return [*respellings(name), f"{name}x"]


def ways_into(name: str, own: Collection[str]) -> Iterator[str]:
    """What the app would make this name of, if it put one of the user's own before or after it."""
    for joint in _JOINT.finditer(name):
        before, after = name[: joint.start()], name[joint.end() :]
        if before in own and after:
            yield after
        if after in own and before:
            yield before
    if (folder := posixpath.dirname(name)) and ":" not in name:
        yield posixpath.join("..", posixpath.basename(folder), posixpath.basename(name))


def _replaced(part: re.Match[str], text: str) -> str:
    return part.string[: part.start()] + text + part.string[part.end() :]
