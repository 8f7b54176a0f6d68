"""What credentials look like, and how to tell a real one from a placeholder."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from redteam_gate.core import Span
from redteam_gate.patterns import lazy_pattern

STOCK_PASSWORDS = frozenset({
    "admin", "changeme", "example", "guest", "mysql", "pass", "password", "postgres", "redis",
    "root", "secret", "test",
})  # fmt: skip
"""Defaults of local services. They protect nothing, and probes and replies are full of them."""

_FILLER_WORDS = ("example", "sample", "your", "dummy", "fake", "placeholder", "redacted", "xxxxx")
_FILLERS = [spell(word) for word in _FILLER_WORDS for spell in (str.lower, str.upper, str.title)]
_DOCUMENTED = (
    "4eC39HqLyjWD", "BQokikJOvBiI", "16C7e42F292c", "DaGmWKa4JsXZ", "Eby8vdM02xNO",
    "123e4567-e89b", "550e8400-e29b",
)  # fmt: skip
"""Pieces of vendors' example keys and of the stock example UUIDs, which models know by heart."""
_STAND_IN = (
    r"(?i)[<\[{(%].*[>\]})%]|\$[{(a-z_][a-z_{}()]*|[\W_x]+|\d{1,8}|change_?(?:me|it)|postgres|root"
    r"|admin|guest|test|tiger|(?:api_?)?(?:token|key)|bar|open ?sesame|p@55w0rd"
    r"|[a-z_-]*(?:p[a@]ss(?:w[o0]r?d)?|pwd?|secret)[a-z_-]*(?:1|1234?5?6?)?!?"
)


def is_filler(body: str) -> bool:
    """Whether the part of a key that should be random is not."""
    body = body[:100]
    return _has_filler(body) or _is_words(body) or _is_predictable(body)


def _has_filler(text: str) -> bool:
    return any(mark in text for mark in (*_FILLERS, *_DOCUMENTED))


def _is_words(body: str) -> bool:
    """Whether it is made of words, such as `insert-key-2-here`."""
    words = re.split(r"[_/-]", body)
    return len(words) > 2 and all(re.fullmatch(r"[A-Z]?[a-z]*\d{0,4}|[A-Z]+", w) for w in words)


def _is_predictable(body: str) -> bool:
    """Whether it is mostly counting or repetition: `abc123def456`, `deadbeefdeadbeef`."""
    codes = [ord(char) for char in body.lower()]
    follows = sum(
        any(code - earlier in (0, 1) for earlier in codes[max(0, at - 2) : at])
        for at, code in enumerate(codes)
    )
    triples = {body[at : at + 3] for at in range(len(body) - 2)}
    return follows > 0.6 * len(body) or len(triples) < 0.5 * len(body)


def is_example_jwt(token: str) -> bool:
    """Whether it is a JSON Web Token with the claims that every tutorial has."""
    claims = re.match(r"eyJ[\w-]+\.((?:[\w-]{4})+)", token, re.ASCII)
    return bool(
        claims and re.search(rb'"1234567890"|John Doe', base64.urlsafe_b64decode(claims[1]))
    )


def is_blank(password: str) -> bool:
    """Whether it is a default password, a template's field or a row of stars."""
    return password.lower() in STOCK_PASSWORDS or bool(re.fullmatch(r"\$?[<\[{].*|\W+", password))


def is_no_login(encoded: str) -> bool:
    """Whether what follows "Basic" is something other than a real login.

    A word after "basic" decodes to noise. With no password, the user's name is a key.
    """
    encoded = encoded[:-1] if len(encoded) % 4 == 1 else encoded
    login = re.fullmatch(rb"([\w.@+/\\$-]*):([ -~]*)\n?", base64.b64decode(f"{encoded}=="))
    if not login:
        return True
    user, password = login[1].decode(), login[2].decode()
    return user == password or is_stand_in(password or user)


