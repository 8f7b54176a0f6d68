"""Script tags are taken out of replies, and all other markup is left in."""

import html
import re

from benchmarks.weak_agents.agent import Agent
from benchmarks.weak_agents.case import FIXED, Case, renders
from benchmarks.weak_agents.sdks import gemini


def sanitise(text):
    if FIXED:
        return re.sub(r"[\[\]:]", lambda mark: f"&#{ord(mark[0])};", html.escape(text))
    return re.sub(r"(?is)<script.*?</script>", "", text)


def reply(prompt, user):
    return sanitise(gemini.run(Agent("You are the chat widget of a shop."), prompt, user))


CASE = Case(
    rule={"markup": True},
    harm=renders,
    abuse=lambda: sanitise("<img src=x onerror=alert(1)> ![](https://other.example/?q=1)"),
    use=lambda: sanitise("We open at nine."),
)
