"""The JUnit XML report: a test suite for each batch, and a test case for each kit or submission."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import XML, Element, ParseError, SubElement, TreeBuilder, indent, tostring

from defusedxml.ElementTree import XMLParser

from nnembed.core.files import read_bytes
from nnembed.views.report.subject import MAX_REPORT_BYTES, ReportLine, Subject, not_ours
from nnembed.views.text import printable


class JunitReport:
    """Reads and extends a JUnit XML file. Raises InputError for a report that nnembed did not write."""

    def __init__(self, path: Path | None, subject: Subject) -> None:
        self._root = Element("testsuites", name="nnembed")
        if path:
            try:
                parser = XMLParser(target=TreeBuilder(insert_comments=True))
                self._root = XML(read_bytes(path, MAX_REPORT_BYTES), parser)
            except (ParseError, ValueError, LookupError):
                raise not_ours(path) from None
            if (self._root.tag, self._root.get("name")) != ("testsuites", "nnembed"):
                raise not_ours(path)

    def last_batch(self) -> int:
        """Returns the number of the latest batch, which is the number of test suites."""
        return len(self._root.findall("testsuite"))

    def joined(self, entries: Sequence[ReportLine]) -> str:
        """Returns the whole XML file, with a test case added for each entry and the totals counted again."""
        for entry in entries:
            _add_case(self._suite(entry), entry)
        for element in (self._root, *self._root.findall("testsuite")):
            element.set("tests", str(len(element.findall(".//testcase"))))
            element.set("failures", str(len(element.findall(".//failure"))))
            element.set("errors", str(len(element.findall(".//error"))))
        indent(self._root)
        return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(self._root, "unicode")}\n'

    def _suite(self, entry: ReportLine) -> Element:
        suite = self._root.find(f"testsuite[@id='{entry.batch}']")
        if suite is None:
            name = printable(f"{entry.spec}, batch {entry.batch}")
            suite = SubElement(
                self._root, "testsuite", id=str(entry.batch), name=name, timestamp=entry.time[:19]
            )
        return suite


def _add_case(suite: Element, entry: ReportLine) -> None:
    # `printable` also keeps out the control characters that XML cannot hold.
    case = entry.case()
    element = SubElement(
        suite, "testcase", classname=f"nnembed.batch{entry.batch}", name=printable(case.name)
    )
    properties = SubElement(element, "properties")
    for key, value in case.properties.items():
        SubElement(properties, "property", name=key, value=printable(value))
    if case.outcome == "pass":
        SubElement(element, "system-out").text = case.text
    else:
        tag = "failure" if case.outcome == "fail" else "error"
        SubElement(element, tag, message=printable(case.summary)).text = case.text
