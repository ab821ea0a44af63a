"""What the reports need from the RAG API."""

from collections.abc import Awaitable, Callable

from balie_contracts.documents import DocumentRequest

# The account and the texts; gives a unit vector for each.
Embed = Callable[[str, list[str]], Awaitable[list[list[float]]]]
# The account, collection, document id and document.
StoreDocument = Callable[[str, str, str, DocumentRequest], Awaitable[object]]
