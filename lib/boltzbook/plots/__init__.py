"""Figures as plain functions, in one style. Importing this needs no torch."""

from boltzbook.plots.images import filter_images, montage, show_filters, show_images, show_rows
from boltzbook.plots.listing import source
from boltzbook.plots.style import COLOURS, METHOD_COLOURS, METHOD_NAMES, use_style

__all__ = [
    "COLOURS",
    "METHOD_COLOURS",
    "METHOD_NAMES",
    "filter_images",
    "montage",
    "show_filters",
    "show_images",
    "show_rows",
    "source",
    "use_style",
]
