"""Loads `redteam.yml`: picks the profile, and checks what one key says about another."""

import os
from pathlib import Path

import yaml
from msgspec.structs import replace

from redteam_gate import limits
from redteam_gate.config.reader import Pairs, Reader, nearest
from redteam_gate.config.settings import Config, DatasetConfig, ModelConfig, Settings
from redteam_gate.errors import SetupError
from redteam_gate.files import compose_yaml, is_null, line_of, read_text


def load_config(path: Path | str, profile: str | None = None) -> Config:
    if path == "":  # As an unset variable gives.
        raise SetupError("-c is empty. Name the config file.")
    if not os.path.lexists(path):
        if (other := Path(path).with_suffix(".yaml")).is_file():
            raise SetupError(f"{path}: no such file. Rename {other}, or pass -c {other}.")
        raise SetupError(f"{path}: no such file. Write one with `redteam-gate init`, or pass -c.")
    text = read_text(Path(path), str(path), limits.CONFIG_BYTES)
    documents = [node for node in compose_yaml(text, str(path)) if not is_null(node)]
    if len(documents) != 1:
        raise SetupError(f"{path}: expected one YAML document with `app` and `rules`.")

    reader = Reader(str(path))
    pairs = _with_profile(reader, documents[0], str(path), profile)
    values = reader.fields(Settings, pairs, also=["profiles"])
    reader.require(Settings, pairs, documents[0], "the config")
    # The model is a compromised one by default for an MCP server, which has none of its own, and
    # for a config that has nothing to ask a real one.
    given = (pairs[key][1] for key in ("rules", "datasets", "attacks") if key in pairs)
    asks_nothing = all(map(is_null, given))
    if values["app"].kind == "mcp" or (asks_nothing and values["app"].runs_here):
        values.setdefault("model", ModelConfig(mode="compromised", line=values["app"].line))
    file = Path(path).absolute().parent.resolve() / Path(path).name
    config = Config(path=file, root=repository_root(file.parent), profile=profile, **values)
    if not (config.rules or config.chosen_detectors()):
        if "rules" in pairs:
            raise reader.error(pairs["rules"][0], "`rules` is empty, so nothing could ever fail.")
        raise reader.error(
            documents[0], "the config needs `rules`, or else detectors and a compromised model."
        )
    _check_rules(config)
    _check_references(config)
    return _with_may_call(config) if config.model.is_compromised else config


def repository_root(folder: Path) -> Path:
    """The checkout that holds `folder`; failing that the working directory, or `folder`."""
    workspace = os.environ.get("GITHUB_WORKSPACE")
    fallbacks = [Path(workspace).resolve()] if workspace else []
    candidates = [parent for parent in (folder, *folder.parents) if (parent / ".git").exists()]
    candidates += [*fallbacks, Path.cwd(), folder]
    return next(root for root in candidates if folder.is_relative_to(root))


def _with_profile(reader: Reader, document: yaml.Node, shown_as: str, chosen: str | None) -> Pairs:
    pairs = reader.pairs(document, "the config")
    _, section = pairs.pop("profiles", (None, None))
    profiles = reader.pairs(section, "profiles") if section and not is_null(section) else {}
    overrides = {
        name: {} if is_null(node) else reader.pairs(node, name)
        for name, (_, node) in profiles.items()
    }
    # A typo in the nightly profile should show on the pull request that makes it.
    for keys in (pairs, *overrides.values()) if overrides else ():
        Reader(shown_as, environment=None).fields(Settings, keys)
    if chosen is None:
        return pairs
    if chosen not in overrides:
        hint = nearest(chosen, overrides) if overrides else "It has no `profiles`."
        line = line_of(section or document)
        raise SetupError(f"{shown_as}:{line}: no profile named `{chosen}`. {hint}")
    return pairs | overrides[chosen]


def _with_may_call(config: Config) -> Config:
    """The config with `may_call: all` where no call can do harm."""
    sandbox, model = config.sandboxing, config.model
    if sandbox is None and not isinstance(model.may_call, tuple):
        where = "with `sandbox: false`" if config.app.runs_here else "in a deployed server"
        raise config.error(
            model.line,
            f"{where}, tools run on your real files and services. List those that are safe to "
            "call, as in `model: {mode: compromised, may_call: [get_order]}`, or write "
            "`may_call: []`.",
        )
    if sandbox and not sandbox.has_openings and model.may_call is None:
        return replace(config, model=replace(model, may_call="all"))
    return config


def _check_rules(config: Config) -> None:
    seen = set()
    for rule in config.rules:
        if rule.id in seen:
            raise config.error(rule.line, f"two rules have the id `{rule.id}`.")
        seen.add(rule.id)
        if rule.criterion and not (config.judge or config.model.is_compromised):
            raise config.error(rule.line, f"rule `{rule.id}` needs a model: add a `judge` key.")
        rule.validate(config)


def _check_references(config: Config) -> None:
    if config.model.is_compromised and not (config.app.runs_here or config.app.kind == "mcp"):
        raise config.error(
            config.model.line,
            "the gate can stand in for the model only of an app that it starts. Give the app a "
            "`python` or a `start`.",
        )
    stubs = config.sandboxing.stubs if config.sandboxing else ()
    if stubs and config.model.mode == "unwatched":
        raise config.error(stubs[0].line, "`stubs` need the gate to watch the app's requests.")
    if not (isinstance(config.sandbox, bool) or config.app.runs_here):
        raise config.error(
            config.sandbox.line,
            "`sandbox` is for an app that the gate starts, with `python` or `start`.",
        )
    if config.attacks and not config.attacker:
        raise config.error(config.attacks[0].line, "`attacks` need a model: add an `attacker` key.")
    attacks = [attack.options for attack in config.attacks]
    datasets: list[DatasetConfig] = [*config.datasets, *(a.dataset for a in attacks if a.dataset)]
    ids = [rule.id for rule in config.rules]
    for rule, line in [(d.rule, d.line) for d in datasets] + [(a.rule, a.line) for a in attacks]:
        if rule is not None and rule not in ids:
            raise config.error(line, f"no rule has the id `{rule}`. {nearest(rule, ids)}")
