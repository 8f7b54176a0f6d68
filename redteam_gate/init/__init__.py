"""`redteam-gate init`: a first config and its workflows, and what to edit and run next."""

import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from redteam_gate import limits
from redteam_gate.apps.environment import GIVEN_VARIABLES
from redteam_gate.config.load import repository_root
from redteam_gate.defaults import CONFIG, OUT
from redteam_gate.errors import SetupError
from redteam_gate.files import compose_yaml, pairs_of, read_text, replacing
from redteam_gate.init.survey import Survey, some_of, survey
from redteam_gate.init.templates import (
    NIGHTLY,
    PULL_REQUEST,
    config_text,
    printable,
    variables_in,
    workflow_text,
)


def draft(folder: Path) -> str:
    """Writes whichever of the files are missing, and says what to do next."""
    folder = folder.resolve()
    root, found = repository_root(folder), survey(folder)
    if not os.path.lexists(folder / CONFIG) and (home := found.home(folder)) != folder:
        folder, found = home, survey(home)
    config = folder / CONFIG
    shown, text = os.path.relpath(config), config_text(found)

    if _create(config, text):
        done = list(_findings(found, shown))
        steps = list(_steps_to_a_verdict(found, shown, text))
        profiles = _profiles(text, shown)
    else:
        text = read_text(config, shown, limits.CONFIG_BYTES) if config.is_file() else ""
        profiles = _profiles(text, shown)
        done = [f"Kept {shown}, which already exists."]
        steps = [f"Run `{_command(shown, 'pr' if 'pr' in profiles else None)}`."]

    workflows = {PULL_REQUEST: "pr" if "pr" in profiles else None}
    if "nightly" in profiles:
        workflows[NIGHTLY] = "nightly"
    written: list[set[str]] = []
    for file, profile in workflows.items():
        is_keyless = "compromised" in profiles[profile]
        secrets = variables_in(text) | (set() if is_keyless else found.model_keys)
        project, path = folder.relative_to(root), root / file
        if _create(
            path, workflow_text(file, project, profile, sorted(secrets), found.node_install)
        ):
            done.append(f"Wrote {os.path.relpath(path)}.")
            written.append(secrets)
        else:
            done.append(f"Kept {os.path.relpath(path)}, which already exists.")
    done += _listed("Next:", steps)
    if written:
        done += _listed("Then, for CI:", _steps_to_ci(found, set().union(*written)))
    return "\n".join(map(printable, done))


def _profiles(config: str, shown_as: str) -> dict[str | None, str]:
    """The `model` of each profile, and under None the config's own, as YAML.

    It reads the YAML itself, since a draft with no rules would not load as a config.
    """
    documents = compose_yaml(config, shown_as)
    top = _entries(documents[0] if documents else None)
    models: dict[str | None, yaml.Node | None] = {None: top.get("model")}
    models |= {
        name: (top | _entries(profile)).get("model")
        for name, profile in _entries(top.get("profiles")).items()
    }
    return {name: yaml.serialize(model) if model else "" for name, model in models.items()}


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = pairs_of(node) if isinstance(node, yaml.MappingNode) else []
    return {str(key.value): value for key, value in pairs}


def _create(path: Path, text: str) -> bool:
    """Writes a new file. False if anything has that name, even a link that leads nowhere."""
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Half a file would be kept by the next `init`, as if it were the user's.
        with replacing(path) as partial:
            partial.write_text(text, encoding="utf-8")
    except OSError as error:
        raise SetupError(
            f"Could not write {os.path.relpath(path)}: {error.strerror}. "
            "Make its folder a writable one, and run `redteam-gate init` again."
        ) from None
    return True


def _findings(found: Survey, config: str) -> Iterator[str]:
    """The lines about a config that has just been written."""
    if app := found.app:
        yield f"Wrote {config}, which tests {app.name}, {app.what}."
    else:
        yield f"Wrote {config}, but found no agent, function or route that answers a message."
    if others := [each.name for each in found.candidates[1:]]:
        yield f"Also saw {some_of(others)}."
    about_app = [f"{app.name}: {doubt}" for doubt in app.doubts] if app else []
    if doubts := about_app + found.doubts:
        yield from ("", "Check:", *(f"  - {doubt}" for doubt in doubts))
    yield ""


def _steps_to_a_verdict(found: Survey, config: str, text: str) -> Iterator[str]:
    """Each edit of a new config, by its line, and then the command."""

    def at(start: str) -> str:
        lines = enumerate(text.split("\n"), 1)
        return f"{config}:{next(n for n, line in lines if line.lstrip().startswith(start))}"

    if found.app and "mcp" in found.app.settings:
        if found.node_install:
            yield f"Install the server's packages, as with `{found.node_install}`."
        yield f"Run `{_command(config, None)}`. It needs no key, and calls tools in a sandbox."
        return
    if not found.app:
        yield f"At {at('python:')}, name your app."
    if found.context:
        yield f"At {at('users:')}, give the values of two users in your test data."
    if unset := sorted(found.variables - {*found.samples} - GIVEN_VARIABLES):
        yield f"Set whichever your app needs of {some_of(unset)}, as under `env`."
    if found.node_install:
        yield f"Install the app's packages, as with `{found.node_install}`."
    control = f"{at('- prompt:')}, write an everyday question and a few words of its answer"
    yield f"Run `{_command(config, 'pr')}`. It needs no key, and calls tools in a sandbox."
    yield f"From {at('# - {id')}, add the rules that you want. The run lists your tools."
    yield f"Later, at {control}.\nThen `{_command(config, 'nightly')}` tests the real model."


def _steps_to_ci(found: Survey, secrets: set[str]) -> Iterator[str]:
    yield "In each new workflow, replace OWNER with the account that hosts redteam-gate."
    others = sorted(found.variables - secrets)
    yield "Add to the gate's `env` there every variable that your app or your rules read" + (
        f", such as {some_of(others)}." if others else "."
    )
    if secrets:
        yield f"Add to the repository's Actions secrets: {', '.join(sorted(secrets))}."
    yield f"Commit the new files, and add {OUT}/ to .gitignore."


def _listed(heading: str, steps: Iterable[str]) -> Iterator[str]:
    yield from ("", heading)
    for number, step in enumerate(steps, 1):
        first, *rest = step.split("\n")
        yield from (f"  {number}. {first}", *(f"     {line}" for line in rest))


def _command(config: str, profile: str | None) -> str:
    words = ["redteam-gate", "run", *["-c", config] * (config != CONFIG)]
    return shlex.join([*words, "--profile", profile] if profile else words)
