"""What a sync of a website left out, and why."""

from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from balie_contracts.causes import cause_field

MOST_SKIPS_LISTED = 50  # for each reason

SkipReason = Literal[
    "failed",
    "empty",
    "missing",
    "limit",
    "robots",
    "noindex",
    "excluded",
    "duplicate",
    "redirected",
    "unsupported",
    "deleted",
]
SKIP_REASONS: dict[SkipReason, str] = {
    "failed": "could not be read",
    "empty": "empty, or made by JavaScript",
    "missing": "not found",
    "limit": "past max_pages",
    "robots": "forbidden by robots.txt",
    "noindex": "marked noindex",
    "excluded": "left out by include or exclude",
    "duplicate": "a copy of another page",
    "redirected": "leads elsewhere",
    "unsupported": "neither a web page nor a PDF",
    "deleted": "deleted by staff",
}


class SkippedPage(BaseModel):
    url: str
    reason: SkipReason
    detail: str | None = Field(None, description="The cause, or the page that it is a copy of.")
    detail_cause: ClassVar = cause_field("detail")

    def describe(self) -> str:
        detail = f" ({self.detail.rstrip('.')})" if self.detail else ""
        return f"{self.url}: {SKIP_REASONS[self.reason]}{detail}."
