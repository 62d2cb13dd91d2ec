"""Reads the .tru files of the simulator Digital: XML with a string of 0, 1 and X for each output."""

import base64
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from nnembed.core.errors import InputError
from nnembed.core.problem import MAX_INPUTS, MAX_OUTPUTS, TruthTable, check_signals
from nnembed.formats.sheets.names import signal_name

_MOST_TAGS = 10_000


def read_digital(text: str) -> TruthTable:
    """Reads the text of a .tru file as a truth table."""
    if text.count("<") > _MOST_TAGS:
        raise InputError(f"holds far more than the limit of {MAX_INPUTS} inputs and {MAX_OUTPUTS} outputs.")
    root = digital_xml(text)
    if root.tag != "truthTable":
        raise InputError(
            "is XML, but not a truth table from Digital. Save it from the table's window, as .tru."
        )
    variables, results = root.findall("variables/*"), root.findall("results/result")
    inputs = tuple(_name(each.get("name") or each.findtext("identifier")) for each in variables)
    outputs = tuple(_name(result.findtext("name")) for result in results)
    check_signals(inputs, outputs)
    columns = [_values(result, name, len(inputs)) for result, name in zip(results, outputs, strict=True)]
    digits = np.array([np.frombuffer(column, np.uint8) for column in columns]).T
    return TruthTable(inputs, outputs, digits == ord("1"), digits != ord("X"))


def digital_xml(text: str) -> Element:
    """Returns the root of Digital's XML. Raises InputError if it is malformed or has a DOCTYPE."""
    try:
        return fromstring(text.rstrip(), forbid_dtd=True)
    except ParseError as error:
        raise InputError(f"is not well-formed XML ({error}). Save it again from Digital.") from None
    except DefusedXmlException:
        raise InputError("has a DOCTYPE, which Digital never writes. Remove it.") from None


def _name(text: str | None) -> str:
    if not (name := signal_name(text or "")):
        raise InputError("has a variable or a result with no name.")
    return name


def _values(result: Element, name: str, input_count: int) -> bytes:
    if (packed := result.findtext("values/table")) is None:
        values = "".join(result.findtext("values", "").upper().split()).encode()
    else:  # Older files hold a byte for each row.
        try:
            values = base64.b64decode(packed).translate(b"01X".ljust(256, b"?"))
        except ValueError:
            values = b"?"
    if values.strip(b"01X"):
        raise InputError(f"output {name!r} holds something other than 0, 1 and X.")
    if len(values) != 1 << input_count:
        raise InputError(
            f"output {name!r} has {len(values)} values, where {input_count} inputs need {1 << input_count}. "
            "Complete the table in Digital."
        )
    return values
