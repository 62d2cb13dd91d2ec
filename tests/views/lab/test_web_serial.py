"""The page, joined to the real image in an emulator."""

import pytest

import nnembed
from nnembed.kits.controls import hold_buttons
from support.browser import each, find, type_into
from support.web_serial import before_each_page, bridged


def fields(browser):
    return each(browser, "#units input", "part.value")


def says(browser, words):
    return lambda: words in find(browser, "#kit").text


@pytest.mark.parametrize(
    ("board", "rule", "taught"),
    [
        ("uno", "perceptron", ["-2", "-1", "-0.5"]),
        pytest.param("pico", "hebb", ["-2", "0", "-0.5"], marks=pytest.mark.slow),
    ],
)
def test_weights_go_to_a_learning_kit_and_come_back_and_its_buttons_light_the_page(
    browser, show, board, rule, taught
):
    options = {"board": board, "rule": rule, "on_chip": True}
    with nnembed.simulate("and", **options) as (kit,), bridged(browser, kit.raw_url) as until:

        def is_lit():
            return kit.survey()[kit.build.manifest.outputs[0].pin].drive == 1

        show("and", **options)
        type_into(browser, "#units input", [5, 5, 7])
        find(browser, "#connect").click()
        until(lambda: fields(browser) == ["0", "0", "0"])  # what the kit holds is not overwritten unasked
        assert is_lit()
        find(browser, "#send").click()
        until(lambda: not is_lit())

        type_into(browser, "#units input", [-1, -1, -1.5])
        until(is_lit)
        hold_buttons(kit, kit.build, [1, 1], [0, 0, 0])
        until(lambda: each(browser, ".panel b") == ["1", "1", "0"] and not is_lit())
        hold_buttons(kit, kit.build, [1, 0], [0, 1, 0])
        until(lambda: fields(browser) == taught)
        until(lambda: set(each(browser, ".wiring .on", "part.dataset.signal")) == {"a", "teach"})

        find(browser, "#connect").click()
        until(says(browser, "Disconnected."))
        until(lambda: find(browser, "#connect").text == "Connect")


@pytest.mark.slow
def test_a_fixed_kit_lights_the_page_and_another_one_is_named(browser, show):
    with nnembed.simulate("full-adder", board="uno") as (kit,), bridged(browser, kit.raw_url) as until:
        show("full-adder")
        find(browser, "#connect").click()
        until(says(browser, "stay on this page"))
        hold_buttons(kit, kit.build, [1, 0, 1], [])
        until(lambda: each(browser, ".panel [data-live]") == ["1 + 0 + 1 = 2"])
        until(says(browser, "Its outputs: 0 1"))
        show("and")
        find(browser, "#connect").click()
        until(says(browser, "other inputs or outputs"))


def test_other_browsers_get_a_sentence(browser, show):
    with before_each_page(browser, "delete Navigator.prototype.serial"):
        show("and")
    assert not find(browser, "#connect").is_displayed()
    assert "open it in Chrome or Edge" in find(browser, "#kit").text
