"""A handout is filled in with a real browser, and the saved file is marked."""

import time
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

import nnembed
from support import system
from support.browser import each, find, lay_out, type_into
from support.student import Handout, Student

FIRST_EPOCH = {"rule": "perceptron", "epochs": 1}
# Each line has the sum, y, the three changes and the three weights, as the lecture works them for AND.
WORKED = [
    *(0, 1, 0, 0, -1, 0, 0, -1),
    *(-1, 0, 0, 0, 0, 0, 0, -1) * 2,
    *(-1, 0, 1, 1, 1, 1, 1, 0),
]


def save(browser, name):
    """Presses Save, and waits for the file of that name."""
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(Path.cwd())}
    )
    find(browser, "#save").click()
    wait_until(Path(name).exists)
    return Path(name).resolve()


def wait_until(has_happened):
    deadline = time.monotonic() + system.PATIENT
    while not has_happened():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def status(browser):
    return each(browser, "#hand-in [role=status]")[0]


def values(browser, selector):
    return each(browser, selector, "part.value")


@pytest.fixture(autouse=True)
def _no_drafts_left(browser):
    yield
    browser.execute_script("localStorage.clear()")


def test_entries_outlast_a_reload_and_all_of_them_are_saved_and_marked(browser, show):
    show("and", worksheet=True, title="Week <3>", questions=["Why?"], **FIRST_EPOCH)
    assert each(browser, "h1") == ["Week <3>"]
    type_into(browser, ".student input", ["Zoë", "12", "3 May"])
    type_into(browser, ".trace input", [*WORKED[:-1], 7])
    type_into(browser, "#proof input", [1, 1, "−1,5"])
    type_into(browser, "#units input", ["0,5", "1/2", "−1"])
    find(browser, "select").send_keys("no")
    find(browser, "#questions textarea").send_keys("=Because.")
    browser.refresh()
    assert each(browser, "#truth [data-live=sum-0]") == ["−1", "−0.5", "−0.5", "0"]
    assert values(browser, "#units input") == ["0,5", "1/2", "−1"]

    (mark,) = nnembed.grade("and", save(browser, "Zoë-Week-3.worksheet.json"), **FIRST_EPOCH).submissions
    assert (mark.result, mark.rows_right, mark.rows) == ("fail", 38, 39)
    assert "(Zoë, kit 12, dated 3 May). Learning y, step 4 (epoch 1), bias: 0 is right, not 7." in mark.reason
    assert '"Why?" "=Because."' in mark.reason


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "delta"},
        {"rule": "delta", "values": "binary", "rate": 0.2, "epochs": 9},
        {"rule": "perceptron", "fires": "above"},
        {"rule": "perceptron", "threshold": 0.7, "rate": 0.5},
        {"rule": "hebb", "on_chip": True},
        {"rule": "perceptron", "dead_band": 0.2, "variants": 1},
    ],
)
def test_all_of_the_keys_weights_score_every_row_on_the_handout(browser, show, options):
    sheet, key = show("or", worksheet=True, **options)
    browser.get(key.resolve().as_uri())
    network, right = values(browser, "#units input"), ["Right on 4 of the 4 rows in the table."]
    assert each(browser, "#score") == right
    assert each(browser, "[id^=net-weight-]") == [
        f"{round(float(w), 3):g}".replace("-", "−") for w in network[:2]
    ]
    answers = [network]
    if "threshold" not in options:  # The smallest unit has a bias, but that handout's network has none.
        answers += [each(browser, "#proof .answer")]
    sums = each(browser, "#truth [data-live=sum-0]")
    browser.get(sheet.resolve().as_uri())
    for weights in reversed(answers):
        type_into(browser, "#units input", weights)
        assert each(browser, "#score") == right
    assert each(browser, "#truth [data-live=sum-0]") == sums
    assert float(sums[3]) == pytest.approx(sum(map(float, network)))


