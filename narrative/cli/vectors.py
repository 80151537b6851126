from pathlib import Path

import click

from narrative.cli.options import out_option
from narrative.runtime.errors import InputError


@click.command("vectors")
@click.option("--model", default="phmrc", show_default=True, help="A model folder.")
@out_option("A word2vec text file, or a binary one if it ends in .bin.")
def command(model: str, out: Path) -> None:
    """Export a model's word vectors for gensim."""
    from narrative.model.loading import load
    from narrative.text.vectors import export_vectors

    loaded = load(model)
    if loaded.vectors is None or loaded.vocabulary is None:
        raise InputError(f"{model} has no word vectors. Train a model with a network in it.")
    export_vectors(loaded.vocabulary.words, loaded.vectors, out)
    click.echo(f"Wrote {out}.")
