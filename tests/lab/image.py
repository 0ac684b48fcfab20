"""Builds and caches the guest's disks: Debian's, and a small one with zhtop and its Python."""

import fcntl
import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

LAB = Path(__file__).parent
PROJECT = LAB.parent.parent
# Checkouts share Debian's disk. Each keeps its own zhtop.
SYSTEM_CACHE = Path.home() / ".cache/zhtop-lab"
TOOLS_CACHE = PROJECT / "build/lab"
# The bundle's interpreter. Debian's own Python is too old for zhtop, and runs only the agent.
GUEST_PYTHON = "/opt/lab/libexec/zhtop"
# The other names that the fault helper plays.
ROLES = ("kubelet", "train", "spinner")


def run(*command):
    subprocess.run([str(part) for part in command], check=True)


def cached(home, inputs, build):
    """The directory in `home` that `build` filled from these very inputs."""
    digest = hashlib.sha256()
    for path in sorted(inputs):
        if path.is_file():
            digest.update(bytes(path.relative_to(PROJECT)) + path.read_bytes())
    directory = home / f"built-{digest.hexdigest()[:12]}"
    home.mkdir(parents=True, exist_ok=True)
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            for outdated in home.glob("built-*"):
                shutil.rmtree(outdated)
            partial = home / "built-partly"
            partial.mkdir()
            build(partial)
            partial.rename(directory)
    return directory


def system():
    inputs = [LAB / "build-image.sh", LAB / "guest/init", LAB / "guest/agent.service", *(LAB / "modules").iterdir()]
    return cached(SYSTEM_CACHE, inputs, lambda out: run("bash", LAB / "build-image.sh", out))


def _build_tools(out):
    with tempfile.TemporaryDirectory() as temporary:
        disk = Path(temporary) / "disk"
        run(PROJECT / "tools/build-bundle.sh", disk)
        (disk / "bin").mkdir()
        (disk / "bin/zhtop").write_text(f"#!{GUEST_PYTHON} -IB\nimport zhtop.__main__\n")
        (disk / "bin/zhtop").chmod(0o755)
        run("gcc", "-O2", "-static", "-o", disk / "bin/fault", LAB / "guest/fault.c")
        for role in ROLES:
            shutil.copy(disk / "bin/fault", disk / "bin" / role)
        shutil.copy(LAB / "guest/agent.py", disk)
        shutil.copy(LAB / "guest/recreate", disk / "bin")
        run("mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", disk, out / "tools.img", "300M")


def tools():
    sources = [path for path in (PROJECT / "zhtop").rglob("*") if "__pycache__" not in path.parts]
    recipe = [Path(__file__), PROJECT / "tools/build-bundle.sh", PROJECT / "pyproject.toml"]
    inputs = [*sources, *recipe, *(PROJECT / "themes").iterdir(), *(LAB / "guest").iterdir()]
    return cached(TOOLS_CACHE, inputs, _build_tools) / "tools.img"
