"""narrative review"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from narrative.cli.data import data_options
from narrative.cli.listening import address_options
from narrative.cli.options import PATH, compute_options, model_options, out_option, seed_option

if TYPE_CHECKING:
    from narrative.web.review.store import Store
    from narrative.web.server import Address

PORT = 8100


def _check_url(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    if url is not None and not re.fullmatch(r"https?://[^/?#\s]+/?", url):
        raise click.BadParameter("give a scheme and a host, such as https://clinic.example:8100.")
    return url and url.rstrip("/")


study_option = click.option(
    "--study",
    default="review.db",
    envvar="NARRATIVE_STUDY",
    show_default=True,
    show_envvar=True,
    metavar="FILE|URL",
    help="The study's SQLite file or PostgreSQL URL.",
)
url_option = click.option(
    "--url", callback=_check_url, help="The server's address, as reviewers will reach it."
)


def _open(study: str) -> "Store":
    from narrative.web.review.store import Store

    return click.get_current_context().with_resource(Store.open(study))


def _show_links(store: "Store", url: str | None, tokens: dict[str, str]) -> None:
    from narrative.web.review.people import link

    url = url or store.study.url
    click.echo("Give each person their own link. It is not shown again.", err=True)
    for name, token in tokens.items():
        click.echo(f"{name}\t{link(url, token)}")


@click.group("review")
def command() -> None:
    """Have physicians code deaths, and export their causes."""


@command.command()
@data_options
@study_option
@model_options
@click.option("--reviewer", "reviewers", multiple=True, metavar="NAME", help="Repeat for each.")
@click.option("--coding", type=click.Choice(["single", "dual"]), default="dual", show_default=True)
@click.option("--blind", is_flag=True, help="Hide the model at first for every death.")
@click.option("--limit", type=click.IntRange(1), help="Deaths in the queue [all].")
@click.option("--sample", type=click.IntRange(0), help="How many of them are random [a fifth].")
@click.option("--causes", type=PATH, help="More causes to offer: a CSV of cause, icd10.")
@click.option("--who-list/--no-who-list", default=True, help="Offer all of WHO's causes [yes].")
@click.option("--title", default="Cause of death review", help="Shown on every page.")
@url_option
@seed_option
@compute_options
def create(
    data: Path,
    reading: dict[str, Any],
    study: str,
    model: str,
    hiv: str | None,
    malaria: str | None,
    prevalence: dict[str, str],
    probbase: Path | None,
    reviewers: tuple[str, ...],
    coding: str,
    url: str | None,
    seed: int | None,
    workers: int | None,
    cluster: str | None,
    **design: Any,
) -> None:
    """Make a study from DATA, and prepare its explanations. Run it again to resume."""
    from narrative.model.loading import load
    from narrative.runtime.parallel import Compute
    from narrative.web.review.creation import Design, create_study
    from narrative.web.review.store import Store

    coders = 2 if coding == "dual" else 1
    with Store(study) as store:
        store.check_empty()
        tokens = create_study(
            store,
            load(model, hiv, malaria, probbase, prevalence),
            data,
            Design(url or f"http://127.0.0.1:{PORT}", coders=coders, seed=seed or 0, **design),
            reviewers,
            Compute(workers, cluster),
            **reading,
        )
        _show_links(store, url, tokens)
        click.echo(
            f'The links work while `narrative review serve --study "{store.name}"` runs.', err=True
        )


@command.command()
@click.argument("names", nargs=-1, required=True)
@study_option
@url_option
def add(names: tuple[str, ...], study: str, url: str | None) -> None:
    """Add reviewers, and print a personal link for each."""
    from narrative.web.review import people

    store = _open(study)
    _show_links(store, url, people.add(store, names))


@command.command()
@click.argument("name")
@study_option
@url_option
def renew(name: str, study: str, url: str | None) -> None:
    """Print a new link for a reviewer or the Coordinator, and end the old one."""
    from narrative.web.review import people

    store = _open(study)
    _show_links(store, url, {name: people.renew(store, name)})


@command.command()
@click.argument("name")
@study_option
def revoke(name: str, study: str) -> None:
    """End a person's link at once. Their decisions stay."""
    from narrative.web.review import people

    people.revoke(_open(study), name)
    click.echo(f"The link of {name} no longer works.")


@command.command("add-cause")
@click.argument("name")
@click.option("--icd10", default="", metavar="CODES", help="Such as M10 or B15-B19.")
@study_option
def add_cause(name: str, icd10: str, study: str) -> None:
    """Offer one more cause for every death, also while the server runs."""
    from narrative.web.review import additions

    click.echo(f"Every death now offers '{additions.add_cause(_open(study), name, icd10)}'.")


@command.command()
@study_option
@address_options(PORT)
def serve(study: str, address: "Address") -> None:
    """Start the server that the links lead to."""
    from narrative.web.review.pages import serve_study

    store = _open(study)

    def compare(url: str) -> None:
        if url != store.study.url:
            click.echo(f"The study's links begin with {store.study.url}, not {url}.", err=True)

    serve_study(store, address, ready=compare)


@command.command()
@study_option
def status(study: str) -> None:
    """Print progress, agreement and the opinion score."""
    from narrative.web.review.statistics import summarise

    click.echo(summarise(_open(study)).as_text())


@command.command()
@study_option
@out_option("A CSV, Excel or Parquet file.")
@click.option("--history", is_flag=True, help="Write every decision, with who and when, instead.")
def export(study: str, out: Path, history: bool) -> None:
    """Write the final causes, for `train` and `csmf --labelled`."""
    from narrative.web.review.export import write_export

    write_export(_open(study), out, history)
