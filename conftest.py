"""Lets the tests and doctests run on an install that lacks some of the extras."""

import pytest

from rarebird.extras import installed

_FILES = {
    "torch": ["*/neural/*", "*/pretraining/*", "*/test_networks.py", "*/test_photos.py"],
    "transformers": ["*/test_text.py"],
    "distributed": ["*/test_cluster.py"],
    "fastapi": ["*/web/*"],
    "playwright": ["*/test_browser.py"],
}
collect_ignore_glob = [
    own for name, files in _FILES.items() if not installed(name) for own in files
]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except Exception as error:
        if not installed("torch") and ('".[deep]"' in str(error) or "named 'torch'" in str(error)):
            pytest.skip("It needs the deep extra")
        raise
