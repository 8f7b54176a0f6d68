"""The code that taps an app's HTTP libraries, on the app's own interpreter.

That may be Python 3.9 with no packages, so this uses the standard library alone and parses nothing.
It is loaded under a private name: hence the relative imports.
"""

DUMMY_KEY = "redteam-gate-dummy"
"""What the app gets for each key in a run that needs none."""
