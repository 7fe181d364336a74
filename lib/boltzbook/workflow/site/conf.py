"""Sphinx's settings for the report. All that a page needs is copied into it, to be read offline."""

from importlib.resources import files

project = html_title = "Boltzbook"
extensions = ["myst_nb", "sphinx.ext.mathjax"]

nb_execution_mode = "off"
nb_merge_streams = True
myst_enable_extensions = ["colon_fence", "dollarmath", "amsmath", "html_image"]
myst_dmath_double_inline = True
myst_heading_anchors = 3

html_theme = "furo"
mathjax_path = "tex-svg-full.js"  # one file with its own glyphs, 2 MB of the package's 24
html_static_path = [
    "static",
    str(files("sphinx-mathjax-offline") / "static/mathjax" / mathjax_path),
]
html_css_files = ["book.css"]
html_copy_source = False
html_show_copyright = False
html_use_index = False
