import gc
import os
import shutil

import pytest
from dbt_common.tests import enable_test_caching
from hypothesis import HealthCheck, Phase, settings

from agentmart.home import Home
from agentmart.load import initialize
from agentmart.transform import keys
from support import Site

pytest.register_assert_rewrite("served")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# With dbt and the frameworks imported, each full collection is slow.
gc.set_threshold(50_000)
enable_test_caching()  # Of parsed Jinja, between the builds of one process.


@pytest.fixture(scope="session", autouse=True)
def _clean_environment():
    for name in [name for name in os.environ if name.startswith("AGENTMART_") and name != "AGENTMART_SOAK"]:
        del os.environ[name]
    os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1,localhost"


@pytest.fixture(scope="session")
def new_site(tmp_path_factory):
    """Makes homes by copying one, because each `init` runs dbt."""
    template = Home.at(tmp_path_factory.mktemp("template"))
    initialize(template)

    def make(like=None):
        root = tmp_path_factory.mktemp("site") / "home"
        shutil.copytree(like.root if like else template.root, root, symlinks=True)
        return Site(Home.at(root))

    return make


@pytest.fixture(scope="session")
def priced_site(new_site):
    """A home to copy, with prices for the stand-in provider's models."""
    import served  # Here, so that its asserts are rewritten.

    site = new_site()
    served.seed_prices(site)
    site.load()
    return site


@pytest.fixture
def tiny_key_files(monkeypatch):
    """Has a few records stand for a long history."""
    monkeypatch.setattr(keys, "UNINDEXED_ROWS", 1)
    monkeypatch.setattr(keys, "FILE_KEYS", 2)


@pytest.fixture
def site(new_site):
    site = new_site()
    yield site
    site.kill_daemons()
