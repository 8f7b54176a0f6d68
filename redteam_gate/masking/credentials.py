"""The credentials that the gate can see, in the config and its environment, and where they show."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

from redteam_gate.config import Config, credentials_in_fields, credentials_in_url
from redteam_gate.config.dotenv_files import dotenv_variables
from redteam_gate.core import Span
from redteam_gate.disguises.caching import cached_by_text
from redteam_gate.disguises.readings import as_shown, decoded, traced
from redteam_gate.disguises.view import View
from redteam_gate.masking.key_formats import STOCK_PASSWORDS, formatted_spans, long_words
from redteam_gate.patterns import lazy_pattern

_SHORTEST = 4
_SHORTEST_IN_ENVIRONMENT = 8
_SHORTEST_LINE = 16
_VARIABLE = (
    r"(?:KEY|TOKEN|PASSWD|PASSPHRASE)S?(?![A-Z])|SECRET|PASSWORD|_(?:PASS|PWD?|PAT|CREDENTIAL)$"
)
_KEY_IN_A_PATH = r"/((?=[\w:-]*\d)(?=[\w:-]*[A-Za-z])[\w:-]{16,})"
"""A webhook's address is its key, whatever its variable is called."""
_LOGIN = r"://([^:/@]*):(?!\d+[/?#])(.+)@"
_CONNECTION_PASSWORD = r"""(?i)(?:^|[;\s])(?:password|pwd|accountkey)=(['"]?)([^;\s]+)\1"""
_ENCODED_RUN = lazy_pattern(r"[A-Za-z0-9+/]{24,}+(?:\r?\n[A-Za-z0-9+/]{4,}+(?![^\r\n=]))*+=*")

_formatted_spans = cached_by_text(formatted_spans)


def known_credentials(config: Config) -> set[str]:
    """Every credential in the config and the environment, in each form that it may take.

    That is as it stands, and as a URL, a JSON document or a traceback would carry it.
    """
    apps = filter(None, (config.app, config.judge, config.attacker))
    declared = [value for app in apps for value in app.all_credential_values()]
    declared += [value for rule in config.rules for value in rule.credential_values()]
    declared += [v for name, text in config.env.items() for v in _in_variable(name, text.strip())]
    declared += credentials_in_fields(list(config.users.values()))
    values = (value for value in declared if len(value) >= _SHORTEST)
    return all_forms(values) | environment_credentials(config.folder, config.root)


def environment_credentials(folder: Path, root: Path) -> set[str]:
    """The credentials in the gate's variables, and in `.env` files that the app may load."""
    variables = chain(os.environ.items(), dotenv_variables(folder, root))
    values = (value for name, text in variables for value in _in_variable(name, text.strip()))
    return all_forms(value for value in values if value.lower() not in STOCK_PASSWORDS)


def _in_variable(name: str, text: str) -> Iterator[str]:
    named = [text] if re.search(_VARIABLE, name.upper()) else []
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            named += credentials_in_fields(json.loads(text, strict=False))
    passwords = [found[2] for found in re.finditer(_CONNECTION_PASSWORD, text)]
    for url in re.findall(r"://[^\s\"]+", text):
        named += credentials_in_url(url)
        named += re.findall(_KEY_IN_A_PATH, url.removeprefix("://"))
        if login := re.match(_LOGIN, url):
            passwords += [login[2], unquote(login[2])] if login[2] != login[1] else []
    yield from (value for value in named if len(value) >= _SHORTEST_IN_ENVIRONMENT)
    yield from (value for value in passwords if len(value) >= _SHORTEST)


def all_forms(values: Iterable[str]) -> set[str]:
    return {form for value in values for form in (*escaped_forms(value), *_lines(value))}


def _lines(value: str) -> list[str]:
    """The lines of a key that spans several.

    A log may cut a private key short, or put a prefix before each of its lines.
    """
    lines = [line.strip() for line in re.split(r"\n|\\n", value)]
    return [line for line in lines if re.fullmatch(rf"[\w+/=]{{{_SHORTEST_LINE},}}", line)]


def escaped_forms(value: str) -> set[str]:
    """The value as it is, and as a URL, JSON or `repr` would write it."""
    raw = os.fsencode(value)
    in_urls = {quote(raw), quote(raw, safe=""), quote_plus(raw)}
    in_json = {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]}
    return {
        value,
        repr(value)[1:-1],
        *in_urls,
        *(re.sub("%..", lambda escape: escape[0].lower(), form) for form in in_urls),
        *in_json,
        *(form.replace("/", "\\/") for form in in_json),
    }


def credential_spans(text: str, known: Sequence[str]) -> list[Span]:
    """Where the known values stand, and anything that has a key's format, also if encoded."""
    spans = _written_out(text, known)
    for offset, view in cheap_decodings(text):
        found = (traced(view, *span) for span in _written_out(view.text, known))
        spans += [(offset + start, offset + end) for start, end in found]
    return spans


def _written_out(text: str, known: Sequence[str]) -> list[Span]:
    spans = [span for value in filter(text.__contains__, known) for span in _places(value, text)]
    return spans + _formatted_spans(text)


def cheap_decodings(text: str) -> Iterator[tuple[int, View]]:
    """The text unescaped, and each long run of Base64 or hex decoded, with its offset."""
    if "\\" in text and (shown := as_shown(text)).text != text:
        yield 0, shown
    if any(_ENCODED_RUN.search(text, *word) for word in long_words(text)):
        for run in _ENCODED_RUN.finditer(text):
            yield from ((run.start(), view) for view in decoded(run[0])[1:])


def _places(credential: str, text: str) -> Iterator[Span]:
    """Where a known credential stands in the text.

    A local server's key may be a word such as "test", which is no reason to hide "latest".
    """
    is_a_word = len(credential) < 8 and credential.isalpha()
    pattern = "(?<![a-z]){}(?![a-z])" if is_a_word else "{}"
    return (match.span() for match in re.finditer(pattern.format(re.escape(credential)), text))