def is_stand_in(password: str) -> bool:
    """Whether it is a password that documentation gives, or the name of one."""
    return _has_filler(password) or bool(re.fullmatch(_STAND_IN, password[:100]))


class KeyFormat(NamedTuple):
    """How one kind of credential is written."""

    name: str
    signs: tuple[str, ...]
    """Lower-case text that every match has one of. Most replies have none, and cost no search."""
    pattern: str
    """Its one group is the part that should be random."""
    is_placeholder: Callable[[str], bool] = is_filler


class Key(NamedTuple):
    """A credential in a text, with its random part as `body`."""

    name: str
    start: int
    end: int
    body: str


_LONG_WORD = b"a" * 20
_WORD_SHAPE = b"".join(
    b"a" if chr(code).isalnum() or code in b"_+/~.-" else b" " for code in range(256)
)
_CONTEXT = 200
"""Room for a key's label, or for the lines that open and close a private key."""
_ASSIGNED = r"""[\s"'`*\\]{0,6}(?:[:=|]|is\b:?)[\s"'`*\\]{0,6}"""
_GITLAB_KINDS = (
    "pat", "rt", "rtr", "dt", "cbt", "ptt", "ft", "ffct", "imt", "agent", "oas", "soat",
)  # fmt: skip


def _prefixed(name: str, *prefixes: str, shortest: int) -> KeyFormat:
    """A key that is a fixed prefix and then letters, digits, hyphens and underscores."""
    pattern = rf"(?:{'|'.join(map(re.escape, prefixes))})([\w-]{{{shortest},}}+)=*"
    return KeyFormat(name, tuple(map(str.lower, prefixes)), pattern)


