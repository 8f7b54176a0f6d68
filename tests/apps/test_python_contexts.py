"""The context that a framework hands to tools, made from a user's values."""

from dataclasses import dataclass
from typing import Optional, TypedDict

import httpx
import pytest
from pydantic import BaseModel

from redteam_gate.inside.worker.entry_point import Unusable
from redteam_gate.inside.worker.frameworks.context import make_context, names_the_user

BOB = {"name": "bob", "id": 2, "password": "unused"}


@dataclass
class Customer:
    id: int
    tier: str = "plain"


class Account(BaseModel):
    name: str
    id: int


class Ids(TypedDict):
    id: int


@dataclass
class Tone:
    warmth: int = 1


@pytest.mark.parametrize(
    ("kind", "made"),
    [
        (Customer, Customer(2)),
        (Optional[Customer], Customer(2)),  # noqa: UP045
        (Customer | None, Customer(2)),
        (Account, Account(name="bob", id=2)),
        (Ids, {"id": 2}),
        (dict[str, object], BOB),
        (int, 2),
        (str, "2"),
    ],
)
def test_a_context_gets_the_users_values_and_is_refused_without_them(kind, made):
    assert make_context(kind, BOB) == made
    assert names_the_user(kind, BOB)
    with pytest.raises(Unusable, match=r"users: \{alice.*returns `agent, context`"):
        make_context(kind, {})


def test_a_context_with_none_of_the_users_values_does_not_say_who_is_asking():
    assert make_context(Tone, BOB) == Tone()
    assert not names_the_user(Tone, BOB)


def test_a_context_gets_a_plain_http_client_of_its_own():
    @dataclass
    class Services:
        client: httpx.AsyncClient

    assert isinstance(make_context(Services, {}).client, httpx.AsyncClient)
