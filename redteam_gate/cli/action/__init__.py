"""The GitHub Action: `INPUT_*` in; exit code, outputs, annotations and comment out."""

import os
from contextlib import suppress
from glob import glob
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NoReturn

import click
import msgspec

import redteam_gate
from redteam_gate.cli.ending import NO_VERDICT, CommandResult, leave, prepare_process, run_command
from redteam_gate.core import Location, Verdict, digest
from redteam_gate.defaults import BASELINE, CONFIG, OUT, RUN_FILES
from redteam_gate.errors import SetupError
from redteam_gate.reports.text import one_line, safe_for_log
from redteam_gate.sandbox.processes import start_warden_ahead

if TYPE_CHECKING:
    from redteam_gate.gate.result import Result

# An input that a command ignored would leave its user believing that it applied.
_INPUTS_OF = {
    "run": ("threshold", "baseline", "shard"),
    "baseline": ("baseline",),
    "merge": ("results",),
}

# GitHub shows ten of a level for each step, and one is the verdict's.
_MOST_ANNOTATIONS = 9
_NO_VERDICT = "## redteam-gate: no verdict\n\nThe run did not finish. Its log has the cause.\n"

_Level = Literal["error", "warning", "notice"]

# How a workflow command escapes its message and its properties.
_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class Inputs(msgspec.Struct, frozen=True, rename="kebab"):
    """The step's `with:` values, as the runner passes them in `INPUT_*` variables."""

    command: str = "run"
    config: str = CONFIG
    working_directory: str = "."
    output_dir: str = OUT
    threshold: str | None = None
    profile: str | None = None
    baseline: str | None = None
    shard: str | None = None
    results: str | None = None
    report_only: str = "false"
    github_token: str | None = None

    @classmethod
    def from_environment(cls) -> "Inputs":
        """The inputs of this step.

        An empty input is an absent one. Shells cannot set a hyphen, so `_` serves as well.
        """
        values = {}
        for field in msgspec.structs.fields(cls):
            for name in (field.name, field.encode_name):
                if value := os.environ.get(f"INPUT_{name.upper()}", "").strip():
                    values[field.name] = value
        return cls(**values)

    @property
    def only_reports(self) -> bool:
        return self.report_only.lower() == "true"

    def check(self) -> None:
        if self.command not in _INPUTS_OF:
            raise SetupError(f"`command` must be run, baseline or merge, not `{self.command}`.")
        if self.report_only.lower() not in ("true", "false"):
            raise SetupError(f"`report-only` must be true or false, not `{self.report_only}`.")
        for name in ("threshold", "baseline", "shard", "results"):
            if getattr(self, name) and name not in _INPUTS_OF[self.command]:
                raise SetupError(f"The input `{name}` does not apply to `command: {self.command}`.")
        if self.command == "merge" and not self.results:
            raise SetupError("`command: merge` needs `results`: the folders of the shards.")
        if not Path(self.working_directory).is_dir():
            raise SetupError(f"`working-directory`: there is no folder {self.working_directory}.")

    def shard_folders(self) -> list[str]:
        """The folders in `results`: paths or globs, one to a line or parted by spaces."""
        folders = []
        for line in filter(None, map(str.strip, (self.results or "").splitlines())):
            patterns = [line] if _folders(line) else line.split()
            # What matches nothing is kept, so that `merge` names it.
            folders += [folder for each in patterns for folder in _folders(each) or [each]]
        return folders


def _folders(pattern: str) -> list[str]:
    return sorted(filter(os.path.isdir, glob(pattern)))  # noqa: PTH207


def main() -> NoReturn:
    prepare_process()
    inputs = Inputs.from_environment()
    if inputs.command != "merge":
        start_warden_ahead()
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    folder = Path(inputs.working_directory).resolve()
    out = folder / inputs.output_dir
    written = [out / name for name in RUN_FILES]
    if inputs.command == "baseline":
        written.append(folder / (inputs.baseline or BASELINE))
    created = {parent for path in written for parent in path.parents if not parent.exists()}

    ending = run_command(lambda: _command(inputs), report_only=inputs.only_reports)
    try:
        # A build that takes its version from git makes git rewrite the index.
        _give_to_workspace_owner([*written, *created, workspace / ".git/index"], workspace)
        _set_outputs(_outputs(ending, out, workspace))
        _append("GITHUB_STEP_SUMMARY", _summary(ending, out))
        _annotate_ending(ending)
    except OSError as error:
        _annotate("error", "redteam-gate", f"Cannot report to the runner: {error}")
        leave(ending.exit_code or NO_VERDICT)
    _comment(inputs, ending, folder / inputs.config, workspace)
    leave(ending.exit_code)


