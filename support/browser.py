import os
from contextlib import contextmanager

from selenium import webdriver

from support.system import need

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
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
