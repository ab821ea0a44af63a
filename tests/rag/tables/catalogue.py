"""A shop's catalogue of 320 rows, as its owner would export it."""

from itertools import product

from balie_rag.tables.table import Table

HEADER = ["Código", "Produto", "Cor", "Tamanho", "Preço", "Estoque"]
PRICES = {
    "Camiseta Básica": "49,90",
    "Camiseta Estampada": "69,90",
    "Camisa Polo": "99,00",
    "Regata": "39,90",
    "Moletom com Bolso": "189,90",
    "Bermuda Jeans": "119,90",
    "Calça Jeans": "159,90",
    "Calça de Moletom": "129,90",
    "Vestido Longo": "219,00",
    "Saia Plissada": "139,00",
    "Jaqueta de Couro": "1.234,56",
    "Pijama": "60,00",
    "Blusa de Lã": "149,90",
    "Short de Corrida": "60,01",
    "Colete": "179,90",
    "Casaco": "399,00",
}
COLOURS = ["Branca", "Preta", "Azul Marinho", "Cinza"]
SIZES = ["PP", "P", "M", "G", "GG"]
ROWS = [
    [f"{number:05}", name, colour, size, f"R$ {PRICES[name]}", str(number * 7 % 43)]
    for number, (name, colour, size) in enumerate(product(PRICES, COLOURS, SIZES), start=1)
]


def as_csv(rows=ROWS, header=HEADER):
    return "\r\n".join(";".join(row) for row in [header, *rows]).encode("cp1252")


def table_of(header, rows, lang="pt"):
    """As it comes back from the database."""
    return Table.from_bytes(Table.of(header, rows, lang).to_bytes())
