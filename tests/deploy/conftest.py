import os
import subprocess
import uuid

import pytest

from tests.support.outside import program
from veche_pipeline.models.small.settings import SmallModelSettings


@pytest.fixture(scope="session")
def image():
    """The variables of a machine that has the small models, as the image has."""
    subprocess.run([program("veche"), "models"], check=True)
    return {"PATH": os.environ["PATH"], "VECHE_CACHE": str(SmallModelSettings().cache)}


@pytest.fixture
def prefix():
    return f"test-{uuid.uuid4().hex[:8]}"
