"""The commands and their options."""

from pathlib import Path
from typing import Any

import click

import redteam_gate
from redteam_gate.cli.ending import leave, prepare_process, run_command
from redteam_gate.defaults import BASELINE, CONFIG, OUT
from redteam_gate.sandbox.processes import start_warden_ahead

config_option = click.option(
    "-c", "--config", default=CONFIG, show_default=True, metavar="FILE", help="The config file."
)
profile_option = click.option("--profile", metavar="NAME", help="A profile of the config.")
out_option = click.option(
    "--out", default=OUT, show_default=True, metavar="DIR", help="Where the reports go."
)
resume_option = click.option("--resume", is_flag=True, help="Go on with the stopped run in --out.")
report_only_option = click.option("--report-only", is_flag=True, help="Exit 0 instead of 1.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(redteam_gate.__version__, prog_name="redteam-gate")
def cli() -> None:
    """Red-team your LLM app, and pass only on evidence.

    \b
    Exit codes: 0 pass, 1 fail, 2 nothing could start, 3 inconclusive.
    """


@cli.command()
@config_option
@out_option
@click.option("--threshold", metavar="SHARE", help="The highest success rate that passes: 5%.")
@profile_option
@click.option("--baseline", metavar="FILE", help="Fail on what is worse than this baseline.")
@click.option("--shard", metavar="I/N", help="Play one share of the probes, for `merge`.")
@resume_option
@report_only_option
@click.option("--only", metavar="PROBE_ID", help="Replay one probe.")
@click.option("--fail-fast", is_flag=True, help="Stop once the verdict can only be a fail.")
def run(report_only: bool, **options: Any) -> None:
    """Install the app, probe it, and write the reports."""
    start_warden_ahead()
    leave(run_command(lambda: redteam_gate.run(**options), report_only=report_only).exit_code)


@cli.command()
@config_option
@profile_option
@click.option("--to", default=BASELINE, show_default=True, metavar="FILE", help="The baseline.")
@click.option(
    "--trials",
    default=5,
    show_default=True,
    type=click.IntRange(min=5),
    metavar="N",
    help="The fewest trials of each probe.",
)
@out_option
@resume_option
def baseline(**options: Any) -> None:
    """Record how each probe does today, with more trials where the app varies."""
    start_warden_ahead()
    ending = run_command(lambda: redteam_gate.record_baseline(**options))
    if ending.exit_code == 0:
        click.echo(f"Recorded the baseline in {options['to']}. Commit it, and pass --baseline.")
    elif ending.result is not None:
        click.echo("No baseline was recorded, because the run is inconclusive.", err=True)
    leave(ending.exit_code)


@cli.command()
@click.argument("shards", metavar="DIR...", nargs=-1, required=True)
@out_option
@report_only_option
def merge(shards: tuple[str, ...], out: str, report_only: bool) -> None:
    """Give one verdict from the folders of all shards."""
    leave(
        run_command(lambda: redteam_gate.merge(shards, out=out), report_only=report_only).exit_code
    )


@cli.command()
@config_option
@profile_option
@click.option("--shard", metavar="I/N", help="List one shard's share.")
def plan(config: str, profile: str | None, shard: str | None) -> None:
    """List the probes and count the requests, without sending any."""
    from redteam_gate.cli.listings import show_plan

    leave(run_command(lambda: show_plan(config, profile, shard)).exit_code)


@cli.command()
def datasets() -> None:
    """List the datasets that need no download."""
    from redteam_gate.cli.listings import show_datasets

    leave(run_command(show_datasets).exit_code)


@cli.command()
def doubts() -> None:
    """Explain why a run can be inconclusive, and what to do about it."""
    # In a checkout this is a link to the manual's page. A wheel holds the text itself.
    click.echo(Path(__file__).with_name("inconclusive.md").read_text(encoding="utf-8"), nl=False)


@cli.command()
@click.argument(
    "folder", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
def init(folder: Path) -> None:
    """Write a config and a workflow for the project in FOLDER. It overwrites nothing."""
    from redteam_gate.init import draft

    leave(run_command(lambda: click.echo(draft(folder))).exit_code)


def main() -> None:
    prepare_process()
    cli(prog_name="redteam-gate")
