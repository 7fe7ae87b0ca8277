"""A table that renders as text in a terminal and as HTML in a notebook, without pandas."""

from collections.abc import Iterable, Sequence
from html import escape

from dtwlib.widgets import Widget


class Table(Widget):
    """A table with a header row.

    Parameters
    ----------
    header : sequence of str, of length n_columns
    rows : iterable of rows, each of length n_columns
        Floats are formatted with two decimals.
    fold : str, optional
        If given, the HTML table is collapsed under this title.

    Examples
    --------
    >>> Table(["method", "error"], [("band", 4.9), ("LDTW", 13.7)])
    method  error
    band    4.90
    LDTW    13.70
    """

    def __init__(self, header: Sequence[str], rows: Iterable[Iterable], fold: str = "") -> None:
        cells = [
            [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row]
            for row in rows
        ]
        self.rows, self.fold = [list(header), *cells], fold

    def __repr__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        padded = (map(str.ljust, row, widths, strict=True) for row in self.rows)
        return "\n".join("  ".join(row).rstrip() for row in padded)

    def html(self, channel: str = "") -> str:
        """Render the table as static HTML, with every cell escaped.

        Parameters
        ----------
        channel : str, optional
            Unused: a table has no script, and sends no request to Python.

        Returns
        -------
        str

        Examples
        --------
        >>> "a &lt; b" in Table(["test"], [["a < b"]]).html()
        True
        """

        def render_cell(cell: str, tag: str) -> str:
            is_number = tag == "td" and cell.lstrip("+-−")[:1].isdigit()
            style = "text-align: left" + "; white-space: nowrap" * is_number  # for its interval
            return f'<{tag} style="{style}">{escape(cell)}</{tag}>'

        def render_row(row: list[str], tag: str) -> str:
            return f"<tr>{''.join(render_cell(cell, tag) for cell in row)}</tr>"

        head, body = (
            render_row(self.rows[0], "th"),
            "".join(render_row(row, "td") for row in self.rows[1:]),
        )
        table = f'<table class="dataframe"><thead>{head}</thead><tbody>{body}</tbody></table>'
        if self.fold:
            return f"<details><summary>{escape(self.fold)}</summary>{table}</details>"
        return table
