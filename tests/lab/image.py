"""Builds and caches the guest's disks: Debian's, and a small one with zhtop installed from its wheel."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LAB = Path(__file__).parent
PROJECT = LAB.parent.parent
CACHE = Path.home() / ".cache" / "zhtop-lab"
# The fault helper under the names that it plays.
ROLES = ("fault", "kubelet", "train", "spinner")


def run(*command):
    subprocess.run([str(part) for part in command], check=True)


def cached(name, inputs, build):
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(inputs) if path.is_file()))
    directory = CACHE / f"{name}-{digest.hexdigest()[:12]}"
    if not directory.exists():
        for outdated in CACHE.glob(f"{name}-*"):
            shutil.rmtree(outdated)
        partial = CACHE / f"{name}-partial"
        partial.mkdir(parents=True)
        build(partial)
        partial.rename(directory)
    return directory


def system():
    inputs = [LAB / "build-image.sh", LAB / "guest/init", LAB / "guest/agent.service", *(LAB / "modules").iterdir()]
    return cached("system", inputs, lambda out: run("bash", LAB / "build-image.sh", out))


def _build_tools(out):
    with tempfile.TemporaryDirectory() as temporary:
        disk = Path(temporary) / "disk"
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", temporary, PROJECT)
        wheel = next(Path(temporary).glob("*.whl"))
        options = ("--quiet", "--no-compile", "--python-version=3.11", "--only-binary=:all:")
        run(sys.executable, "-m", "pip", "install", *options, "--target", disk, wheel)
        run("/usr/bin/python3", "-m", "compileall", "-q", "-j0", disk)
        (disk / "bin/zhtop").write_text(
            "#!/usr/bin/python3\nimport sys\nsys.path[0] = '/opt/lab'\nimport zhtop.__main__\n"
        )
        for role in ROLES:
            run("gcc", "-O2", "-static", "-o", disk / "bin" / role, LAB / "guest/fault.c")
        shutil.copy(LAB / "guest/agent.py", disk)
        shutil.copy(LAB / "guest/recreate", disk / "bin")
        run("mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", disk, out / "tools.img", "200M")


def tools():
    sources = [path for path in (PROJECT / "zhtop").rglob("*") if "__pycache__" not in path.parts]
    inputs = [*sources, *(PROJECT / "themes").iterdir(), *(LAB / "guest").iterdir(), PROJECT / "pyproject.toml"]
    return cached("tools", inputs, _build_tools) / "tools.img"
