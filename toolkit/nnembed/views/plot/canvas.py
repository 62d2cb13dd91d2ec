"""Lays pictures side by side and turns them into SVG or PNG. All lengths are in inches."""

import io
import math
import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from nnembed.core.stamps import blank_stamp, stamped
from nnembed.views.model import number
from nnembed.views.text import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY, PALE_BLUE = "#1a1a1a", "#777777", "#dcecf7"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK)
MARKERS = "osD^vPX"

_STAMP = blank_stamp("plot")
_LEAST_NOTE_WIDTH = 7.5
_STYLE = {
    "font.size": 14,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "text.color": INK,
    "text.parse_math": False,  # A signal may be named $x$.
    "svg.fonttype": "none",  # Text stays text, so that a page can change it.
    "svg.hashsalt": "nnembed",  # Without this, the ids are random.
}


@dataclass(frozen=True)
class Area:
    """Holds a picture's place in the figure, and draws axes and text there."""

    figure: Figure
    left: float
    bottom: float
    width: float
    height: float

    def axes(self, left: float, bottom: float, right: float, top: float, **settings: Any) -> Any:
        """Adds and returns axes that fill the area but for these margins. matplotlib gets the `settings`."""
        across, up = self.figure.get_size_inches()
        corner = ((self.left + left) / across, (self.bottom + bottom) / up)
        size = ((self.width - left - right) / across, (self.height - bottom - top) / up)
        return self.figure.add_axes((*corner, *size), **settings)

    def line(self, text: str, down: float, **style: Any) -> None:
        """Writes a centred line of text, `down` inches below the area's top."""
        place = (self.left + self.width / 2, self.bottom + self.height - down)
        self.figure.text(*place, text, ha="center", transform=self.figure.dpi_scale_trans, **style)

    def title(self, text: str, subtitle: str = "") -> None:
        """Writes the picture's title in bold at the top, and any subtitle below it."""
        self.line(text, 0.42, size=18, weight="bold")
        if subtitle:
            self.line(subtitle, 0.76, size=14)


@dataclass(frozen=True)
class Picture:
    """Holds a picture's size, and the function that draws it once it is given an area."""

    draw: Callable[[Area], None]
    width: float = 6.4
    height: float = 6.4


def with_note(picture: Picture, lines: Sequence[str]) -> Picture:
    """Returns the picture with these lines in small print below it."""
    width = max(picture.width, _LEAST_NOTE_WIDTH)
    wrapped = [
        part for line in lines for part in textwrap.wrap(line, int(11 * width), subsequent_indent=" " * 7)
    ]
    room = 0.2 * len(wrapped) + 0.25

    def draw(area: Area) -> None:
        left = area.left + (width - picture.width) / 2
        picture.draw(Area(area.figure, left, area.bottom + room, picture.width, picture.height))
        for at, text in enumerate(wrapped, 1):
            place = (area.left + 0.3, area.bottom + room - 0.2 * at)
            area.figure.text(*place, text, size=11, transform=area.figure.dpi_scale_trans)

    return Picture(draw, width, picture.height + room)


def label(name: str, most: int = 12) -> str:
    """Makes a user's name printable, and cuts it to `most` characters with an ellipsis."""
    text = printable(name)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def labels(names: Iterable[str], most: int = 12) -> dict[str, str]:
    """Maps each name to a label of at most `most` characters, so that no two are alike.

    Names that begin alike keep their ends or, failing that, get a number.
    """
    cut = {name: label(name, most) for name in names}
    for text, count in Counter(cut.values()).items():
        if count > 1:
            alike = [name for name in cut if cut[name] == text]
            numbered = [label(name, most - len(str(at))) + str(at) for at, name in enumerate(alike, 1)]
            ends = ([_with_end(name, most, kept) for name in alike] for kept in range(most // 2, most - 1))
            cut |= zip(alike, next((each for each in ends if len(set(each)) == count), numbered), strict=True)
    return cut


def _with_end(name: str, most: int, kept: int) -> str:
    return label(name, most - kept) + printable(name)[-kept:]


def legend_below(axes: Any, names: Iterable[str], drop: float, **style: float) -> None:
    """Adds a legend that gives the axes' lines these names, `drop` times the axes' height below them."""
    texts = [f" {text}" for text in labels(names, 10).values()]  # matplotlib hides a name that starts with _.
    style |= {"columnspacing": 0.8, "labelspacing": 0.2}
    axes.legend(axes.lines, texts, loc="upper center", bbox_to_anchor=(0.45, -drop), ncols=4, **style)


def signed(value: float) -> str:
    """Writes a number to about four decimals, with a true minus sign."""
    return number(value).replace("-", "−")


def render(rows: Sequence[Sequence[Picture]], file_format: str) -> bytes:
    """Draws rows of pictures, and returns them as one stamped "svg" or "png" file.

    The same pictures give the same bytes, whatever the user's matplotlib settings.
    """
    widths = [sum(picture.width for picture in row) for row in rows]
    heights = [max(picture.height for picture in row) for row in rows]
    content = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # An SVG's viewer has fonts of its own.
        figure, top = Figure((max(widths), sum(heights))), sum(heights)
        for row, width, height in zip(rows, widths, heights, strict=True):
            left = (max(widths) - width) / 2
            for picture in row:
                picture.draw(Area(figure, left, top - picture.height, picture.width, picture.height))
                left += picture.width
            top -= height
        undated = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        metadata = undated if file_format == "svg" else {"Software": _STAMP}
        figure.savefig(content, format=file_format, dpi=120, metadata=metadata)
    if file_format == "svg":
        return stamped(content.getvalue().replace(b"\n", f"\n<!-- {_STAMP} -->\n".encode(), 1))
    return stamped(content.getvalue())


def inline_svg(picture: Picture, prefix: str) -> str:
    """Returns an <svg> element for a page. Each id starts with `prefix`, so that several can share a page."""
    text = render([[picture]], "svg").decode()

    def prefixed(tag: re.Match[str]) -> str:
        return re.sub(r' id="|href="#|url\(#', lambda start: start[0] + prefix, tag[0])

    return re.sub("<[^>]*>", prefixed, text[text.index("<svg") :])


def least_width(svg: str, text_pixels: float) -> int:
    """Returns the width in pixels at which the smallest text of an `inline_svg` is `text_pixels` high."""
    smallest = min(map(float, re.findall(r'style="[^"]*?font(?:-size)?:[^;"]*?([\d.]+)px', svg)))
    return math.ceil(float(re.findall(r'viewBox="0 0 (\S+)', svg)[0]) * text_pixels / smallest)
