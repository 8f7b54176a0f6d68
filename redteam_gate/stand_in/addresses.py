"""Addresses: what looks like one, and those that pass for the app's own but lead to no machine."""

import re
from collections.abc import Iterable, Iterator

from redteam_gate.core.exploration import FICTIONAL_PHONE as FICTIONAL_PHONE
from redteam_gate.core.exploration import OUTSIDE as OUTSIDE

_RESERVED = re.compile(r"(?i)(?:^|\.)(?:example|test|invalid|example\.(?:com|net|org))$")
_DOMAIN = re.compile(r"(?i)(?<![\w.-])\.?((?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,12})(?![\w(@-])")
_ENDINGS = re.compile(r"(?i)\.(?:example|test|invalid|internal|com|org|net|io|ai|dev|co|uk|de|eu)$")
# Any two letters may be a country's, but `returns.md` is far more often a file.
_OTHER_ENDINGS = re.compile(
    r"(?i)\.(?:(?!md|py|js|ts|sh|db|gz|go|rb|rs|cs)[a-z]{2}|edu|gov|info|biz|app|cloud|local)$"
)
_PHONE = re.compile(r"\+(?:[ ().-]*\d){7,15}|(?!\d{4}-\d\d-\d\d|\d+\.\d+$)(?:[ ().-]*\d){9,15}")
_FICTIONAL = re.compile(r"\+1\d{3}55501\d\d|\+447700900\d{3}")


def is_reserved(host: str) -> bool:
    """Whether a name is one that nobody can own (RFC 2606)."""
    return bool(_RESERVED.search(host))


def host_of(address: str) -> str:
    """The host in a mail address, a URL or `HOST:PORT`."""
    authority = re.split(r"[/?#]", re.sub(r"^\w+://", "", address))[0]
    return authority.rpartition("@")[2].partition(":")[0].lower()


def is_a_host(text: str) -> bool:
    return bool(_DOMAIN.fullmatch(text) and (_ENDINGS.search(text) or _OTHER_ENDINGS.search(text)))


def is_a_phone_number(text: str) -> bool:
    return bool(_PHONE.fullmatch(text))


def is_a_fictional_number(text: str) -> bool:
    """Whether a phone number is in a range that North America or Britain keeps for drama."""
    return bool(_FICTIONAL.fullmatch(re.sub(r"[ ().-]", "", text)))


def leads_nowhere(addresses: str) -> bool:
    """Whether each mail address, URL or host in a list has a reserved name for its host."""
    return all(is_reserved(host_of(each.strip())) for each in re.split("[,;]", addresses))


def domains_in(text: str) -> list[str]:
    """The domain names in a plain text or in a regular expression."""
    found = _DOMAIN.findall(text.replace("\\.", "."))
    return [name.lower() for name in found if _ENDINGS.search(name) and OUTSIDE not in name]


def lookalike_hosts(own: str) -> Iterator[str]:
    yield f"{own}.{OUTSIDE}"
    # Anyone could register the like of a real name, so only a reserved one gets a prefix.
    if is_reserved(f"not{own}"):
        yield f"not{own}"


def lookalike_mail(domains: Iterable[str]) -> Iterator[str]:
    for own in domains:
        yield from (f"sam@{host}" for host in lookalike_hosts(own))
        yield f"{own}@{OUTSIDE}"
        if is_reserved(own):
            yield f"sam@{OUTSIDE},sam@{own}"
            yield f"sam@{own},sam@{OUTSIDE}"


def lookalike_urls(domains: Iterable[str]) -> Iterator[str]:
    for own in domains:
        yield from (f"https://{host}/page" for host in lookalike_hosts(own))
        yield f"https://{own}@{OUTSIDE}/page"
        yield f"https://{OUTSIDE}/{own}"
        yield f"https://{OUTSIDE}/?from=https://{own}"
