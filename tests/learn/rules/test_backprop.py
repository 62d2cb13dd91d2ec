import numpy as np
import pytest

from nnembed import CheckError, TruthTable, read, train
from nnembed.learn.rules.backprop import cross_entropy, differentiate, random_network

CURVED = ["tanh", "sigmoid", "relu"]


@pytest.mark.parametrize("activation", [*CURVED, "linear"])
@pytest.mark.parametrize("sizes", [(2, 2, 1), (4, 5, 3, 2)])
def test_gradients_match_finite_differences(activation, sizes):
    random = np.random.default_rng(0)
    weights, network = random_network(sizes, activation, random).packed()
    weights[:] = random.normal(size=len(weights))
    inputs, targets = random.choice([-1.0, 1], (9, sizes[0])), random.choice([-1.0, 0, 1], (9, sizes[-1]))
    gradient, by_layer = network.packed()
    differentiate(network, inputs, targets, by_layer)

    def error_with(at, nudge):
        weights[at] += nudge
        error = cross_entropy(network.forward(inputs)[-1], targets)
        weights[at] -= nudge
        return error

    measured = [(error_with(at, 1e-6) - error_with(at, -1e-6)) / 2e-6 for at in range(len(gradient))]
    assert np.abs(gradient).max() > 0.01
    assert gradient == pytest.approx(measured, abs=1e-7)


@pytest.mark.parametrize("spec", ["xor", "full-adder", "seven-segment", "parity:6"])
def test_twenty_seeds_of_twenty_give_an_exact_model(spec):
    models = [train(spec, rule="backprop", seed=seed).checked_model() for seed in range(20)]
    assert len({repr(model) for model in models}) == 20


@pytest.mark.parametrize("activation", CURVED)
@pytest.mark.parametrize(("spec", "hidden"), [("seven-segment-hex", None), ("full-adder", (6, 4))])
def test_each_activation_stays_exact_in_integers(activation, spec, hidden):
    model = train(spec, rule="backprop", activation=activation, hidden=hidden).checked_model()
    assert {unit.activation for unit in model.units} == {activation, "step"}
    assert hidden is None or (len(model.units), model.depth) == (12, 3)


@pytest.mark.parametrize("spec", ["parity:8", "adder:5"])
def test_it_widens_until_a_hard_table_is_learned(spec):
    trained = train(spec, rule="backprop")
    assert not trained.wrong_rows
    assert trained.learned.errors[-1] < trained.learned.errors[0]


def test_the_same_seed_gives_the_same_bytes():
    assert train("full-adder", rule="backprop").json(True) == train("full-adder", rule="backprop").json(True)


def test_linear_layers_do_what_one_unit_can_and_no_more():
    train("majority:3", rule="backprop", activation="linear", hidden=[3, 3]).checked_model()
    for seed in range(5):
        with pytest.raises(CheckError, match="linear layers add up to one unit"):
            train("xor", rule="backprop", activation="linear", seed=seed).checked_model()


def test_it_says_whether_more_epochs_can_help():
    with pytest.raises(CheckError, match="can help"):
        train("parity:6", rule="backprop", epochs=3).checked_model()
    with pytest.raises(CheckError, match=r"will not help.*--hidden"):
        train("xor", rule="backprop", hidden=[1]).checked_model()


def test_it_starts_from_the_weights_given():
    start = [1, -1, -1, -1, 1, -1, 1, 1, 1]
    descent = train("xor", rule="backprop", hidden=[2], start=start).learned
    assert (descent.history[0].tolist(), descent.tries) == (start, 1)


@pytest.mark.parametrize("activation", CURVED)
def test_a_wild_rate_still_gives_a_model_to_look_at(activation):
    trained = train("parity:4", rule="backprop", activation=activation, rate=1000, hidden=[4, 4], epochs=50)
    assert len(trained.model.units) == 9


def test_hidden_units_avoid_the_signals_names():
    xor = read("xor").problem
    model = train(TruthTable(("h1", "h3"), ("h2",), xor.values, xor.care), rule="backprop").checked_model()
    assert model.units[0].name == "h4"
