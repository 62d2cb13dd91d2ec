import csv
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import nnembed
from nnembed.core.problem import row_bits
from support.browser import each, find, type_into


def test_clicking_inputs_shows_each_rows_sums_units_and_lights(browser, show):
    show("full-adder")
    units = nnembed.train("full-adder").model.units
    inputs = dict.fromkeys(["a", "b", "cin"], 0)
    # In Gray code order, which visits every row, and by each of the three ways to click an input.
    targets = ["button[data-input='{}']", "#net-input-{}", ".wiring [data-input='{}'] .reach"]
    for at, target in zip([2, 1, 2, 0, 2, 1, 2, 0], itertools.cycle(targets)):
        part = find(browser, target.format(at))
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", part)
        ActionChains(browser, duration=0).click(part).perform()
        inputs[list(inputs)[at]] ^= 1
        values, sums = dict(inputs), []
        for unit in units:
            sums.append(unit.bias + sum(weight * values[name] for name, weight in unit.weights.items()))
            values[unit.name] = int(sums[-1] >= 0)
        carry, total = divmod(sum(inputs.values()), 2)

        assert each(browser, "[id^=net-sum-] text") == [f"Σ = {total}".replace("-", "−") for total in sums]
        fills = each(browser, "[id^=net-unit-] path", "getComputedStyle(part).fill")
        assert [fill != "rgb(255, 255, 255)" for fill in fills] == [total >= 0 for total in sums]
        assert each(browser, ".light b") == [str(total), str(carry)]
        lit = each(browser, ".wiring .on[data-output]", "part.dataset.signal")
        assert set(lit) == {name for name, bit in (("sum", total), ("cout", carry)) if bit}
        assert each(browser, "#truth .current td")[:3] == [str(bit) for bit in inputs.values()]
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_the_keyboard_works_the_inputs_and_moves_the_line(browser, show):
    show("or", rule="perceptron")
    find(browser, "button[data-input='0']").send_keys(Keys.SPACE, Keys.TAB, Keys.ENTER)
    assert each(browser, ".panel button", "part.ariaPressed") == ["true", "true"]
    assert each(browser, "#truth .current th") == ["3"]

    def after(*keys):
        find(browser, "input[type=range]").send_keys(*keys)
        return " ".join(each(browser, ".trace .current td")[-3:]), each(browser, ".lesson figcaption")[0]

    assert after(Keys.HOME)[0] == "0 0 0"
    weights, caption = after(Keys.RIGHT)
    assert weights == "0 0 −1" and caption.endswith("There is no boundary: every row's sum is −1.")
    assert after(Keys.RIGHT)[1].endswith("The boundary is b = 0.")
    assert after(Keys.END)[0] == "1 1 −1"


def test_every_stop_of_a_long_slider_has_its_line_and_the_first_are_single_updates(browser, show):
    show("majority:3", rule="delta")
    steps = browser.execute_script(
        """const slider = document.querySelector("input[type=range]");
        return Array.from({length: +slider.max + 1}, (_, stop) => {
          slider.value = stop;
          slider.dispatchEvent(new Event("input"));
          return [+document.querySelector(".trace .current").dataset.step, slider.ariaValueText];
        })"""
    )
    assert [step for step, _ in steps] == list(range(len(steps)))
    assert steps[48][1].startswith("Update 48") and steps[49][1].startswith("After epoch 7 of")


