"""What all tests share: the --all option, property tests that repeat exactly, and toy speech."""

import pytest
from hypothesis import settings
from toy_world import World

from tbsr.runtime.parallel import local_workers

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="slow: needs --all"))


@pytest.fixture
def workers():
    with local_workers(2) as pool:
        yield pool


@pytest.fixture(scope="session")
def world():
    return World()
