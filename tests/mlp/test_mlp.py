from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakerver import InputError
from speakerver.mlp.network import Network
from speakerver.mlp.settings import FAST, PUBLISHED, Settings
from speakerver.mlp.trainer import train
from speakerver.scoring.options import EnrollmentOptions


def two_clouds(seed, count=60, inputs=50, apart=0.5):
    rng = np.random.default_rng(seed)
    desired = rng.integers(2, size=count).astype(float)
    patterns = rng.normal(0, 0.5, (count, inputs)) + apart * (desired[:, None] - 0.5)
    return Network.random(inputs, rng, spread=0.5), patterns, desired


def train_as_written(start, patterns, desired, settings):
    """The papers' equations in plain NumPy."""
    hidden, output = start.hidden.astype(float), start.output.astype(float)
    hidden_step, output_step, energies, full, skipped = 0, 0, [], 0, 0
    while len(energies) < settings.epoch_limit and (not energies or energies[-1] >= settings.objective):
        errors = []
        for pattern, d in zip(patterns, desired, strict=True):
            x = np.append(pattern, 1)
            h = np.append(1 / (1 + np.exp(-hidden @ x)), 1)
            y = 1 / (1 + np.exp(-output @ h))
            errors.append((d - y) ** 2 / 2)
            if errors[-1] < settings.skip_lambda * settings.objective:
                skipped += 1
                continue
            full += 1
            delta = (d - y) if settings.rule == "eml" else (d - y) * y * (1 - y)
            hidden_delta = (h * (1 - h) * delta * output)[:-1]
            hidden_step = settings.learning_rate * np.outer(hidden_delta, x) + settings.momentum * hidden_step
            output_step = settings.learning_rate * delta * h + settings.momentum * output_step
            hidden, output = hidden + hidden_step, output + output_step
        energies.append(np.mean(errors))
    return Network(hidden, output), energies, full, skipped


@pytest.mark.parametrize("rule", ["bp", "eml"])
@pytest.mark.parametrize("momentum", [0, 0.5])
@pytest.mark.parametrize("skip_lambda", [0, 0.6])
def test_the_kernel_follows_the_equations(rule, momentum, skip_lambda):
    settings = replace(PUBLISHED.with_rule(rule), momentum=momentum, skip_lambda=skip_lambda, objective=0.002)
    trained = train(*two_clouds(1), settings)
    network, energies, full, skipped = train_as_written(*two_clouds(1), settings)

    np.testing.assert_allclose(trained.network.hidden, network.hidden, atol=1e-4)
    np.testing.assert_allclose(trained.network.output, network.output, atol=1e-4)
    np.testing.assert_allclose(trained.energy_by_epoch, energies, rtol=1e-3)
    assert (trained.training.full_patterns, trained.training.skipped_patterns) == (full, skipped)
    assert trained.training.converged
    assert (skipped > 0) == (skip_lambda > 0)


@given(st.integers(0, 10_000), st.sampled_from(["bp", "eml"]))
def test_one_step_is_the_numerical_gradient_of_the_rules_cost(seed, rule):
    start, pattern, desired = two_clouds(seed, count=1, inputs=4)

    def cost(weights):
        y, d = Network(weights[:10].reshape(2, 5), weights[10:]).outputs(pattern)[0], desired[0]
        return (d - y) ** 2 / 2 if rule == "bp" else -np.log(y if d else 1 - y)

    before = np.append(start.hidden, start.output).astype(float)
    gradient = [(cost(before + nudge) - cost(before - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(13)]
    after = train(start, pattern, desired, Settings(rule, 1.0, skip_lambda=0, epoch_limit=1)).network
    np.testing.assert_allclose(before - np.append(after.hidden, after.output), gradient, atol=1e-6)


def test_training_that_cannot_converge_stops_at_the_limit_and_says_so():
    start, patterns, desired = two_clouds(0)
    training = train(start, np.zeros_like(patterns), desired, Settings(epoch_limit=7)).training
    assert (training.epochs, training.converged) == (7, False)


def test_resting_saves_forward_passes_but_stops_only_on_a_full_epoch():
    start, patterns, desired = two_clouds(2, count=400, inputs=50, apart=0.3)
    trained = train(start, patterns, desired, replace(FAST, learning_rate=0.05, objective=0.001))
    training = trained.training
    assert training.converged
    assert training.full_patterns + training.skipped_patterns < 0.7 * training.epochs * len(patterns)
    assert np.mean((desired - trained.network.outputs(patterns)) ** 2) / 2 < 0.002


@given(st.floats(1e-3, 1e6))
def test_huge_inputs_leave_the_weights_finite(scale):
    start, patterns, desired = two_clouds(3)
    network = train(start, scale * patterns, desired, replace(FAST, epoch_limit=5)).network
    assert np.isfinite(network.outputs(scale * patterns)).all()


def test_exact_is_the_published_algorithm():
    assert EnrollmentOptions.of(exact=True).settings == Settings("bp", 0.5, 0, 0.005, 0.1, longest_rest=0)
    assert EnrollmentOptions.of(exact=True, rule="eml").settings.learning_rate == 0.125
    assert EnrollmentOptions.of(exact=True, momentum=0.3, skip_lambda=0).settings == replace(
        PUBLISHED, momentum=0.3, skip_lambda=0
    )


@pytest.mark.parametrize(
    "option",
    [
        {"rule": "sgd"},
        {"learning_rate": float("nan")},
        {"momentum": 1},
        {"objective": -1},
        {"skip_lambda": 2},
        {"cohort_size": 0},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option)).replace("_", " ")):
        EnrollmentOptions.of(**option)
