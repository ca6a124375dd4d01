"""The built wheel, used from another folder."""

import os
import subprocess
import sys
import zipfile

import pytest

from support import BIN, REPO


@pytest.mark.slow
def test_the_wheel_runs_the_demo_and_writes_nothing_into_itself(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=REPO, check=True)
    site_packages = tmp_path / "site-packages"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site_packages)
    installed = sorted(site_packages.rglob("*"))
    env = os.environ | {"PYTHONPATH": str(site_packages), "PYTHONDONTWRITEBYTECODE": "1"}

    def output(*command):
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=True).stdout

    assert str(site_packages) in output(
        sys.executable, "-c", "from agentmart.transform.scaffold import PROJECT; print(PROJECT)"
    )
    printed = " ".join(output(BIN / "agentmart", "demo").split())
    assert "11:00:05 code-review-bot t-1002 claude-haiku anthropic run_tests 2300 0.0056" in printed
    assert "11:00:00 acme Trip Planner 4 0.5 300 910 990 0.07 true" in printed
    assert sorted(site_packages.rglob("*")) == installed
