import os

import pytest


@pytest.fixture
def environment(dsn, tmp_path):
    return os.environ | {"VECHE_POSTGRES": dsn, "VECHE_DATA": str(tmp_path / "data")}