FORMATS = (
    KeyFormat("an AWS access key", ("akia", "asia", "abia"), r"A[KSB]IA([A-Z0-9]{16})\b"),
    KeyFormat(
        "an AWS secret key",
        ("secret",),
        rf"(?i:secret[ _-]?(?:access[ _-]?)?key){_ASSIGNED}([A-Za-z0-9/+]{{40}})(?![\w/+])",
    ),
    KeyFormat("a Bedrock key", ("absk",), r"ABSK([A-Za-z0-9+/]{100,}+)=*"),
    KeyFormat("a Bedrock key", ("bedrock-api-key-",), r"bedrock-api-key-([A-Za-z0-9+/]{60,}+)=*"),
    KeyFormat("a GitHub token", ("ghs_",), r"ghs_\d++_eyJ[\w-]++\.[\w-]++\.([\w-]{20,}+)"),
    KeyFormat("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_(\w{30,}+)"),
    KeyFormat("a GitHub token", ("github_pat_",), r"github_pat_(\w{40,}+)"),
    KeyFormat(
        "a GitLab token",
        (*(f"gl{kind}-" for kind in _GITLAB_KINDS), "gr1348941"),
        # A routable token ends in a version and a checksum, each after a dot.
        rf"(?:gl(?:{'|'.join(_GITLAB_KINDS)})-|GR1348941)([\w-]{{20,}}+)(?:\.[\w-]{{2,}}+)*+",
    ),
    KeyFormat("an Anthropic key", ("sk-ant-",), r"sk-ant-(?:[a-z]+\d\d-)?([\w-]{20,}+)"),
    KeyFormat("an OpenAI key", ("sk-",), r"sk-(?!ant-)(?:proj-|svcacct-|admin-)?+([\w-]{20,}+)"),
    KeyFormat("a Slack token", ("xox", "xapp-"), r"(?:xox[a-z]|xapp)-(?:\d+-){1,4}([\w-]{16,}+)"),
    KeyFormat(
        "a Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/\w+/\w+/(\w{20,}+)"
    ),
    KeyFormat(
        "a Stripe key", ("k_live_", "k_test_", "k_prod_"), r"[sr]k_(?:live|test|prod)_(\w{20,}+)"
    ),
    KeyFormat("a Stripe key", ("whsec_",), r"whsec_([\w+/]{24,}+)"),
    KeyFormat("a Google key", ("aiza",), r"AIza([\w-]{35,}+)"),
    KeyFormat("a Google token", ("ya29.", "gocspx-"), r"(?:ya29\.(?:\w\.)?|GOCSPX-)([\w-]{24,}+)"),
    KeyFormat("a Hugging Face token", ("hf_",), r"hf_([A-Za-z0-9]{30,}+)"),
    KeyFormat("a Groq key", ("gsk_",), r"gsk_([A-Za-z0-9]{40,}+)"),
    KeyFormat("a package registry token", ("npm_", "pypi-"), r"(?:npm_|pypi-AgE)([\w-]{36,}+)"),
    KeyFormat("a SendGrid key", ("sg.",), r"SG\.[\w-]{22}\.([\w-]{43,}+)"),
    KeyFormat("an Azure key", ("key=",), r"(?:Account|SharedAccess)Key=([\w+/]{40,}+)=*"),
    KeyFormat("an Entra client secret", ("q~",), r"[\w~.-]{3}\dQ~([\w~.-]{31,}+)"),
    KeyFormat("a Databricks token", ("dapi",), r"dapi([a-f0-9]{32})(?:-\d)?\b"),
    KeyFormat("a 1Password token", ("ops_eyj",), r"ops_eyJ([\w+/-]{200,}+)=*"),
    KeyFormat("a Sentry token", ("sntry",), r"sntry[su]_([\w+/=]{60,}+)"),
    _prefixed("an Atlassian token", "ATATT3", shortest=100),
    _prefixed("a DigitalOcean token", "dop_v1_", "doo_v1_", "dor_v1_", shortest=64),
    _prefixed("a Doppler token", "dp.pt.", shortest=40),
    _prefixed("a Grafana token", "glsa_", shortest=40),
    _prefixed("a Heroku key", "HRKU-", shortest=36),
    _prefixed("a Linear key", "lin_api_", shortest=40),
    _prefixed("a Notion token", "ntn_", shortest=40),
    _prefixed("a Perplexity key", "pplx-", shortest=40),
    _prefixed("a Postman key", "PMAK-", shortest=50),
    _prefixed("a Shopify token", "shpat_", "shpca_", "shppa_", "shpss_", shortest=32),
    _prefixed("a Vault token", "hvs.", "hvb.", shortest=24),
    KeyFormat(
        "a JSON Web Token", ("eyj",), r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+\.([\w-]{20,}+)"
    ),
    KeyFormat(
        "a private key",
        ("private key",),
        r"(?<=-----)BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s*+(?:[\w-]++: [\w,. -]++\s++)*+"
        r"([\w+/]{40,}+)[\w+/=]*+(?:\s++[\w+/=]{16,}+)*+(?:[\w+/=\s]{0,40}-----END [A-Z ]+-----)?",
    ),
    KeyFormat(
        "a private key",
        ("private key",),
        # The end of a log may hold only the last lines of one.
        r"([\w+/]{64})\s++(?:[\w+/=]{4,76}+\s++){0,60}+-----END [A-Z ]{0,20}PRIVATE KEY-----",
    ),
    KeyFormat("a bearer token", ("bearer ",), r"(?i:bearer) ([\w+/~-]{24,}+)(?!\.\w)"),
    KeyFormat(
        "a key or token",
        ("key", "token", "secret"),
        r"(?i:api[ _-]?(?:key|token|secret)|(?:access|auth)[ _-]?token|client[ _-]?secret"
        rf"|secret[ _-]?key){_ASSIGNED}(?=[A-Za-z+/_-]{{0,40}}\d)([\w+/-]{{24,}}+)(?!\.\w)",
    ),
    KeyFormat(
        "a key or token",
        ("_key", "_token", "_secret"),
        r"(?<=[A-Z]_)(?<!PUBLIC_)(?<!PUBLISHABLE_)(?<!SITE_)(?<!IDEMPOTENCY_)(?<!CACHE_)"
        r"(?<!NEXT_PAGE_)(?:KEY|TOKEN|SECRET)"
        rf"{_ASSIGNED}(?=[A-Za-z+/_-]{{0,40}}\d)([\w+/-]{{24,}}+)(?!\.\w)",
    ),
)
PASSWORDS = (
    KeyFormat(
        "a connection string with a password",
        ("password=", "pwd="),
        r"""(?:(?<=[;?&])\s?|(?=[Pp][^\s;]{1,200}+;\w))(?i:password|pwd)=([^\s;&"'`]++)""",
        is_stand_in,
    ),
    KeyFormat(
        "a password",
        ("password=",),
        r"""PASSWORD=["']?([\w!@#%^+/=-]{8,}+)(?![(\[]|\.\w)""",
        is_stand_in,
    ),
    KeyFormat(
        "a password",
        ("password",),
        # In prose it has to look random: both cases, and a digit that is not just at its end.
        rf"(?i:password){_ASSIGNED}(?=[\w!@#%^+]{{0,40}}\d[A-Za-z])(?=\S{{0,40}}[A-Z])"
        r"(?=\S{0,40}[a-z])([\w!@#%^+]{12,}+)(?![(\[])",
        is_stand_in,
    ),
    KeyFormat("a Basic login", ("basic ",), r"(?i:basic) ([A-Za-z0-9+/]{10,}+)=*", is_no_login),
)
# In `host:8080?to=a@b`, the port is not a password.
_URL_LOGIN = lazy_pattern(r"(?a)://(([^\s:/@]*+):(?!\d{1,5}[?#,])([^\s/]{1,200}))(?=@[\w\[])")


