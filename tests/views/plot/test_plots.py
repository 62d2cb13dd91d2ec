from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from nnembed import TruthTable, read, train
from nnembed.programs.classifier.views.pictures import patterns_picture
from nnembed.programs.gates.views.pictures import boundary_picture
from nnembed.views.plot.canvas import Area, inline_svg, labels
from nnembed.views.plot.layout import RADIUS, lay_out
from nnembed.views.plot.network import has_circles, network_picture
from support.system import nnembed


def texts(element):
    return [text.text for text in element.iter("{http://www.w3.org/2000/svg}text")]


def by_id(svg):
    return {each.get("id"): each for each in ElementTree.fromstring(svg).iter() if each.get("id")}


def test_the_sheet_holds_the_usual_pictures_and_repeats_byte_for_byte():
    assert nnembed("train", "and", "--rule", "perceptron", "--plot", "one.svg").exit_code == 0
    with matplotlib.rc_context({"font.size": 3, "text.usetex": True}):
        nnembed("explain", "and", "--rule", "perceptron", "--plot", "two.svg")
    shown = set(texts(ElementTree.parse("one.svg")))
    assert {"2·a + b − 3 = 0", "Error by epoch", "bias −3"} <= shown and "f′ = f (1 − f)" not in shown
    assert Path("one.svg").read_bytes() == Path("two.svg").read_bytes()


def test_the_activations_are_drawn_on_request():
    train("and").plot("curves.svg", ["activations"])
    assert "f′ = f (1 − f)" in texts(ElementTree.parse("curves.svg"))


@pytest.mark.parametrize("stretch", [1, 100])
def test_the_line_among_real_inputs_is_where_the_ticks_say(stretch):
    Path("points.csv").write_text(f"p,q,t\n11,{2 * stretch},1\n9,{2 * stretch},0\n10,{-stretch},0\n")
    (run,) = train(
        "points.csv", label="t", rule="perceptron", threshold=21, start=[2, 0.5 / stretch], epochs=1
    ).runs
    figure = Figure((6.4, 6.4))
    patterns_picture(run).draw(Area(figure, 0, 0, 6.4, 6.4))
    (axes,) = figure.axes

    def read_off(axis, places):
        values = [float(text.get_text().replace("−", "-")) for text in axis.get_ticklabels()]
        return np.polyval(np.polyfit(axis.get_ticklocs(), values, 1), places)

    true_rows, *others = (
        np.column_stack([read_off(axes.xaxis, line.get_xdata()), read_off(axes.yaxis, line.get_ydata())])
        for line in axes.lines
        if line.get_marker() == "o" or (line.get_linewidth(), line.get_ls()) == (3, "-")
    )
    assert true_rows.tolist() == [pytest.approx([11, 2 * stretch])]
    assert others[0] @ run.weights[:2] == pytest.approx([21, 21])


@pytest.mark.parametrize("rule", [None, "perceptron", "delta", "backprop"])
def test_any_data_set_has_an_error_plot_and_two_features_a_boundary(rule):
    Path("points.csv").write_text("p,q,r,kind\n0,1,3,u\n2,2,3,v\n3,0,1,w\n")
    for features in ("pq", "pqr"):
        train("points.csv", label="kind", inputs=list(features), rule=rule).plot("plot.svg")
        shown = texts(ElementTree.parse("plot.svg"))
        assert "Error by epoch" in shown and ("Decision boundaries of kind" in shown) == (features == "pq")


def test_png():
    nnembed("train", "xor", "--plot", "xor.PNG", "--picture", "network")
    assert Path("xor.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("spec", "rule", "caption"),
    [
        ("not", "perceptron", "−a = 0"),
        ("xor", "hebb", "No boundary: the weights are all 0"),
        ("xor", "backprop", "The hidden units shape it"),
        ("majority:3", "delta", "corners: a b c"),
        ("majority:7", "perceptron", "The rows by the sum of unit y"),
    ],
)
def test_a_boundary_for_any_number_of_inputs(spec, rule, caption):
    train(spec, rule=rule).plot("picture.svg", ["boundary", "error"])
    assert caption in texts(ElementTree.parse("picture.svg"))


def test_the_line_and_its_normal_are_where_the_weights_put_them():
    trained, figure = train("and", rule="perceptron"), Figure((6.4, 6.4))
    boundary_picture(trained.spec.problem, 0, trained.model, trained.runs[0]).draw(
        Area(figure, 0, 0, 6.4, 6.4)
    )
    (line,) = (line for line in figure.axes[0].lines if (line.get_linewidth(), line.get_ls()) == (3, "-"))
    (arrow,) = figure.findobj(FancyArrowPatch)
    tail, *_, tip = arrow.get_path().vertices[:3]
    assert line.get_xydata() @ (2, 1) == pytest.approx([3, 3])
    assert (tip - tail) / np.linalg.norm(tip - tail) == pytest.approx(np.array([2, 1]) / 5**0.5)


def test_a_caption_owns_up_to_a_bias():
    train("y = a & ~a", rule="perceptron").plot("picture.svg", ["boundary"])
    assert "No boundary: every sum is −1" in texts(ElementTree.parse("picture.svg"))


@pytest.mark.parametrize("most", [8, 10, 12])
def test_names_that_are_cut_stay_apart(most):
    names = ["door_sensor_front", "door_sensor_back", "a", "the_long_1_name_of_it", "the_long_2_name_of_it"]
    cut = labels(names, most)
    assert len(set(cut.values())) == len(names) and max(map(len, cut.values())) <= most
    assert cut["door_sensor_back"].endswith("back")


def test_the_network_has_ids_for_a_page_to_light_up():
    model = train("full-adder").model
    parts = by_id(inline_svg(network_picture(model), "net-"))
    assert {"net-input-2", "net-unit-1", "net-output-1", "net-edge-0-0", "net-sum-1"} <= set(parts)
    assert texts(parts["net-weight-0-0"]) == [str(model.units[0].weights["a"]).replace("-", "−")]


@pytest.mark.parametrize("spec", ["xor", "full-adder", "adder:2", "seven-segment"])
def test_no_arrow_passes_through_a_unit(spec):
    model = train(spec).model
    layout = lay_out(model)
    centres = layout.places[len(model.inputs) :][: len(model.units)]
    points = np.vstack([arrow.points for arrow in layout.arrows])
    assert np.linalg.norm(points[:, None] - centres, axis=2).min() >= RADIUS - 1e-9


def test_a_large_network_becomes_a_grid_of_its_weights():
    model = train("seven-segment", rule="backprop").model
    shown = texts(ElementTree.fromstring(inline_svg(network_picture(model), "")))
    assert not has_circles(model)
    assert {str(unit.bias).replace("-", "−") for unit in model.units} <= set(shown)


def test_names_stay_text():
    names, table = ("$\\x{$", '<b id="&">'), read("half-adder").problem
    trained = train(TruthTable(names, ("_和", "$y$"), table.values, table.care), rule="perceptron")
    trained.plot("names.svg", ["boundary", "error", "network"])
    assert {*names, "_和", " _和", "$y$"} <= set(texts(ElementTree.parse("names.svg")))
    assert set(names) <= set(texts(ElementTree.fromstring(inline_svg(network_picture(trained.model), "p-"))))
