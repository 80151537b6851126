"""No GPU is needed: torch's answers about its cards are stood in for."""

import os
import time

import pytest
import torch

import narrative
from narrative.learners.networks import trainer
from narrative.learners.networks.device import scoring_device, training_gpus
from narrative.learners.placement import place_of_fit, place_of_scoring, place_of_training
from narrative.runtime.errors import InputError
from narrative.runtime.gpus import showing_only, usable_gpus
from narrative.runtime.parallel import SERIAL, Compute, run_tasks
from narrative.runtime.scheduling import Place
from tests.synthetic import TINY

AUTO = TINY.changed(accelerator="auto")
CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90a", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def cards(monkeypatch):
    def install(*capabilities):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
        monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda number: f"card {number}")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: CUDA_13)
        usable_gpus.cache_clear()

    yield install
    usable_gpus.cache_clear()


def test_only_cards_that_torch_has_code_for_are_used(cards):
    cards((6, 1), (7, 0), (7, 5), (8, 9), (9, 0), (9, 1), (11, 0), (13, 0))
    assert usable_gpus() == (2, 3, 4, 7)
    assert scoring_device(AUTO) == torch.device("cuda", 2)


def test_an_unsupported_card_leaves_the_work_to_the_cpu(cards, caplog):
    cards((6, 1))
    assert (training_gpus(AUTO, 1), scoring_device(AUTO).type) == ([], "cpu")
    assert caplog.text.count("no code for the card 0 (compute capability 6.1)") == 1
    with pytest.raises(InputError, match="no GPU here that it can use"):
        training_gpus(AUTO.changed(accelerator="gpu"), 1)


@pytest.mark.parametrize(
    ("capability", "options", "devices", "precision"),
    [
        ((8, 0), {}, [1], "32-true"),
        ((8, 0), {"mixed": True, "devices": 4}, [1, 2], "bf16-mixed"),
        ((7, 5), {"mixed": True}, [1], "32-true"),
    ],
)
def test_precision_is_mixed_only_on_request(
    cards, monkeypatch, capability, options, devices, precision
):
    class Trainer(dict):
        received_sigterm = False

    cards((6, 1), capability, capability)
    monkeypatch.setattr(trainer.lightning, "Trainer", Trainer)
    with trainer.trainer_for(AUTO, "", 1, [], **options) as asked:
        assert (asked["devices"], asked["precision"]) == (devices, precision)


def test_networks_go_to_gpus_and_the_rest_to_cores(cards, model):
    assert place_of_training("ensemble", AUTO.changed(accelerator="cpu")) is Place.CORE
    cards((8, 0), (8, 0))
    places = [place_of_fit(name, AUTO) for name in ("lstm", "transformer", "trees", "ngram")]
    assert places == [Place.GPU, Place.GPU, Place.CORE, Place.CORE]
    assert place_of_training("ensemble", AUTO) is Place.HERE
    assert place_of_training("tariff", AUTO) is place_of_scoring(model.learners) is Place.CORE
    spread = AUTO.changed(devices=2, transformer={"fine_tune": True})
    assert place_of_fit("transformer", spread) is Place.HERE


def test_each_worker_sees_its_own_gpu_or_none(cards, monkeypatch):
    def seen(_):
        time.sleep(0.05)
        return os.environ["CUDA_VISIBLE_DEVICES"], os.getpid()

    cards((8, 0), (6, 1), (8, 0))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,GPU-c")
    places = [Place.GPU, Place.GPU, Place.CORE] * 12 + [Place.HERE]
    results = run_tasks(seen, places, Compute(workers=2), place=lambda place: place)
    found = {place: set() for place in Place}
    for place, result in zip(places, results, strict=True):
        found[place].add(result)
    assert sorted(visible for visible, _ in found[Place.GPU]) == ["4", "GPU-c"]
    assert {visible for visible, _ in found[Place.CORE]} == {"-1"}
    assert found[Place.HERE] == {("4,5,GPU-c", os.getpid())}
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert showing_only(2) == {"CUDA_VISIBLE_DEVICES": "2"}


@pytest.mark.slow
def test_placing_the_fits_changes_no_result(cards, deaths, tmp_path):
    """The workers' torch is the real one, so those that are given a GPU fall back to the CPU."""
    settings = AUTO.changed(learners=["cnn", "ngram"], folds=2)
    options = {"config": settings, "protocol": "holdout", "splits": 1}
    plain = narrative.validate(deaths, tmp_path / "plain", compute=SERIAL, **options)
    cards((8, 0))
    assert narrative.validate(deaths, tmp_path / "placed", compute=Compute(2), **options) == plain
