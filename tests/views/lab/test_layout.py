"""No text is under 11 px or cut off, on a phone or on paper."""

import re

import pytest

from support.browser import each, lay_out, layout_faults, pdf_of
from support.reports import class_report

PHONE, A4 = 390, 680
slow = pytest.mark.slow


def faults(browser):
    found = {}
    for width, media in ((PHONE, "screen"), (A4, "print")):
        lay_out(browser, width, media)
        found[media] = layout_faults(browser)
    return found


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("full-adder", {}),
        ("majority:3", {"rule": "delta", "board": "pico", "on_chip": True}),
        ("adder:4", {"worksheet": True, "board": "pico"}),
        pytest.param("seven-segment", {"worksheet": True}, marks=slow),
        pytest.param("adder:8", {"board": "mega"}, marks=slow),
        pytest.param("majority:5", {"rule": "delta", "worksheet": True, "board": "nano"}, marks=slow),
        pytest.param("xor", {"rule": "backprop", "optimiser": "plain", "worksheet": True}, marks=slow),
        pytest.param("the_alarm_bell = door_sensor_front | door_sensor_back", {"rule": "hebb"}, marks=slow),
    ],
)
def test_a_sheet_fits_a_phone_and_the_paper(browser, show, spec, options):
    for path in show(spec, **options):
        browser.get(path.resolve().as_uri())
        assert faults(browser) == {"screen": [], "print": []}


@pytest.mark.parametrize("spec", ["adder:4", "seven-segment"])
def test_a_report_of_thirty_kits_needs_no_scrolling(browser, spec):
    browser.get(class_report(spec, "class.html").resolve().as_uri())
    assert faults(browser) == {"screen": [], "print": []}
    assert each(browser, ".rows th:last-child") == ["Got"] * 10
    assert "*" not in each(browser, "section")[0]


@pytest.mark.parametrize(
    ("style", "fault"),
    [
        (".wiring { min-width: 0 !important }", r"\d\.\d px"),
        ("h1 { width: 2rem; overflow: hidden; white-space: nowrap }", "cut off"),
        ("h1 { margin-left: 42rem; width: 9rem }", "off the page"),
    ],
)
def test_the_check_of_the_layout_sees_a_fault(browser, show, style, fault):
    show("and", width=PHONE)
    browser.execute_script("document.querySelector('style').append(arguments[0])", style)
    assert any(re.match(fault, found) for found in layout_faults(browser))


def test_a_worksheet_prints_on_a_few_pages(browser, show):
    show("and", rule="perceptron", worksheet=True)
    lay_out(browser, 1200, "")
    assert 3 <= len(re.findall(rb"/Type /Page\b", pdf_of(browser))) <= 5
