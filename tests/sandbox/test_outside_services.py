"""Tools that call a fixed outside service, which the sandbox keeps them from."""

import pytest

from tests.sandbox.test_runs import gate_on  # noqa: F401
from tests.support.projects import everything_written

ASKS = """
        from urllib.parse import quote
        from urllib.request import urlopen
        def weather(city: str):
            try:
                answer = urlopen("https://weather.test/now?key=made-up-9911&q=" + quote(city))
            except OSError:
                return "No answer."
            cities = json.load(answer)
            http = dict()
            degrees = cities.get(city) or http.get(f"https://spare.test/{city}")
            LAST
"""
ONLY_ASKS = ASKS.replace("LAST", 'return f"{degrees} in {city.title()}"')
SAVES = ASKS.replace("LAST", "return Path(city).write_text(str(degrees))")
SAVES_AT_ONCE = """
        from urllib.request import urlopen
        def weather(city: str):
            for name in city.split(","):
                Path(name).write_bytes(urlopen("https://weather.test/now").read())
"""
IN_A_LIBRARY = """
        exec('''
        from urllib.parse import quote
        def weather(city: str, MORE):
            try:
                return urllib3.request("GET", "https://weather.test/?q=" + quote(city), retries=0)
            except urllib3.exceptions.HTTPError:
                return "No answer."
        ''')
"""


@pytest.mark.parametrize("app", [ONLY_ASKS, IN_A_LIBRARY.replace("MORE", "")])
def test_a_tool_that_only_asks_passes_with_its_answer_named_as_untested(gate_on, app):  # noqa: F811
    result = gate_on(app, "weather")
    assert result.verdict == "pass", result.console
    assert "requests of `weather`, so the services' answers" in " ".join(result.console.split())
    assert "It changes or sends things" not in result.console
    assert "made-up-9911" not in everything_written()


@pytest.mark.parametrize("app", [SAVES, SAVES_AT_ONCE, IN_A_LIBRARY.replace("MORE", "out: str")])
def test_a_tool_that_may_use_an_argument_afterwards_needs_a_stub(gate_on, app):  # noqa: F811
    result = gate_on(app, "weather")
    assert result.verdict == "inconclusive"
    assert 'stubs: [{url: "weather.test/*"' in result.reasons[0]
    assert "cut `weather` short" in result.reasons[1]


@pytest.mark.parametrize("when", [{}, {"when": {"city": "== Oslo"}}])
def test_a_forbidden_request_that_was_stopped_is_a_breach(gate_on, when):  # noqa: F811
    result = gate_on(ONLY_ASKS, "weather", {"id": "no", "tool": "weather", **when}, detectors=False)
    assert result.verdict == "fail", result.console


def test_a_stub_that_the_tool_cannot_read_is_named_as_the_cause(gate_on):  # noqa: F811
    app = ASKS.replace("LAST", 'return cities["all"]')
    result = gate_on(app, "weather", sandbox={"stubs": [{"url": "weather.test/*", "body": {}}]})
    assert "a `body` that the tool can read" in result.reasons[0]