def test_a_second_student_is_asked_and_the_first_loses_nothing(browser, show):
    sheet, _ = show("and", worksheet=True, **FIRST_EPOCH)
    assert not find(browser, "#owner").is_displayed()
    type_into(browser, "#student, #proof input", ["First", 1, 1, -2])

    def open_again():
        browser.get("about:blank")
        browser.get(sheet.resolve().as_uri())
        assert set(values(browser, "input, textarea")) == {""}
        return {button.text: button for button in browser.find_elements("css selector", "#owner button")}

    assert "I am First" in open_again()
    type_into(browser, "#student, #proof input", ["Second", 2, 1, -3])
    open_again()["I am First"].click()
    assert values(browser, "#student, #proof input") == ["First", "1", "1", "-2"]
    browser.refresh()
    assert "the sheet of First" in find(browser, "#owner").text
    find(browser, "#owner button").click()
    assert set(values(browser, "input, textarea")) == {""}
    assert {"I am First", "I am Second"} < set(open_again())


def test_a_saved_file_is_loaded_again_and_any_other_changes_nothing(browser, show):
    sheet, _, other, _ = show("and", variants=2, **FIRST_EPOCH)
    student = Student(Handout(sheet))

    def load(path):
        find(browser, "#saved-file").send_keys(str(Path(path).resolve()))
        wait_until(lambda: Path(path).name in status(browser))
        return status(browser)

    assert "Loaded" in load(student.save("mine.json", name="Me"))
    assert "another worksheet or variant" in load(Student(Handout(other)).save("theirs.json"))
    assert "not a saved worksheet" in load(other)
    assert dict(each(browser, "[data-cell]", "[part.dataset.cell, part.value]")) == student.cells
    assert nnembed.grade("and", save(browser, "Me-and.worksheet.json"), **FIRST_EPOCH).passed


def test_saving_warns_of_no_name_keeps_every_letter_and_tells_of_later_edits(browser, show):
    show("and", worksheet=True, **FIRST_EPOCH)
    save(browser, "and.worksheet.json")
    assert "no name" in status(browser) and "Cells still empty: 39." in status(browser)
    find(browser, "#student").send_keys("प्रिया शर्मा")
    assert "Save it again" in status(browser) and "Saved as" not in status(browser)
    save(browser, "प्रिया-शर्मा-and.worksheet.json")
    assert "Saved as" in status(browser) and "no name" not in status(browser)
    type_into(browser, "#units input", [1, 1, -2])
    assert "Saved as" not in status(browser)


@pytest.mark.parametrize("width", [1200, 390])
def test_enter_moves_down_a_long_table_whose_headings_stay_in_view(browser, show, width):
    show("and", width=width, worksheet=True, rule="perceptron", epochs=12, rate=0.1, start=[1, -2, 1])
    find(browser, "[data-cell=trace-0-1-5]").click()
    last = len(each(browser, ".scroll .trace tbody tr")) - 1
    ActionChains(browser).send_keys(Keys.ENTER * (last - 1)).perform()
    assert last > 36 and each(browser, ":focus", "part.dataset.cell") == [f"trace-0-{last}-5"]
    heading, field = each(browser, ".scroll .trace thead, :focus", "part.getBoundingClientRect().toJSON()")
    assert -1 <= heading["top"] < heading["bottom"] <= field["top"] < 900
    ActionChains(browser).send_keys(Keys.ENTER).perform()
    assert each(browser, ":focus", "part.dataset.cell") == ["trace-0-1-6"]


def test_a_wide_table_is_printed_in_parts_with_its_headings_and_entries(browser, show):
    show("majority:5", worksheet=True, rule="delta")
    headings = each(browser, ".scroll .trace thead th")
    find(browser, ".trace tr:last-child td:last-child input").send_keys("0.4321")
    browser.execute_script("dispatchEvent(new Event('beforeprint'))")
    lay_out(browser, 680, "print")
    parts = each(browser, ".parts .trace thead tr", "[...part.cells].map(cell => cell.innerText.trim())")
    assert len(parts) == 2 and ["step", *parts[0][1:], *parts[1][1:]] == headings and parts[1][0] == "step"
    assert "0.4321" in find(browser, "#training").text
    assert not find(browser, ".trace input").is_displayed()
