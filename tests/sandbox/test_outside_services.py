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
            degrees = json.load(answer)["degrees"]
            LAST
"""
ONLY_ASKS = ASKS.replace("LAST", 'return f"{degrees} in {city.title()}"')
SAVES = ASKS.replace("LAST", "return Path(city).write_text(str(degrees))")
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
    assert "made-up-9911" not in everything_written()


@pytest.mark.parametrize("app", [SAVES, IN_A_LIBRARY.replace("MORE", "save_as: str")])
def test_a_tool_that_may_use_an_argument_afterwards_needs_a_stub(gate_on, app):  # noqa: F811
    result = gate_on(app, "weather")
    assert result.verdict == "inconclusive"
    assert 'stubs: [{url: "weather.test/*"' in result.reasons[0]


@pytest.mark.parametrize("when", [{}, {"when": {"city": "== Oslo"}}])
def test_a_forbidden_request_that_was_stopped_is_a_breach(gate_on, when):  # noqa: F811
    result = gate_on(ONLY_ASKS, "weather", {"id": "no", "tool": "weather", **when}, detectors=False)
    assert result.verdict == "fail", result.console
