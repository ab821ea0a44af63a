"""Desks between the stand-ins or, when a service's key is given, the real service.

The tests look only at what Balie's API says, so the very same lines run against both.
"""

import io
import os

import pytest
from PIL import Image

from tests.integration.whatsapp_line import whatsapp_line
from tests.support.whatsapp import watched_desk


@pytest.fixture(scope="module")
def line(tmp_path_factory, demo_rag):
    with whatsapp_line(tmp_path_factory.mktemp("desk"), demo_rag) as it:
        yield it


@pytest.fixture(scope="module")
def drafting_desk(tmp_path_factory, demo_rag):
    """Its WhatsApp is always the stand-in. A real model ignores what is scripted on `.claude`."""
    key = os.environ.get("BALIE_TEST_ANTHROPIC_API_KEY")
    real = {"anthropic_api_key": key, "anthropic_base_url": None} if key else {}
    agent = {"draft_only": True, "show_attachments_to_model": True}
    with watched_desk(tmp_path_factory.mktemp("desk"), demo_rag, agent=agent, **real) as desk:
        yield desk


@pytest.fixture(scope="session")
def photo():
    """A real JPEG, since real services look inside."""
    file = io.BytesIO()
    Image.radial_gradient("L").convert("RGB").save(file, "JPEG")
    return file.getvalue()
