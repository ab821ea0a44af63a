"""Finds the figures in a text: links, dates, times, codes, amounts and quantities."""

from functools import lru_cache

from balie_kit.checking.figures.dates import read_dates, read_times
from balie_kit.checking.figures.identifiers import read_addresses, read_codes, read_digit_strings
from balie_kit.checking.figures.quantities import read_quantities, skip_list_numbers
from balie_kit.checking.figures.scanner import Fact, Figure, Scanner
from balie_kit.language import detect_language


@lru_cache(maxsize=2048)
def facts_in(text: str, lang: str | None = None) -> frozenset[Fact]:
    """All that a text proves. Cached, as the same passages and policy come back all day."""
    figures = figures_in(text, detect_language(text) or lang)
    return frozenset().union(*(figure.shows for figure in figures))


def figures_in(text: str, lang: str | None) -> list[Figure]:
    """In reading order. With no `lang`, a figure has the meanings that any language gives it."""
    scanner = Scanner(text, lang)
    # The most particular form first: each reader takes what it finds away from the next.
    read_addresses(scanner)
    if scanner.has_digits:
        skip_list_numbers(scanner)
        read_dates(scanner)
        read_times(scanner)
        read_digit_strings(scanner)
    read_codes(scanner)
    read_quantities(scanner)
    return sorted(scanner.figures, key=lambda figure: figure.start)
