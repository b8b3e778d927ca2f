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


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Tests share one cache, so that each library is prepared once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCLASSIFY_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def own_cache(tmp_path_factory, monkeypatch):
    """An empty cache, for a test of what happens the first time."""
    monkeypatch.setenv("SCLASSIFY_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(autouse=True)
def no_leaked_pool():
    yield
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("ThreadPoolExecutor")]
