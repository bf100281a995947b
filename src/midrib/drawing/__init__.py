"""Drawing skeletons on pictures, and saving pictures."""

from midrib.drawing.canvas import (
    distinct_colours,
    draw_points,
    draw_text,
    draw_widths,
    shrunk,
    width_colours,
)
from midrib.drawing.encoding import encode_jpeg, encode_png

__all__ = [
    "distinct_colours",
    "draw_points",
    "draw_text",
    "draw_widths",
    "encode_jpeg",
    "encode_png",
    "shrunk",
    "width_colours",
]
