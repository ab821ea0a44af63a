"""The rows that a question names, found without a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from balie_contracts.tables import TableRows
from balie_rag.tables.column import Array, Column, Mask, plain
from balie_rag.tables.notation import Notation, measure
from balie_rag.tables.question import PRICE_WORDS, STOCK_WORDS, Asked, Bound, Kind, Word
from balie_rag.tables.table import Table
from balie_rag.tables.words import WORD, adjective_forms, number_forms, slips

_MOST_ROWS, _MOST_EXTREMES = 10, 3
_PROSE, _ATTRIBUTE = 100, 14  # the usual length of a column's values, in letters
_PRODUCT_WORDS = frozenset(
    """produto producto product item artigo articulo artikel nome nombre naam name descricao
    descripcion description omschrijving modelo model titulo title titel servico servicio service
    dienst plano plan prato plato gerecht sku""".split()  # noqa: SIM905
)
_NOT_TODAYS = re.compile(r"\b(c[uo]sto|cost|antigo|anterior|old|compare)\b|\b(inkoop|advies|oud)")
_ON_SALE = re.compile(
    r"^(por|voor|now)$|^(?!.*(korting|desconto|descuento|discount))"
    r".*\b(promo|oferta|actie|aanbieding|sale\b)"
)


@dataclass
class _Term:
    """What the question says about one column."""

    rows: Mask
    column: int  # where it mostly is
    words: int = 1
    alternatives: Mask | bool = False  # the rows of what came before an `or`


@dataclass
class Match:
    table: Table
    terms: list[_Term] = field(default_factory=list)
    bounds: int = 0
    unknown: int = 0  # words that the table has nothing to say about
    # One of them stands against a known word, as "roxa" does in "camiseta roxa".
    has_unknown_variant: bool = False
    is_only_near: bool = False  # no row has everything that was asked for
    named: list[int] = field(default_factory=list)  # the columns that it mentions
    names_column: bool = False  # or asks for the price in other words
    rows: Array = field(default_factory=lambda: np.zeros(0, int))
    limit: int = _MOST_ROWS

    @property
    def strength(self) -> int:
        return sum(term.words for term in self.terms) + 2 * self.bounds

    @property
    def is_complete(self) -> bool:
        return not self.unknown and not self.is_only_near

    @property
    def is_catalogue(self) -> bool:
        return is_catalogue(self.table)

    def shown(self) -> TableRows:
        """Of many rows, the products take turns; or the colours do, if those were asked for."""
        unsettled = (i for i in self.named if all(term.column != i for term in self.terms))
        asked = (i for i in unsettled if not _is_quantity(self.table.columns[i]))
        rows, column = self.rows, next(asked, _name_column(self.table))
        if len(rows) > self.limit and column is not None:
            values = self.table.columns[column].cells[rows]
            grouped = np.argsort(values, kind="stable")
            turn = np.empty(len(rows), int)  # 0 for each value's first row, 1 for its second
            turn[grouped] = np.arange(len(rows)) - np.searchsorted(values[grouped], values[grouped])
            rows = rows[np.sort(np.argsort(turn, kind="stable")[: self.limit])]
        return self.table.rows(rows[: self.limit], len(self.rows))


def match(table: Table, title: str, asked: Asked, earlier: Sequence[Asked] = ()) -> Match | None:
    """None if the question picks no rows. `earlier` are the messages before it, oldest first."""
    found = _read_words(table, title, asked)
    if not found.unknown and not asked.is_general and (found.terms or found.names_column):
        _go_on_from(found, title, earlier)
    price = _price_column(table, asked)
    limits = [(_column_for(bound, table, asked, price), bound) for bound in asked.bounds]
    masks = [term.rows | term.alternatives for term in found.terms]
    masks += [_within(column, bound) for column, bound in limits if column]
    found.bounds = len(masks) - len(found.terms) + bool(asked.direction and price)
    found.unknown += len(limits) + bool(asked.direction) - found.bounds
    # A price alone could as well pick from a table of shipping fees.
    if not found.terms and not (found.bounds and found.is_catalogue and not found.unknown):
        return None
    kept = np.ones(len(table), bool)
    for mask in masks:
        if (kept & mask).any():
            kept &= mask
        else:
            found.is_only_near = True
    found.rows = np.flatnonzero(kept)
    if price and (asked.direction or limits):
        found.rows = price.in_order(found.rows, descending=asked.direction < 0)
        found.limit = _MOST_EXTREMES if asked.direction else _MOST_ROWS
    return found


def _read_words(table: Table, title: str, asked: Asked) -> Match:
    found = Match(table)
    headers = {word for column in table.columns for word in _header(column)}
    headers |= PRICE_WORDS if _price_column(table, asked) else set()
    titles = set(WORD.findall(plain(title)))
    known: set[int] = set()
    unknown: list[int] = []
    for position, (word, kind) in enumerate(asked.words):
        before = asked.words[position - 1] if position else None
        after = asked.words[position + 1 : position + 2]
        counts = word.isdigit() and len(word) < 3 and after and _can_be_counted(table, after[0])
        if number_forms(word) & headers:
            found.names_column = True
            forms = number_forms(word)
            found.named += [i for i, column in enumerate(table.columns) if forms & _header(column)]
        elif kind != Kind.SUBJECT or (counts and position - 1 not in known):
            found.unknown += kind == Kind.OTHER_TOPIC
        elif term := _term(table, word, number_forms(word), is_adjective=position - 1 in known):
            is_joined = before is not None and before.kind == Kind.JOINER
            is_next, names = position - 1 in known, _name_column(table)
            _add(found.terms, term, is_joined=is_joined, is_next=is_next, names=names)
            found.unknown += table.columns[term.column].usual_length > _PROSE
            known.add(position)
        elif not number_forms(word) & titles:
            unknown.append(position)
    for position in unknown:
        is_beside = bool({position - 1, position + 1} & known)
        word = asked.words[position].text
        if is_beside and (term := _term(table, word, slips(word), is_adjective=False)):
            found.terms.append(term)
        else:
            found.unknown += 1
            found.has_unknown_variant |= is_beside
    # A bare number is more likely that of an order.
    if not found.names_column and all(asked.words[position].text.isdigit() for position in known):
        found.unknown += any(asked.words[position].text[0] != "0" for position in known)
    return found


def _can_be_counted(table: Table, word: Word) -> bool:
    """The number in "quero 2 camisetas" counts them. In "tv de 55 polegadas" it picks a row."""
    if word.kind != Kind.SUBJECT:
        return False
    holding = table.values_with(number_forms(word.text))
    cells = [table.columns[i].text(values[0]) for i, values in holding.items()]
    measure = re.compile(rf"\d ?{re.escape(word.text[:4])}")
    return not (cells and all(measure.search(plain(cell)) for cell in cells))


def _term(table: Table, word: str, forms: set[str], *, is_adjective: bool) -> _Term | None:
    values = table.values_with(forms)
    for column, inflected in table.values_with(adjective_forms(word)).items():
        # `branco` is as good as `branca` among colours, but a `bolso` is no `bolsa`.
        is_attribute = table.columns[column].usual_length < _ATTRIBUTE
        if (is_attribute and column != _name_column(table)) or (is_adjective and not values):
            values[column] = np.concatenate([values.get(column, inflected), inflected])
    values = {i: found for i, found in values.items() if not _is_quantity(table.columns[i])}
    # What a name or an attribute says outranks a mention in a description.
    short = {i: found for i, found in values.items() if table.columns[i].usual_length <= _PROSE}
    masks = {i: table.columns[i].rows_with(found) for i, found in (short or values).items()}
    if not masks:
        return None
    return _Term(reduce(np.logical_or, masks.values()), max(masks, key=lambda i: masks[i].sum()))


def _add(
    terms: list[_Term], new: _Term, *, is_joined: bool, is_next: bool, names: int | None
) -> None:
    """`is_joined` by an `or` or an `and` to the word before, or right `is_next` to it."""
    last = terms[-1] if terms else None
    if last is None or last.column != new.column:
        terms.append(new)
    elif (last.rows & new.rows).any():
        last.rows, last.words = last.rows & new.rows, last.words + 1
    elif is_joined or (is_next and new.column != names):  # "P, M": no row is both
        last.alternatives, last.rows = last.alternatives | last.rows, new.rows
    else:
        terms.append(new)


def _go_on_from(found: Match, title: str, earlier: Sequence[Asked]) -> None:
    """ "E na GG?" changes the size, and keeps the product and colour that were asked for before."""
    for asked in reversed(earlier):
        settled = {term.column for term in found.terms}
        if _name_column(found.table) in {None, *settled}:
            return
        before = _read_words(found.table, title, asked)
        if before.unknown:
            found.unknown += not found.terms or before.has_unknown_variant
            return
        found.terms[:0] = [term for term in before.terms if term.column not in settled]


def is_catalogue(table: Table) -> bool:
    return _name_column(table) is not None


def _header(column: Column) -> set[str]:
    words = {word for word in WORD.findall(plain(column.name)) if len(word) > 2}
    return words | {"prijs" for word in words if word.endswith("prijs")}  # as in `Verkoopprijs`


def _name_column(table: Table) -> int | None:
    named = [
        (index, _header(column))
        for index, column in enumerate(table.columns)
        if column.notation.type == "text" and column.usual_length <= _PROSE
    ]
    fitting = [(index, words) for index, words in named if words & _PRODUCT_WORDS]
    # A code names a product too, but it differs for each size.
    best = min(fitting, key=lambda each: ("sku" in each[1], len(each[1])), default=None)
    return best[0] if best else None


def _is_price(column: Column) -> bool:
    is_named = bool(_header(column) & PRICE_WORDS) or plain(column.name) in ("de", "por")
    is_money = column.notation.is_money or (is_named and not column.notation.unit)
    return column.notation.type == "number" and is_money


def _is_quantity(column: Column) -> bool:
    """Size 42 is not a price of 42, nor 42 in stock."""
    is_stock = column.notation.type == "number" and bool(_header(column) & STOCK_WORDS)
    return is_stock or _is_price(column)


def _price_column(table: Table, asked: Asked) -> Column | None:
    """The one that the question names, else the first that is called a price.

    A row that has a sale price costs that.
    """
    words = {word.text for word in asked.words} - PRICE_WORDS

    def fit(column: Column) -> tuple[bool, bool, bool]:
        header, is_past = _header(column), _NOT_TODAYS.search(plain(column.name))
        return bool(header & words), not is_past, bool(header & PRICE_WORDS)

    prices = list(filter(_is_price, table.columns))
    sale = next((column for column in prices if _ON_SALE.search(plain(column.name))), None)
    usual = max((column for column in prices if column is not sale), key=fit, default=sale)
    return sale.or_else(usual) if sale and usual and not _header(usual) & words else usual


def _column_for(bound: Bound, table: Table, asked: Asked, price: Column | None) -> Column | None:
    unit = bound.amount.unit
    numeric = [column for column in table.columns if column.notation.type == "number"]
    if Notation(unit=unit).is_money:
        return price if price and price.notation.unit in ("", unit) else None
    if unit:
        return next((column for column in numeric if _measure_of(column)[0] == unit), None)
    named = (c for c in numeric if asked.mentions(frozenset(_header(c) - STOCK_WORDS)))
    return next((column for column in named if not _is_price(column)), price)


def _measure_of(column: Column) -> tuple[str, float]:
    """That of its cells, or of its header, as in `Peso (kg)`."""
    last = "".join(WORD.findall(plain(column.name))[-1:])
    return (column.notation.unit, 1) if column.notation.unit else measure(last)


def _within(column: Column, bound: Bound) -> Mask:
    number = column.notation.value(bound.amount)
    is_measured = bound.amount.unit and not _is_price(column)
    return column.compared(bound.op, number / _measure_of(column)[1] if is_measured else number)
