import os
import threading

import pytest
from hypothesis import HealthCheck, settings
from support import World

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SCLASSIFY_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(autouse=True)
def no_leaked_pool():
    yield
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("ThreadPoolExecutor")]
