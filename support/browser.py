import os
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import Keys

from support.system import need

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = str(need("chromium", "chromium"))
    for flag in _FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root otherwise
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.ChromeService(str(need("chromedriver", "chromium-driver")))
    with webdriver.Chrome(options, service) as browser:
        yield browser


def find(browser, selector):
    return browser.find_element("css selector", selector)


def each(browser, selector, expression="part.textContent.trim()"):
    script = f"return [...document.querySelectorAll(arguments[0])].map(part => {expression})"
    return browser.execute_script(script, selector)


def type_into(browser, selector, values):
    for field, value in zip(browser.find_elements("css selector", selector), values, strict=True):
        field.send_keys(Keys.CONTROL, "a", Keys.NULL, str(value))


def lay_out(browser, width, media="screen"):
    """Resizes the page. For print, give the width of the paper within its margins.

    A page's scripts learn of a new size only when the next frame is drawn, so this waits for that frame.
    """
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def layout_faults(browser):
    """Each text that is under 11 px as it is drawn, or that is cut off where no scrolling reaches it."""
    return browser.execute_script(Path(__file__).with_name("layout_faults.js").read_text("utf-8"))


def pdf_of(browser):
    paper = {"paperWidth": 8.27, "paperHeight": 11.69, "printBackground": True}
    return b64decode(browser.execute_cdp_cmd("Page.printToPDF", paper)["data"])