def test_typed_weights_move_the_line_the_table_and_the_lights(browser, show):
    show("and")
    type_into(browser, "#units input", [0.1, 0.2, 0.3])
    assert each(browser, "#truth [data-live=sum-0]") == ["−0.3", "−0.1", "−0.2", "0"]
    type_into(browser, "#units input", [-1, -2, -2.5])
    assert each(browser, "#truth [data-live=output-0]") == ["1✗", "1✗", "1✗", "0✗"]
    assert each(browser, ".light b") == ["1"] and each(browser, ".wiring .on", "part.dataset.signal") == ["y"]
    assert each(browser, "#net-bias-0, [id^=net-weight-]") == ["−1", "−2", "bias 2.5"]
    # In the picture's own coordinates, the line's ends have a sum of 0.
    corners = each(browser, "#line .axis", "part.getAttribute('d')")[1:]
    (x0, y0), (x1, y1) = (map(float, re.match(r"M(\S+) 8V268M62 (\S+)H", path).groups()) for path in corners)
    for x, y in each(browser, "#line .edge", "[...part.points].map(point => [point.x, point.y])")[0]:
        assert -(x - x0) / (x1 - x0) - 2 * (y - y0) / (y1 - y0) + 2.5 == pytest.approx(0, abs=1e-4)
    find(browser, "#restore").click()
    assert each(browser, "#score") == ["Right on 4 of the 4 rows in the table."]


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("adder:3", {}),
        ("or", {"rule": "hebb", "activation": "signum"}),
        ("xor", {"rule": "backprop", "activation": "sigmoid"}),
        pytest.param("full-adder", {"rule": "backprop", "activation": "tanh"}, marks=pytest.mark.slow),
        pytest.param("parity:3", {"rule": "backprop", "activation": "relu"}, marks=pytest.mark.slow),
    ],
)
def test_the_pages_evaluator_is_the_hosts(browser, show, spec, options):
    show(spec, **options)
    model = nnembed.train(spec, **options).model
    rows = list(range(2 ** len(model.inputs)))
    results = browser.execute_script("return arguments[0].map(evaluate)", rows)
    bits = row_bits(rows, len(model.inputs))
    for key, expected in zip(
        ("sum", "value", "output"), (*model.evaluate(bits), model.answers(bits)), strict=True
    ):
        assert np.array_equal([result[key] for result in results], expected)


def test_an_adder_shows_its_numbers_and_segments_show_a_digit(browser, show):
    show("adder:3")
    find(browser, "[data-row='43'] button").send_keys(Keys.ENTER)
    assert each(browser, ".panel [data-live]") == ["5 + 3 = 8"]
    show("seven-segment")
    find(browser, "[data-row='7'] button").send_keys(Keys.ENTER)
    boxes = each(
        browser, ".panel .digit .lit", "[part.getBBox().x, part.getBBox().y, part.getBBox().width > 0]"
    )
    assert boxes == [[5, 2, True], [18, 4, False], [18, 19, False]]  # the top, and both on the right


def test_the_focus_never_hides_under_the_panel(browser, show):
    show("adder:3", width=390)
    find(browser, "[data-row='63'] button").send_keys(Keys.ENTER)
    for _ in range(4):
        ActionChains(browser).key_down(Keys.SHIFT).send_keys(Keys.TAB * 11).key_up(Keys.SHIFT).perform()
        top = browser.execute_script("return document.activeElement.getBoundingClientRect().top")
        assert top >= each(browser, ".panel", "part.getBoundingClientRect().bottom")[0]


def test_hostile_names_stay_text(browser, show):
    names = [
        "</script><script>throw 1</script>",
        "1\"'><img src=x>",
        "{{7*7}}</style>",
        "<!--&amp;",
        "$x$ ]]>",
    ]
    with Path("a&b.csv").open("w", newline="") as file:
        rows = [[a, b, "", a & b, a ^ b, a | b] for a in (0, 1) for b in (0, 1)]
        csv.writer(file).writerows([[*names[:2], "", *names[2:]], *rows])
    show(file.name)
    assert each(browser, "#connections tbody th") == names
    assert (len(each(browser, "script")), each(browser, "img")) == (2, [])
    find(browser, "button[data-input='1']").click()
    assert each(browser, ".light b") == ["0", "1", "1"]


def test_a_large_table_is_sampled_and_fits_a_phone(browser, show):
    show("comparator:7", width=360)
    assert each(browser, "#truth caption") == ["Truth table: 32 of 16,384 rows"]
    find(browser, "#truth tbody tr:nth-child(30) button").send_keys(Keys.ENTER)
    a, b = divmod(int(each(browser, "#truth .current th")[0]), 128)
    assert "".join(each(browser, ".panel b")) == f"{a:07b}{b:07b}{int(a > b)}"
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
