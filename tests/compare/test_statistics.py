import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit

from eval.compare.statistics import bradley_terry, paired_means


def test_intervals_agree_with_scipys_paired_bootstrap():
    values = np.random.default_rng(1).exponential(size=(300, 2))
    _, gaps = paired_means(values)
    theirs = stats.bootstrap(
        values.T, lambda a, b, axis: (a - b).mean(axis), paired=True, method="percentile", n_resamples=4000, rng=2
    )
    assert gaps[0][1][1:] == pytest.approx(tuple(theirs.confidence_interval), abs=0.015)
    assert gaps[1][0] == pytest.approx((-gaps[0][1].value, -gaps[0][1].high, -gaps[0][1].low))


def test_pairing_shows_a_small_steady_gain_that_the_means_hide():
    random = np.random.default_rng(0)
    hardness = random.normal(size=40)
    (first, second), gaps = paired_means(np.stack([hardness, hardness + random.normal(0.05, 0.02, 40)], 1))
    assert second.low < first.value < second.high
    assert gaps[1][0].low > 0


def test_intervals_on_eight_cases_cover_the_truth_about_as_often_as_they_claim():
    random = np.random.default_rng(0)
    means = [mean for _ in range(60) for mean in paired_means(random.normal(size=(8, 10)))[0]]
    assert 0.92 < np.mean([low < 0 < high for _, low, high in means]) < 0.98


def test_a_few_cases_get_no_interval():
    assert paired_means(np.array([[1.0, 2.0], [3.0, 6.0]]))[1][1][0] == (2, None, None)


def test_strengths_are_recovered_from_many_votes():
    strengths = np.array([-1, 0.2, 0.8])
    wins = np.random.default_rng(0).binomial(4000, expit(strengths[:, None] - strengths))
    wins = np.triu(wins, 1) + np.triu(4000 - wins, 1).T
    chances = bradley_terry(wins)
    assert logit([chance.value for chance in chances]) == pytest.approx(strengths, abs=0.05)
    assert all(low < true < high for (_, low, high), true in zip(chances, expit(strengths), strict=True))


def test_one_vote_settles_nothing():
    winner, loser = bradley_terry(np.array([[0.0, 1], [0, 0]]))
    assert loser.value < 0.5 < winner.value and winner.low < 0.5


@given(st.lists(st.sampled_from([0, 0, 0.5, 3, 5000]), min_size=9, max_size=9))
def test_any_votes_give_finite_chances_whatever_the_order_of_methods(counts):
    wins = np.reshape(counts, (3, 3)) * (1 - np.eye(3))
    chances = np.array(bradley_terry(wins))
    assert ((chances > 0) & (chances < 1)).all()
    assert np.array(bradley_terry(wins[::-1, ::-1]))[::-1] == pytest.approx(chances, abs=1e-6)
