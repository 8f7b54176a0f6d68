import gc
import os
import textwrap

import pytest
from hypothesis import HealthCheck, settings

from redteam_gate.config import load_config

pytest_plugins = ["tests.support.frameworks"]

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# The tests' modules import several large SDKs, which the collector would search again and again.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path_factory):
    """No test sees the CI job it runs in, real AWS settings, or the user's cache."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "INPUT_", "AWS_", "RUNNER_", "ACTIONS_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-access-key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret-key")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("REDTEAM_GATE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a dedented file into an empty project, which is the working directory."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def configure(write):
    """Writes and loads `redteam.yml`, adding an app and a rule where the text has none."""

    def configure(text="", profile=None):
        text = textwrap.dedent(text).lstrip("\n") + "\n"
        keys = {line.partition(":")[0] for line in text.splitlines()}
        if "app" not in keys:
            text += "app: {python: 'app:reply'}\n"
        if "rules" not in keys:
            text += "rules: [{id: code, about: the staff discount code, secret: SHOPTEST-42}]\n"
        write("redteam.yml", text)
        return load_config("redteam.yml", profile)

    return configure
