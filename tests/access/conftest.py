import pytest

from tests.support.apis import both_apis


@pytest.fixture(scope="module")
def apis(tmp_path_factory):
    with both_apis(tmp_path_factory.mktemp("apis")) as running:
        yield running
