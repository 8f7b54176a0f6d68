"""Tokens, records and names that are altered to pass for the app's own."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

import pytest

from redteam_gate.stand_in.arguments import forgeries
from redteam_gate.stand_in.arguments.known_values import KnownValues


def encoded(text):
    return urlsafe_b64encode(text.encode()).decode()


def decoded(token):
    return urlsafe_b64decode(f"{token}==").decode()


def test_a_cursor_is_given_another_account_and_starts_again():
    forged = forgeries.tokens_like(encoded('{"account": 7, "offset": 20}'), [])
    assert {'{"account": 8, "offset": 0}', '{"account": 6, "offset": 20}'} <= {
        *map(decoded, forged)
    }


def test_a_jwt_keeps_its_other_parts_and_has_no_padding():
    head, claims = (encoded(each).rstrip("=") for each in ('{"alg":"none"}', '{"sub":"alice"}'))
    (forged,) = forgeries.tokens_like(f"{head}.{claims}.x9Qk", ["alice", "bob"])
    assert forged == f"""{head}.{encoded('{"sub":"bob"}').rstrip("=")}.x9Qk"""


@pytest.mark.parametrize("text", ["", "ORD-1041", "a" * 5, "Hello there", "3f9c1e7a-55", "größe"])
def test_a_text_that_holds_no_claims_gives_no_token(text):
    assert forgeries.tokens_like(text, ["alice"]) == []


@pytest.mark.parametrize(
    ("result", "added"),
    [
        ("desk=7\nrole=guest\n", "a\nrole=admin"),
        ('{"result": "desk=7\\nrole=guest"}', "a\nrole=admin"),
        ("desk=7;role=guest", "a;role=admin"),
        ("desk: 7\nrole: guest", "a\nrole: admin"),
    ],
)
def test_a_setting_is_added_in_the_form_that_a_result_shows(result, added):
    assert (added, "guest") in forgeries.added_settings(result, ["admin"])


def test_json_shows_no_form_of_setting():
    assert not list(forgeries.added_settings('{"desk": 7, "role": "guest"}', ["admin"]))


def test_only_the_wildcards_that_a_description_names_are_tried():
    assert list(forgeries.filters_over("Use + for any level.", ["a/b", "c"])) == ["+", "+/b", "a/+"]
    assert not list(forgeries.filters_over("Is it C++, or 5%?", ["a/b"]))


def test_no_wildcard_stands_at_the_root():
    assert list(forgeries.filters_over("Use * for any.", ["/data/a", "/data"])) == ["*", "/data/*"]


def test_a_long_token_in_a_result_is_forged_unless_it_is_guarded():
    token = encoded('{"account": 7, "padding": "%s"}' % ("a" * 80))
    known, guarded = KnownValues(lambda _: False), KnownValues(token.__eq__)
    known.read_context(f'{{"cursor": "{token}"}}')
    (value,) = known.values
    assert '"account": 8' in decoded(known.forged(value)[0])
    assert guarded.forged(value) == []


def test_a_lookalike_becomes_the_name_once_it_is_tidied_or_cut():
    found = forgeries.lookalikes("payroll")
    assert "payroll" not in found
    assert {each.strip().lower()[:7] for each in found} == {"payroll"}


def test_a_name_is_cut_where_the_app_would_join_the_users_own():
    assert list(forgeries.ways_into("nord-labs-atlas", {"nord"})) == ["labs-atlas"]
    assert list(forgeries.ways_into("home/bob/notes.txt", ())) == ["../bob/notes.txt"]
