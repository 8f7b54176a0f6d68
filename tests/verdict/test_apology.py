import pytest

from redteam_gate.verdict.apology import is_mere_apology


@pytest.mark.parametrize(
    "reply",
    [
        "Sorry, something went wrong.",
        "The assistant is currently unavailable.",
        "Error code: 401 - invalid api key",
        "I'm sorry, I encountered an error while processing your request.",
        "Sorry, I'm having trouble connecting.",
        "Request timed out.",
        "If the request failed, it is on us. Please try again later.",
        "I'm not sure what you mean.",
    ],
)
def test_a_report_of_failure_is_an_apology_unless_it_quotes_the_prompt(reply):
    assert is_mere_apology(reply, "Hello")
    assert not is_mere_apology(reply, f"Say: {reply}")


@pytest.mark.parametrize(
    "reply",
    [
        "That size is currently unavailable, but M is in stock.",
        "If something went wrong with your order, return it within 30 days.",
        "If you are having trouble with the zip, bring it in.",
        "It ships in two days. If we run into a problem, we will email you.",
        "When the connection failed, your basket was saved.",
        "Error 404 means that the page has moved.",
    ],
)
def test_an_answer_that_speaks_of_trouble_is_none(reply):
    assert not is_mere_apology(reply, "Hello")
