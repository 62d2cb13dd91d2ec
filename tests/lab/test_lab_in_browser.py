import base64
import csv
import itertools
import re
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

import nnembed
from support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser):
    def show(spec, width=1200, **options):
        browser.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False},
        )
        browser.get(nnembed.lab(spec, **{"board": "uno", **options})[0].resolve().as_uri())

    yield show
    assert browser.get_log("browser") == []


def find(browser, selector):
    return browser.find_element("css selector", selector)


def each(browser, selector, expression="part.textContent.trim()"):
    script = f"return [...document.querySelectorAll(arguments[0])].map(part => {expression})"
    return browser.execute_script(script, selector)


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
        ids = each(browser, "[id*=-frame-]", "getComputedStyle(part).display === 'none' ? '' : part.id")
        frames = {int(re.search(r"frame-(\d+)", name)[1]) for name in ids if name}
        return frames, " ".join(each(browser, ".trace .current td")[-3:])

    assert after(Keys.HOME) == ({0}, "0 0 0")
    assert after(Keys.RIGHT) == ({1}, "0 0 −1")
    assert after(Keys.RIGHT) == ({2}, "0 1 0")
    assert after(Keys.END)[1] == "1 1 −1"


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


def test_a_worksheet_prints_on_a_few_pages(browser, show):
    show("and", rule="perceptron", worksheet=True)
    assert 3 <= len(re.findall(rb"/Type /Page\b", base64.b64decode(browser.print_page()))) <= 5
