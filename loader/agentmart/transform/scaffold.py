"""Makes a home, and keeps its copy of our dbt project current."""

import hashlib
import shutil
from pathlib import Path

from agentmart.errors import AgentmartError
from agentmart.home import STREAMS, Home
from agentmart.storage import privacy

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the dbt project; an editable install finds it in the checkout.
PROJECT = _PACKAGE / "project" if (_PACKAGE / "project").is_dir() else _PACKAGE.parents[1]

# Our folders, which a home holds under .agentmart/, and the user's own beside each.
FOLDERS = {"models": "models", "macros": "macros", "tests/dbt": "tests"}
_GENERATED = ("data/", "inbox/", "archive/", "target/", "logs/", "dbt_packages/", ".user.yml", "report.html")


def create(home: Home) -> list[str]:
    """Adds what the home lacks and overwrites nothing. Returns the files it wrote."""
    is_new = not (home.root / "dbt_project.yml").exists()
    if not (is_new or home.exists()):
        raise AgentmartError(f"{home.root} holds another dbt project. Give agentmart a folder of its own with --home.")
    project = (PROJECT / "dbt_project.yml").read_text()
    for ours, theirs in FOLDERS.items():
        project = project.replace(f"[{ours}]", f"[.agentmart/{ours}, {theirs}]")
    project = project.replace("vars: {}", "vars:\n  dimensions: [environment]")
    files = {
        "dbt_project.yml": project,
        "profiles.yml": (PROJECT / "profiles/profiles.yml").read_text(),
        ".gitignore": "".join(f"/{name}\n" for name in _GENERATED),
    } | {f"seeds/{seed.name}": seed.read_text() for seed in sorted((PROJECT / "seeds").glob("*.csv"))}
    missing = [name for name in files if not (home.root / name).exists()]
    for folder in ("seeds", "models"):
        (home.root / folder).mkdir(parents=True, exist_ok=True)
    if is_new and ".gitignore" not in missing:  # Or Git would take in the prompts.
        with (home.root / ".gitignore").open("a") as file:
            file.write("\n" + files[".gitignore"])
    for name in missing:
        (home.root / name).write_text(files[name])
    create_inbox(home)
    return missing


def create_inbox(home: Home) -> None:
    privacy.make_folders(home)
    for stream in STREAMS:
        (home.inbox / stream).mkdir(parents=True, exist_ok=True)


def is_current(home: Home) -> bool:
    stamp = home.root / ".agentmart/version"
    return stamp.is_file() and stamp.read_text() == _version()


def refresh(home: Home) -> bool:
    """Replaces .agentmart/ if other models are installed than it was copied from. Returns whether it did."""
    is_checkout = b".agentmart/" not in (home.root / "dbt_project.yml").read_bytes()
    if is_checkout or is_current(home):
        return False
    copy = home.root / ".agentmart"
    shutil.rmtree(copy, ignore_errors=True)
    for folder in FOLDERS:
        shutil.copytree(PROJECT / folder, copy / folder, copy_function=shutil.copyfile)
    if home.seeds.is_dir() and not (added := home.seeds / "price_adjustments.csv").exists():  # Older homes lack it.
        shutil.copyfile(PROJECT / "seeds" / added.name, added)
    (copy / ".gitignore").write_text("*\n")
    (copy / "version").write_text(_version())  # Last, so that an interrupted copy is done again.
    return True


def _version() -> str:
    digest = hashlib.sha256()
    for folder in FOLDERS:
        for path in sorted((PROJECT / folder).rglob("*.*")):
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()
