"""Reads the wiring drawing as a student would: by following its lines."""

import re
from xml.etree import ElementTree


def drawing(path):
    return ElementTree.fromstring(re.search(r'(?s)<svg class="wiring.*?</svg>', path.read_text("utf-8"))[0])


def pads(svg):
    """The label that is printed nearest to each pad's centre."""
    labels = [
        (
            complex(*map(float, re.match(r"translate\((\S+) (\S+)\)", text.get("transform")).groups())),
            text.text,
        )
        for text in svg.iterfind("text")
        if "silk" in text.get("class")
    ]
    centres = [
        complex(float(pad.get("cx")), float(pad.get("cy"))) for pad in svg.iterfind("circle[@class='pad']")
    ]
    return {centre: min(labels, key=lambda label: abs(label[0] - centre))[1] for centre in centres}


def wires(svg):
    """Each lane with the points of its wire, from the pad outward."""
    return [
        (
            lane,
            [complex(*map(float, point.split(","))) for point in lane.find("polyline").get("points").split()],
        )
        for lane in svg.iterfind("g[@class='lane']")
    ]


def drawn_pins(svg):
    """Each signal's pin, and each rail's pins."""
    labels, found = pads(svg), {}
    for lane, points in wires(svg):
        found.setdefault(lane.get("data-signal") or lane.get("data-rail"), set()).add(labels[points[0]])
    return found
