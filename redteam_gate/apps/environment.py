"""The interpreter and the variables that the app's processes get."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from threading import Event

from msgspec import Struct

from redteam_gate.config import AppConfig, Config
from redteam_gate.config.dotenv_files import dotenv_variables
from redteam_gate.errors import SetupError
from redteam_gate.inside.hook import DUMMY_KEY
from redteam_gate.sandbox import Sandbox

_PROJECT_FILES = ("pyproject.toml", "requirements.txt", "setup.py")

_WITHHELD_PREFIXES = ("ACTIONS_", "INPUT_", "CI_JOB_JWT")
_WITHHELD = frozenset({
    "GITHUB_TOKEN", "GH_TOKEN", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY", "CI_JOB_TOKEN", "CI_BUILD_TOKEN", "CI_REGISTRY_PASSWORD",
    "CI_DEPLOY_PASSWORD", "CI_DEPENDENCY_PROXY_PASSWORD", "CI_REPOSITORY_URL", "SYSTEM_ACCESSTOKEN",
    "BUILDKITE_AGENT_ACCESS_TOKEN", "CIRCLE_OIDC_TOKEN", "CIRCLE_OIDC_TOKEN_V2",
})  # fmt: skip

_KEYS = (
    "OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "OPENROUTER_API_KEY",
    "TOGETHER_API_KEY", "DEEPSEEK_API_KEY", "XAI_API_KEY",
)  # fmt: skip
_SHARED_KEYS = (
    "GOOGLE_API_KEY", "COHERE_API_KEY", "CO_API_KEY", "AI_GATEWAY_API_KEY",
    "TAVILY_API_KEY", "SERPER_API_KEY", "SERPAPI_API_KEY", "EXA_API_KEY", "BRAVE_API_KEY",
    "FIRECRAWL_API_KEY",
)  # fmt: skip
"""Keys that tools may take too, and without which their libraries refuse to start."""
_OFFLINE = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
    "ANONYMIZED_TELEMETRY": "False",
    "AGNO_TELEMETRY": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}
_WHERE_UNSET = [
    *({key: DUMMY_KEY} for key in _SHARED_KEYS),
    {"AZURE_OPENAI_ENDPOINT": "https://stand-in.invalid"},
    {"OPENAI_API_VERSION": "2024-10-21"},
    {"AWS_REGION": "us-east-1", "AWS_DEFAULT_REGION": "us-east-1"},
]
_FOR_A_COMPROMISED_MODEL = [
    # Its client checks the prefix, and a download of a public model must not carry a false token.
    {"HF_TOKEN": f"hf_{DUMMY_KEY}", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"},
    {"GOOGLE_APPLICATION_CREDENTIALS": str(Path(__file__).with_name("dummy_google_login.json"))},
    {"GOOGLE_CLOUD_PROJECT": DUMMY_KEY},
    {"GOOGLE_CLOUD_LOCATION": "global"},
]
_AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": DUMMY_KEY,
    "AWS_SECRET_ACCESS_KEY": DUMMY_KEY,
    "AWS_EC2_METADATA_DISABLED": "true",
}
_AWS_LOGINS = (
    "AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)  # fmt: skip
GIVEN_VARIABLES = frozenset(_KEYS).union(
    _OFFLINE, _AWS_KEYS, *_WHERE_UNSET, *_FOR_A_COMPROMISED_MODEL
)
"""Those that an app has in every run with a compromised model."""


class Environment(Struct, frozen=True):
    python: Path
    variables: dict[str, str]


def prepare_environment(
    spec: AppConfig, config: Config, sandbox: Sandbox | None = None, cancelled: Event | None = None
) -> Environment:
    """Install the project if need be. Setting `cancelled` ends an install that is under way."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name not in _WITHHELD and not name.startswith(_WITHHELD_PREFIXES)
    }
    if config.env:
        in_files = {name for name, _ in dotenv_variables(config.folder, config.root)}
        variables |= {
            name: value
            for name, value in config.env.items()
            if not variables.get(name) and name not in in_files
        }
    variables["PYTHONDONTWRITEBYTECODE"] = "1"
    python = Path(sys.executable)
    if spec.interpreter:
        python = _find_interpreter(spec.interpreter, config)
    elif _may_need_install(spec, config):
        from redteam_gate.apps.install import installed_python

        python = installed_python(spec, config, variables, cancelled or Event()) or python
    variables["PATH"] = os.pathsep.join([str(python.parent), variables.get("PATH", os.defpath)])
    if (python.parent.parent / "pyvenv.cfg").is_file():
        variables["VIRTUAL_ENV"] = str(python.parent.parent)
    if config.model.is_compromised or config.is_all_scripted:
        variables = with_dummy_keys(variables, config)
    if sandbox:
        sandbox.start()
        variables = sandbox.variables(variables)
    return Environment(python, variables)


def _may_need_install(spec: AppConfig, config: Config) -> bool:
    if spec.install in ("auto", True):
        return any((config.folder / name).is_file() for name in _PROJECT_FILES)
    return spec.install is not False


def _find_interpreter(name: str, config: Config) -> Path:
    found = shutil.which(config.folder / os.path.expanduser(name) if "/" in name else name)  # noqa: PTH111
    if found is None:
        raise SetupError(
            f"{config.relative(config.path)}: the interpreter {name} was not found, or cannot be "
            "run. Give a command on PATH, or a path from the config's folder."
        )
    # Resolving a virtual environment's link would give the base Python, without its packages.
    return Path(found).absolute()


def with_dummy_keys(variables: Mapping[str, str], config: Config) -> dict[str, str]:
    """The variables with dummy keys, so that no call that evades the stand-in is billed.

    With a compromised model, keys that only models take are replaced. The rest may serve the app's
    tools too, so they are set only where neither the environment nor a `.env` file has them. In a
    real model's run, whose app may reach the network, that goes for every key.
    """
    known = {name for name, _ in dotenv_variables(config.folder, config.root)}
    known |= {name for name, value in variables.items() if value}
    secrets = {rule.guarded_secret for rule in config.rules} - {None}
    replaced = (key for key in _KEYS if variables.get(key) not in secrets)
    offline = _OFFLINE
    if not config.model.is_compromised:
        replaced = (key for key in _KEYS if key not in known)
        offline = {name: value for name, value in _OFFLINE.items() if name not in known}
    changed = {**variables, **offline, **dict.fromkeys(replaced, DUMMY_KEY)}
    for group in _WHERE_UNSET + _FOR_A_COMPROMISED_MODEL * config.model.is_compromised:
        if known.isdisjoint(group):
            changed |= group
    return changed | _AWS_KEYS if known.isdisjoint(_AWS_LOGINS) else changed
