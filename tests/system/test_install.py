"""Each way to install, tried outside the checkout."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import Terminal
from zhtop import __version__

PROJECT = Path(__file__).parents[2]
EXECUTABLE = PROJECT / "dist/zhtop"


def run(*command, **options):
    return subprocess.run(
        [str(part) for part in command], check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def conda(name, *packages):
    prefix = PROJECT / "build" / name
    if not prefix.exists():
        run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge", *packages)
    return prefix


def works(*zhtop):
    assert run(*zhtop, "--version", cwd="/").strip() == f"zhtop {__version__}"
    assert json.loads(run(*zhtop, "json", "--count=1", cwd="/"))["cpus"][0]["tasks"] is not None
    with Terminal("env", "-C", "/", *zhtop, "demo", "--theme=light") as terminal:
        terminal.ready().send("w")
        assert "internal error" not in terminal.shows("mem_cgroup_nr_lru_pages", "kernel stacks", "100%")
        terminal.send("T")
        terminal.shows("theme 16-colour")
        terminal.send("q")
        assert terminal.exits() == 0


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--outdir", folder, PROJECT)  # by way of the sdist
    return next(folder.glob("*.whl"))


def test_the_wheel_has_no_kernel_module_and_a_small_demo(wheel):
    sizes = {item.filename: item.file_size for item in zipfile.ZipFile(wheel).infolist()}
    assert {Path(name).suffix for name in sizes if name.startswith("zhtop/")} == {".py", ".toml", ".zht"}
    assert sizes["zhtop/demo.zht"] < 1_000_000


@pytest.mark.parametrize("python", ["python=3.10", "python"], ids=["oldest", "newest"])
@pytest.mark.parametrize("way", ["wheel", "pip from git", "pipx from git"])
def test_installs(wheel, tmp_path, monkeypatch, python, way):
    run(conda(python.replace("=", ""), python) / "bin/python", "-m", "venv", tmp_path)
    wanted = {"wheel": wheel, "pip from git": f"git+file://{PROJECT}", "pipx from git": "pipx"}[way]
    run(tmp_path / "bin/pip", "install", "--quiet", wanted)
    if wanted == "pipx":
        for name, folder in (("PIPX_HOME", "pipx"), ("PIPX_BIN_DIR", "bin"), ("PIPX_MAN_DIR", "man")):
            monkeypatch.setenv(name, str(tmp_path / folder))
        run(tmp_path / "bin/pipx", "install", f"git+file://{PROJECT}")
    works(tmp_path / "bin/zhtop")


@pytest.fixture(scope="module")
def old_root(tmp_path_factory):
    """CentOS 7's glibc 2.17 and busybox, and nothing else."""
    run(PROJECT / "tools/build-executable.sh")
    root = tmp_path_factory.mktemp("root")
    libraries = conda("glibc-2.17", "sysroot_linux-64=2.17") / "x86_64-conda-linux-gnu/sysroot/lib64"
    (root / "lib64").mkdir()
    for library in libraries.glob("*.so*"):
        if library.is_file():
            shutil.copy(library, root / "lib64")
    for name in ("bin", "tmp", "proc", "sys", "dev"):
        (root / name).mkdir()
    shutil.copy(shutil.which("busybox"), root / "bin")
    run("chroot", root, "/bin/busybox", "--install", "-s", "/bin")
    shutil.copy(EXECUTABLE, root)
    assert "2.17" in run("chroot", root, "/lib64/libc.so.6").splitlines()[0]
    return root


def inside(root, tmp_options):
    mounts = "; ".join(f"mount --rbind /{name} {root}/{name}" for name in ("proc", "sys", "dev"))
    mounts += f"; mount -t tmpfs -o {tmp_options} tmp {root}/tmp"
    script = f'{mounts}; exec env PATH=/bin /usr/sbin/chroot {root} /zhtop "$@"'
    return "unshare", "--mount", "sh", "-ec", script, "-"


def test_the_executable_needs_only_glibc_2_17(old_root):
    works(*inside(old_root, "size=300m"))


@pytest.mark.parametrize(
    ("options", "says"), [("noexec", "is mounted noexec"), ("size=2m", "is full"), ("ro", "cannot write")]
)
def test_an_unusable_tmp_says_what_to_do(old_root, options, says):
    done = subprocess.run([*inside(old_root, options), "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert says in done.stderr
    assert "TMPDIR=" in done.stderr