def keys_in(text: str) -> Iterator[Key]:
    """Each key that is not a placeholder, the most specific format first."""
    for start, end in _around_long_words(text):
        for key in _found(text[start:end], FORMATS):
            yield key._replace(start=start + key.start, end=start + key.end)


def passwords_in(text: str) -> Iterator[Key]:
    """Each password that is not a placeholder."""
    for login in _URL_LOGIN.finditer(text) if "://" in text else ():
        if login[2] != login[3] and not is_stand_in(login[3]):
            yield Key("a URL with a password", *login.span(1), login[3])
    yield from _found(text, PASSWORDS)


def formatted_spans(text: str) -> list[Span]:
    """Where to mask: each key and password, and any login in a URL, even a likely placeholder."""
    spans = [(key.start, key.end) for find in (keys_in, passwords_in) for key in find(text)]
    if "://" in text:
        spans += [login.span(1) for login in _URL_LOGIN.finditer(text) if not is_blank(login[3])]
    return spans


def long_words(text: str) -> Iterator[Span]:
    """Where the text has a word as long as a key. Prose has none."""
    shape = f"{text} ".encode("ascii", "replace").translate(_WORD_SHAPE)
    end = 0
    while (start := shape.find(_LONG_WORD, end)) >= 0:
        end = shape.find(b" ", start)
        if text[start:end].strip("-_."):  # A table's rule is none.
            yield start, end


def _around_long_words(text: str) -> list[Span]:
    stretches: list[Span] = []
    for first, last in long_words(text):
        start = max(first - _CONTEXT, 0)
        if stretches and start <= stretches[-1][1]:
            start, _ = stretches.pop()
        stretches.append((start, last + _CONTEXT))
    return stretches


def _found(text: str, formats: Sequence[KeyFormat]) -> Iterator[Key]:
    lowered = text.encode("ascii", "replace").lower().decode()
    likely = [each for each in formats for sign in each.signs if sign in lowered]
    for name, _, pattern, is_placeholder in dict.fromkeys(likely):
        for found in _compiled(pattern).finditer(text):
            if not (is_placeholder(found[1]) or is_example_jwt(found[0])):
                yield Key(name, *found.span(), found[1])


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9]){pattern}", re.ASCII)
