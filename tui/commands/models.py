"""Commands that fit adapters and train global models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from statistics import median
from typing import TYPE_CHECKING, Any

import click

from assistant import site_time
from tui.commands.options import json_option, open_assistant, open_person, user_option
from tui.output import NETWORKS, print_json, print_table, progress_bar, say, warn

if TYPE_CHECKING:
    from assistant import Outcome

_ENDS = ("Kept", "No better", "Current", "Too short", "Failed")
_FAILURES_SHOWN = 20
_PEM_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)
until_option = click.option("--until", metavar="TIME", help="Use no record after this.")


@click.command(
    epilog="""Examples:

\b
  wherenext personalize --all --until 2026-05-13
  wherenext personalize --all --cluster tls://scheduler:8786 --tls-ca-file ca.pem --tls-cert me.pem"""
)
@user_option
@click.option("--all", "everyone", is_flag=True, help="Everyone in the store, on every core.")
@until_option
@click.option("--processes", type=click.IntRange(1), metavar="N", help="Fit this many at once. By default, one a core.")
@click.option("--cluster", "address", metavar="ADDRESS", help="Fit on this Dask scheduler's workers.")
@click.option("--tls-ca-file", type=_PEM_FILE, help="The certificate of the cluster's authority.")
@click.option("--tls-cert", type=_PEM_FILE, help="This computer's certificate for the cluster.")
@click.option("--tls-key", type=_PEM_FILE, help="Its private key, if that is in a file apart.")
@click.option("--trusted-network", is_flag=True, help="Let histories travel to the cluster unencrypted.")
@json_option
def personalize(
    user: str | None,
    everyone: bool,
    until: str | None,
    processes: int | None,
    address: str | None,
    as_json: bool,
    **security: Any,
) -> None:
    """Fit adapters to a person's own history.

    Each is checked on the latest days, which it did not train on, and kept only if it beats what is in use. People
    with nothing new are passed over, so a run that was stopped goes on from where it was.
    """
    from assistant import Cluster

    if everyone and user:
        raise click.UsageError("Give --all or --user, not both.")
    if address is not None and processes:
        raise click.UsageError("A cluster has its own workers. Give --cluster or --processes, not both.")
    if address is None and any(security.values()):
        raise click.UsageError("The TLS options and --trusted-network go with --cluster.")
    assistant, cluster = open_assistant(), None if address is None else Cluster(address, **security)
    if everyone and assistant.folder.person_files():
        users, limit = None, site_time(assistant, until)
    else:
        person = open_person(user)
        users, limit = [person.name], person.when(until) if until else None
    with progress_bar() as progress:
        outcomes = assistant.models.personalize(
            users, until=limit, progress=progress, cluster=cluster, processes=processes
        )
    if as_json:
        for outcome in outcomes:
            print_json(asdict(outcome))
    elif users is None:
        _summarise(outcomes)
    else:
        for outcome in sorted(outcomes, key=lambda each: each.model != "transformer"):
            losses = f" ({outcome.loss_before:.3f} to {outcome.loss_after:.3f})" if outcome.loss_after else ""
            verdict = "kept a new adapter" if outcome.kept else "no new adapter"
            say(f"{NETWORKS[outcome.model]}: {verdict}; {outcome.reason}{losses}.")
    if failures := {outcome.user: outcome.reason for outcome in outcomes if outcome.failed}:
        for name, reason in list(failures.items())[:_FAILURES_SHOWN]:
            warn(f"{name}: {reason}")
        more = " --json lists them all." if len(failures) > _FAILURES_SHOWN else ""
        who = "1 person" if len(failures) == 1 else f"{len(failures):,} people"
        raise click.ClickException(f"It failed for {who}, whom the next run tries again. The rest is saved.{more}")


def _summarise(outcomes: Sequence["Outcome"]) -> None:
    rows = []
    for model, name in NETWORKS.items():
        if theirs := [outcome for outcome in outcomes if outcome.model == model]:
            ends = Counter(map(_end_of, theirs))
            gains = [1 - o.loss_after / o.loss_before for o in theirs if o.kept and o.loss_after and o.loss_before]
            gained = [f"{figure(gains):.1%}" if gains else None for figure in (median, max)]
            rows.append([name, *(f"{ends[end]:,}" for end in _ENDS), *gained])
    if rows:
        print_table(["", *(f">{end}" for end in _ENDS), ">Median gain", ">Best"], rows)
    if any(outcome.kept for outcome in outcomes):
        say("A gain is how much a kept adapter lowered log-loss on the person's latest days.")
    if empty := sum(not outcome.model and not outcome.failed for outcome in outcomes):
        say(f"People with no history: {empty:,}.")


def _end_of(outcome: "Outcome") -> str:
    kept, no_better, current, too_short, failed = _ENDS
    if outcome.kept or outcome.failed:
        return kept if outcome.kept else failed
    return current if outcome.current else too_short if outcome.loss_before is None else no_better


@click.command(epilog="Example: wherenext train --model deepmove --preset paper --set unit=lstm")
@click.option("--model", type=click.Choice(list(NETWORKS)), help="One network. By default, both.")
@click.option(
    "--preset", type=click.Choice(["portable", "paper"]), help="A named preset serves even if it does not win."
)
@until_option
@click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, help="A setting of the network.")
@click.option("--from-scratch", is_flag=True, help="Do not start from the shipped weights.")
@click.option("--steps", type=click.IntRange(1), help="At most this many steps.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), help="At most this much CPU time.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True, help="For repeatable runs.")
@click.option("--reset", is_flag=True, help="Train nothing, and go back to the shipped weights.")
@json_option
def train(
    model: str | None,
    preset: str | None,
    until: str | None,
    settings: tuple[str, ...],
    from_scratch: bool,
    steps: int | None,
    minutes: float | None,
    seed: int,
    reset: bool,
    as_json: bool,
) -> None:
    """Train a global model on everyone in the store.

    It stops early when the latest days no longer improve, and uses a GPU if there is one. The result serves this data
    folder if it beats the model in use on those days.
    """
    assistant = open_assistant()
    if reset:
        assistant.models.reset(model)
        warn("The shipped weights serve again. Run `wherenext personalize` to fit adapters to them.")
        return
    with progress_bar() as progress:
        results = assistant.models.train(
            model,
            preset,
            until=site_time(assistant, until) if until else None,
            settings={name: value for name, _, value in (setting.partition("=") for setting in settings)},
            from_scratch=from_scratch,
            steps=steps,
            cpu_minutes=minutes,
            seed=seed,
            progress=progress,
        )
    for result in results:
        if as_json:
            print_json(asdict(result))
            continue
        loss = f" Held-back log-loss: {result.loss_after:.3f}" if result.loss_after else ""
        loss += f", against {result.loss_before:.3f}." if result.loss_before else "." * bool(loss)
        say(f"Trained {result.model} ({result.preset}) on {result.people} people for {result.steps} steps.{loss}")
        advice = " Run `wherenext personalize --all` to fit adapters to it." if result.kept else ""
        say(f"It {'now serves' if result.kept else 'was not kept'}: {result.reason}.{advice}")
