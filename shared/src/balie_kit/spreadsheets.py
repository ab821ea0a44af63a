"""Keeps people's text from running as a formula in a CSV file."""

import re

# A spreadsheet that expects another separator ignores the quotes, so a cell can start mid-text.
_FORMULA = re.compile(r"""(^|[,;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])""")


def as_text_cell(text: str) -> str:
    """Puts an apostrophe wherever a spreadsheet could see the start of a formula."""
    return _FORMULA.sub(r"\1'", text)
