import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from speakerver.engine.prompts import alignment
from speakerver.engine.prompts.templates import Costs, Templates


def random_case(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(5, 8, 10)
    costs = Costs(rng.random((40, lengths.sum())), rng.random(40), np.zeros(40), 1.0)
    return Templates(rng.lognormal(0, 1, (lengths.sum(), 16)).clip(0.01, 50), lengths, False), costs


@given(st.integers(0, 1000), st.text("0123456789", min_size=1, max_size=6))
def test_a_path_says_each_digit_in_order_and_the_best_string_is_no_dearer(seed, digits):
    templates, costs = random_case(seed)
    found = alignment.align(templates, costs, digits)
    places = found.places[found.places != alignment.PAUSE]
    assert np.all(np.diff(places) >= 0) and set(places) == set(range(len(digits)))
    assert alignment.best_free_cost(templates, costs, len(digits)) <= found.cost + 2 * len(digits)


@given(st.integers(0, 1000))
def test_stored_templates_are_within_half_a_step(seed):
    templates, _ = random_case(seed)
    again = Templates.from_bytes(templates.to_bytes())
    np.testing.assert_array_equal(again.lengths, templates.lengths)
    assert np.abs(10 * np.log10(again.power / templates.power)).max() <= 1.5 + 1e-6
