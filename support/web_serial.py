"""Stands in for the browser's Web Serial, and carries its bytes to a virtual kit."""

import time
from contextlib import contextmanager

import serial

from support.system import PATIENT

_PORT = """
window.bridge = { isOpen: false, sent: [] };
const port = {
  async open() {
    this.readable = new ReadableStream({ start: (controller) => (bridge.controller = controller) });
    this.writable = new WritableStream({ write: (bytes) => bridge.sent.push(...bytes) });
    bridge.isOpen = true;
  },
  async close() {
    if (this.readable.locked || this.writable.locked) console.error("closed with a stream locked");
    bridge.isOpen = false;
  },
};
Object.defineProperty(navigator, "serial", { value: { requestPort: async () => port } });
"""
_EXCHANGE = """
try {
  if (bridge.isOpen && arguments[0].length) bridge.controller.enqueue(Uint8Array.from(arguments[0]));
} catch {} // the page has stopped listening
return [bridge.isOpen, bridge.sent.splice(0)];
"""


@contextmanager
def before_each_page(browser, script):
    added = browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": script})
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", added)


@contextmanager
def bridged(browser, url):
    """Gives a function that carries bytes until a condition holds. Open the page within the block."""
    port = serial.serial_for_url(url, timeout=0.01, do_not_open=True)

    def until(condition):
        deadline = time.monotonic() + PATIENT / 4
        while not condition():
            assert time.monotonic() < deadline, browser.find_element("id", "kit").text
            is_open, sent = browser.execute_script(_EXCHANGE, list(port.read(4096) if port.is_open else b""))
            if is_open != port.is_open:
                port.open() if is_open else port.close()
            if is_open:
                port.write(bytes(sent))

    with before_each_page(browser, _PORT):
        try:
            yield until
        finally:
            browser.get("about:blank")
            port.close()
