"""Installs a stack, runs it against the stand-in provider, and keeps what it emitted beside what was served.

`python tests/frameworks/recording.py STACK...` records those stacks anew, for `make test` to replay.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import asdict
from pathlib import Path

from provider.script import Script
from provider.server import serving

HERE = Path(__file__).resolve().parent
ENVIRONMENTS = HERE.parents[1] / ".venv-frameworks"
STACKS = {
    name: stack
    for path in sorted(HERE.glob("stacks/*/stacks.toml"))
    for name, about in tomllib.loads(path.read_text()).items()
    for stack in [about | {"folder": path.parent}]
}
# Attributes that describe the machine, or quote its source files.
LOCAL = re.compile(r"(process|host|os|code)\..*|exception\.stacktrace|user\.(email|account_\w+)")


def install(folder):
    """Makes the environment of a folder's stacks, unless it is current. Returns its path."""
    environment = ENVIRONMENTS / folder.name
    pins = next(path for name in ("requirements.txt", "package.json") if (path := folder / name).exists())
    stamp = environment / "installed"
    if not stamp.exists() or stamp.read_text() != pins.read_text():
        shutil.rmtree(environment, ignore_errors=True)
        if pins.name == "package.json":
            environment.mkdir(parents=True)
            shutil.copy(pins, environment)
            subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--silent"], cwd=environment, check=True)
        else:
            uv = [Path(sys.executable).with_name("uv"), "--quiet", "--no-config"]
            subprocess.run([*uv, "venv", "--python", sys.executable, environment], check=True)
            subprocess.run([*uv, "pip", "install", "--python", environment, "--requirement", pins], check=True)
        stamp.write_text(pins.read_text())
    return environment


def run(name, receiver=None):
    """A stack's OTLP exports, unless they go to the URL `receiver`, and the provider's log."""
    stack = STACKS[name]
    environment, script = install(stack["folder"]), Script(stack.get("tools", {}))
    with serving(script) as server, tempfile.TemporaryDirectory() as scratch:
        url = server.url
        # Node finds packages beside the script.
        shutil.copytree(stack["folder"], scratch, dirs_exist_ok=True)
        for shared in HERE.glob("stacks/common.*"):
            shutil.copy(shared, scratch)
        Path(scratch, "node_modules").symlink_to(environment / "node_modules")
        variables = {
            "PATH": f"{environment}/bin:{environment}/node_modules/.bin:{os.environ['PATH']}",
            "HOME": scratch,
            "PYTHONWARNINGS": "ignore",
            "DO_NOT_TRACK": "1",
            "HTTPS_PROXY": url,
            "NO_PROXY": "127.0.0.1,localhost",
            "NODE_USE_ENV_PROXY": "1",
            "OTEL_SERVICE_NAME": name,
            "OTEL_EXPORTER_OTLP_ENDPOINT": receiver or url,
            "OPENAI_BASE_URL": f"{url}/v1",
            "ANTHROPIC_BASE_URL": url,
            "GOOGLE_GEMINI_BASE_URL": url,
            **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"], "stand-in"),
            **{
                key: value.replace("{url}", url).replace("{otlp}", receiver or url)
                for key, value in stack.get("environment", {}).items()
            },
        }
        subprocess.run(stack["command"], cwd=scratch, env=variables, stdin=subprocess.DEVNULL, check=True, timeout=600)
    assert not server.refused, f"{name} tried to reach {set(server.refused)}: turn that off"
    text = json.dumps([without_local(export) for export in server.exports])
    text = re.sub("|".join(map(re.escape, [scratch, str(environment), sys.base_prefix, str(HERE)])), "", text)
    return {"exports": json.loads(text), "served": [asdict(call) for call in script.log]}


def without_local(value):
    if isinstance(value, list):
        return [without_local(v) for v in value if not (isinstance(v, dict) and LOCAL.fullmatch(v.get("key", "")))]
    return {key: without_local(v) for key, v in value.items()} if isinstance(value, dict) else value


def replay(name):
    return json.loads(gzip.decompress((HERE / f"recorded/{name}.json.gz").read_bytes()))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        (HERE / f"recorded/{name}.json.gz").write_bytes(gzip.compress(json.dumps(run(name)).encode(), mtime=0))
