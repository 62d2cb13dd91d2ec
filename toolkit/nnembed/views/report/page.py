"""The HTML report: one page, with nothing to load, that also prints well."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from nnembed.core.errors import InputError
from nnembed.core.files import read_bytes
from nnembed.core.stamps import blank_stamp, is_edited, stamped
from nnembed.core.wording import counted
from nnembed.views.report import record
from nnembed.views.report.subject import MAX_REPORT_BYTES, ReportLine
from nnembed.views.text import printable


class HtmlReport(record.JsonReport):
    """Reads and extends an HTML report. It takes earlier batches from the JSON that the page carries."""

    def _json(self, path: Path) -> str:
        content = read_bytes(path, MAX_REPORT_BYTES)
        match = re.search(rb'<script type="application/json" id="nnembed-report">([^<]*)</script>', content)
        if match and is_edited(content):
            raise InputError("has been edited, and joining it would undo that. Choose another name.", path)
        return match[1].decode(errors="replace") if match else ""

    def _content(self, entries: Sequence[ReportLine], json: bytes) -> bytes:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters |= {"counted": counted, "printable": printable}
        template = environment.get_template(self._subject.page)
        data = Markup(json.decode().replace("<", "\\u003c"))
        page = template.render(
            {self._subject.noun: entries, **self._subject.helpers}, data=data, stamp=blank_stamp("report")
        )
        return stamped(f"{page}\n".encode())
