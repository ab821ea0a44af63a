"""How much one file may cost."""

from pydantic import Field

from balie_kit.config_file import Section

MB = 1024 * 1024


class Limits(Section):
    max_file_mb: float = Field(default=50, gt=0)
    max_pages: int = Field(default=2000, gt=0)
    max_unpacked_mb: float = Field(default=200, gt=0)
    parse_seconds: float = Field(default=120, gt=0, le=86_400)
    parse_memory_mb: int = Field(default=1024, ge=128)
    max_ocr_pages: int = Field(default=200, gt=0)
    ocr_seconds_per_page: float = Field(default=60, gt=0, le=86_400)
    ocr_languages: str = Field(default="por+nld+spa+eng", pattern=r"^\w+(\+\w+)*$")
    fetch_seconds: float = Field(default=30, gt=0)
    max_redirects: int = Field(default=5, ge=0)

    @property
    def max_bytes(self) -> int:
        return int(self.max_file_mb * MB)

    @property
    def too_large(self) -> str:
        return f"it is larger than the limit of {self.max_file_mb:g} MB (max_file_mb)."
