"""A finished table: text cells, a title and a note, in every format that the book needs."""

import html
import re
from dataclasses import dataclass

import pandas as pd
from tabulate import LATEX_ESCAPE_RULES, tabulate

NOT_RUN = "not run"


@dataclass(frozen=True, eq=False)
class Table:
    """Shows as HTML in a notebook. The note travels with the cells, in every format."""

    title: str
    frame: pd.DataFrame
    note: str = ""

    def markdown(self) -> str:
        body = _tabulate(self.frame.map(_plain).rename(columns=_plain), "pipe")
        parts = [f"**{_plain(self.title)}**", body, _plain(self.note)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        """A `table` environment. It needs the packages booktabs and adjustbox."""
        caption = f"{self.title}. {self.note}".strip().translate(str.maketrans(LATEX_ESCAPE_RULES))
        lines = [
            r"% Needs \usepackage{booktabs,adjustbox}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            r"\begin{adjustbox}{max width=\textwidth}",
            _tabulate(self.frame, "latex_booktabs"),
            r"\end{adjustbox}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _repr_html_(self) -> str:
        def cell(tag: str, text: str) -> str:
            faint = "; opacity: 0.5" if text == NOT_RUN else ""
            return f'<{tag} style="text-align: left{faint}">{html.escape(text)}</{tag}>'

        head = "".join(cell("th", name) for name in self.frame.columns)
        body = "\n".join(
            f"<tr>{''.join(cell('td', text) for text in row)}</tr>" for row in self.frame.to_numpy()
        )
        return (
            f"<p><b>{html.escape(self.title)}</b></p>\n"
            f'<table class="dataframe">\n<thead><tr>{head}</tr></thead>\n'
            f"<tbody>\n{body}\n</tbody>\n</table>\n<p><small>{html.escape(self.note)}</small></p>"
        )

    def __repr__(self) -> str:
        return f"{self.title}\n{_tabulate(self.frame, 'simple')}\n{self.note}".rstrip()


def _tabulate(frame: pd.DataFrame, style: str) -> str:
    return tabulate(frame.to_numpy(), list(frame.columns), style, disable_numparse=True)


def _plain(text: str) -> str:
    """Text that Markdown leaves as text: a profile's name is its user's."""
    return re.sub(r"[\\`*|<>]|\](?=\()", r"\\\g<0>", text)