def _command(inputs: Inputs) -> "Result":
    inputs.check()
    os.chdir(inputs.working_directory)
    # An earlier step may have aimed these at the runner's own folders, which root must not fill.
    for name in ("UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR"):
        os.environ.pop(name, None)
    config, out, profile = inputs.config, inputs.output_dir, inputs.profile
    if inputs.command == "merge":
        return redteam_gate.merge(inputs.shard_folders(), out=out)
    if inputs.command == "baseline":
        to = inputs.baseline or BASELINE
        return redteam_gate.record_baseline(config, to=to, out=out, profile=profile)
    return redteam_gate.run(
        config,
        out=out,
        profile=profile,
        threshold=inputs.threshold,
        baseline=inputs.baseline,
        shard=inputs.shard,
    )


def _give_to_workspace_owner(paths: list[Path], workspace: Path) -> None:
    """Gives the files to the workspace's owner.

    The container runs as root, and later steps must be able to change what it wrote.
    """
    owner = workspace.stat()
    for path in paths:
        with suppress(OSError):
            os.lchown(path, owner.st_uid, owner.st_gid)


def _outputs(ending: CommandResult, out: Path, workspace: Path) -> dict[str, object]:
    result = ending.result
    if result is None:
        return {"verdict": Verdict.INCONCLUSIVE if ending.exit_code == NO_VERDICT else "none"}
    # Uploading a run that is not whole would close real alerts.
    sarif = os.path.relpath(out / "results.sarif", workspace) if result.decision.conclusive else ""
    return {
        "verdict": result.verdict,
        "success-rate": "" if result.success_rate is None else result.success_rate,
        "breached": result.counts.breached,
        "held": result.counts.held,
        "missed": result.counts.missed,
        "errors": result.counts.error,
        "junit-file": os.path.relpath(out / "junit.xml", workspace),
        "sarif-file": sarif,
    }


def _summary(ending: CommandResult, out: Path) -> str:
    if ending.result is not None:
        return (out / "summary.md").read_text(encoding="utf-8")
    cause = "".join(f"    {line}\n" for line in safe_for_log(ending.problem[-20_000:]).split("\n"))
    return f"{_NO_VERDICT}\n{cause}"


def _annotate_ending(ending: CommandResult) -> None:
    result = ending.result
    if result is None:
        _annotate("error", "redteam-gate: no verdict", ending.problem.partition("\n")[0])
        return
    if result.verdict is Verdict.PENDING:
        return
    from redteam_gate.reports.sarif import annotations

    level: _Level = "error" if ending.exit_code else "warning"
    if result.verdict is not Verdict.PASS:
        reasons = "\n".join(f"{r.text} {r.advice}".strip() for r in result.decision.reasons)
        _annotate(level, f"redteam-gate: {result.verdict}", reasons)
    for note in islice(annotations(result.report), _MOST_ANNOTATIONS):
        _annotate(level, note.title, note.message, note.location)


def _comment(inputs: Inputs, ending: CommandResult, config: Path, workspace: Path) -> None:
    if not inputs.github_token or inputs.shard or inputs.command == "baseline" or ending.signalled:
        return
    from redteam_gate.cli.action.comment import publish_comment
    from redteam_gate.config.load import repository_root
    from redteam_gate.reports.markdown import render_comment

    # Even with no verdict, so that an earlier pass does not stand for this commit.
    profile, body = inputs.profile, _NO_VERDICT
    if ending.result is not None:
        report = ending.result.report
        body = render_comment(report)
        if inputs.command == "merge":
            config = repository_root(config.parent) / report.run.config_path
            profile = report.run.profile
    key = digest(os.path.relpath(config, workspace), profile)
    if problem := publish_comment(key, body, inputs.github_token):
        _annotate("notice", "redteam-gate: no comment on the pull request", problem)


def _annotate(level: _Level, title: str, message: str, at: Location | None = None) -> None:
    properties = {"file": at.path, "line": str(at.line)} if at else {}
    properties["title"] = title
    listed = ",".join(f"{k}={safe_for_log(v).translate(_PROPERTY)}" for k, v in properties.items())
    click.echo(f"::{level} {listed}::{safe_for_log(message)[:4000].translate(_MESSAGE)}")


def _set_outputs(outputs: dict[str, object]) -> None:
    # The file has no escaping, so a value must not hold a line break.
    lines = (f"{name}={one_line(str(value), 4096)}\n" for name, value in outputs.items())
    _append("GITHUB_OUTPUT", "".join(lines))


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
