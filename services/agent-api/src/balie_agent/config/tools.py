"""A business's own tools."""

from balie_kit.config_file import Section


class CustomTool(Section):
    description: str
