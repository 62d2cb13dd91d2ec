"""The HTML report: one page, with nothing to load, that also prints well."""

import re
from importlib.resources import files

import jinja2
import msgspec
from markupsafe import Markup

from nnembed.views.report import record
from nnembed.views.text import counted, printable
from nnembed.views.verification import wrong_rows_text


class Document(record.Document):
    def _json(self, text: str) -> str:
        match = re.search(r'<script type="application/json" id="nnembed-report">([^<]*)</script>', text)
        return match[1] if match else ""

    def _text(self, record: record.Record) -> str:
        environment = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.filters |= {"counted": counted, "printable": printable}
        template = environment.from_string(files(__package__).joinpath("page.html.j2").read_text("utf-8"))
        data = Markup(msgspec.json.encode(record).decode().replace("<", "\\u003c"))
        return template.render(kits=record.kits, data=data, wrong_rows_text=wrong_rows_text) + "\n"
