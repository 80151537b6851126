"""Compare our explanations with stock LIME's on the same model: speed, agreement and deletion.

    python -m pipelines.benchmarks.explain FILE [--model MODEL] [--deaths N]

Both explain bare narratives, on one thread, and are timed in CPU seconds.
"""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
from lime.lime_text import LimeTextExplainer

import narrative
from narrative.explain.explainer import explain_records
from narrative.explain.explanation import Explanation
from narrative.model.model import Model, as_records
from narrative.runtime.tasks import call

REFERENCE_SAMPLES = 15_000
Weights = list[tuple[str, float]]


def choose(model: Model, data: Path, count: int, seed: int) -> list[str]:
    """Distinct adult narratives that get a cause, at random."""
    texts = np.array(sorted(set(narrative.read(data, module="adult").narratives)), dtype=object)
    texts = np.random.default_rng(seed).permutation(texts)[: 4 * count]
    return list(texts[model.predict(list(texts))["status"] == "coded"][:count])


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def stock(model: Model, death: Explanation, seed: int, **options: int) -> Weights:
    label = model.causes.index(death.cause)
    found = LimeTextExplainer(random_state=seed).explain_instance(
        death.narrative, model.predict_proba, labels=(label,), **options
    )
    return found.as_list(label)


def bare(death: Explanation) -> Weights:
    """Stock LIME names "no fever" by its last word."""
    return [
        (re.findall(r"\w+", word.word)[-1] if word.role == "negated" else word.word, word.weight)
        for word in death.words
    ]


def agreement(weights: Weights, reference: Weights, count: int) -> float:
    """The share of the reference's leading words that also lead in `weights`, ignoring case."""
    ours = {part for word, _ in weights[:count] for part in re.findall(r"\w+", word.casefold())}
    return float(np.mean([word.casefold() in ours for word, _ in reference[:count]]))


def fall(model: Model, death: Explanation, weights: Weights) -> float:
    """How far the cause's probability falls without the three words that most support it."""
    words = [word for word, weight in weights if weight > 0][:3]
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    cut = re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", "", death.narrative, flags=re.IGNORECASE)
    before, after = model.predict_proba([death.narrative, cut])[:, model.causes.index(death.cause)]
    return float(before - after)


class Timings(NamedTuple):
    """Both explainers' results, and their CPU seconds for a narrative."""

    ours: list[Explanation]
    stock: list[Weights]
    our_seconds: float
    stock_seconds: float


def beside_stock(model: Model, texts: list[str]) -> Timings:
    # Neither pays for loading the learners and the dictionary, or for the first sight of a word.
    model.predict(texts)
    stock(model, next(explain_records(model, as_records(texts[:1]))), 0, num_samples=50)
    deaths, ours = timed(lambda: list(explain_records(model, as_records(texts))))
    usual, theirs = timed(lambda: [stock(model, death, 1) for death in deaths])
    return Timings(deaths, usual, ours / len(texts), theirs / len(texts))


def measure(model: Model, texts: list[str]) -> str:
    deaths, usual, ours, theirs = beside_stock(model, texts)
    long = [stock(model, death, 2, num_samples=REFERENCE_SAMPLES) for death in deaths]
    samples = np.mean([death.word_fit.samples for death in deaths if death.word_fit])
    lines = [
        f"{len(texts)} narratives, {np.mean([len(text.split()) for text in texts]):.0f} words each",
        f"ours:  {1000 * ours:.1f} ms each, {samples:.0f} variants",
        f"stock: {1000 * theirs:.1f} ms each, 5000 variants",
        f"ratio: {theirs / ours:.1f}",
        f"\nAgreement with {REFERENCE_SAMPLES:,} stock samples on the top five words",
    ]
    # With fewer than five words that the model reads, stock's other places hold pure noise.
    counts = [min(5, len(death.words)) for death in deaths]
    for name, found in {"ours": list(map(bare, deaths)), "stock": usual}.items():
        shares = list(map(agreement, found, long, counts))
        error = np.std(shares) / np.sqrt(len(shares))
        lines.append(f"{name}: {np.mean(shares):.3f} (standard error {error:.3f})")
    lines.append("\nMean fall in probability without the top three supporting words")
    written = [[(word.word, word.weight) for word in death.words] for death in deaths]
    for name, found in {"ours": written, "stock": usual, "stock, long run": long}.items():
        lines.append(f"{name}: {np.mean(list(map(partial(fall, model), deaths, found))):.4f}")
    return "\n".join(lines)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--model", "name", default="who", show_default=True)
@click.option("--deaths", default=200, show_default=True)
@click.option("--seed", default=0, show_default=True, help="Chooses the narratives.")
def main(data: Path, name: str, deaths: int, seed: int) -> None:
    model = narrative.load(name)
    click.echo(call(partial(measure, model), choose(model, data, deaths, seed)))


if __name__ == "__main__":
    main()
