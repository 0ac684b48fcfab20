"""Each way to install, tried outside the checkout. Those that use git see only what is committed."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import Terminal, eventually
from zhtop import __version__

PROJECT = Path(__file__).parents[2]
GIT_URL = f"git+file://{PROJECT}"
OLD_PYTHON = "/usr/bin/python3"  # Debian 12's, which is 3.11
NEW_PYTHON = os.path.realpath(sys.executable)


def run(*command, **options):
    return subprocess.run(
        [str(part) for part in command], check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def works(*zhtop):
    assert run(*zhtop, "--version", cwd="/").strip() == f"zhtop {__version__}"
    assert json.loads(run(*zhtop, "json", "--count=1", cwd="/"))["cpus"][0]["tasks"] is not None
    with Terminal("env", "-C", "/", *zhtop) as terminal:
        assert "internal error" not in terminal.ready().shows("LIVE", "? help")
        terminal.send("q")
        assert terminal.exits() == 0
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


def pip_install(python, venv, wanted):
    run(python, "-m", "venv", "--without-pip", venv)
    command = [sys.executable, "-m", "pip", "--python", venv, "install", "--quiet", "--no-compile", wanted]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(wheel, tmp_path, source):
    done = pip_install(sys.executable, tmp_path, wheel if source == "wheel" else GIT_URL)
    assert done.returncode == 0, done.stderr
    works(tmp_path / "bin/zhtop")


def test_pipx_from_git(tmp_path, monkeypatch):
    done = pip_install(sys.executable, tmp_path, "pipx")
    assert done.returncode == 0, done.stderr
    for name, folder in (("PIPX_HOME", "pipx"), ("PIPX_BIN_DIR", "bin"), ("PIPX_MAN_DIR", "man")):
        monkeypatch.setenv(name, str(tmp_path / folder))
    run(tmp_path / "bin/pipx", "install", "--python", NEW_PYTHON, GIT_URL)
    works(tmp_path / "bin/zhtop")


def test_pip_refuses_an_older_python(wheel, tmp_path):
    done = pip_install(OLD_PYTHON, tmp_path, wheel)
    assert done.returncode != 0
    assert "requires a different Python" in done.stderr
    assert ">=3.15" in done.stderr


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A fresh clone. On PATH come a python3 that fails as pyenv's can, and then Debian's."""
    run("git", "clone", "--quiet", PROJECT, tmp_path / "clone")
    script(tmp_path / "shims/python3", "echo \"pyenv: version '3.15' is not installed\" >&2; exit 1")
    monkeypatch.setenv("PATH", f"{tmp_path}/shims:{tmp_path}/bin:/usr/bin:/bin")
    monkeypatch.chdir(tmp_path / "clone")
    for name in ("MAKEFLAGS", "MAKELEVEL", "ARGS", "PYTHON"):  # those of the make that runs these tests
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "clone"


def assert_make_refuses(*arguments):
    done = subprocess.run(["make", *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert "needs Python 3.15" in line
    assert "make executable" in line


@pytest.mark.parametrize("target", ["run", "test"])
def test_make_says_what_to_do_on_an_older_python(clone, target):
    assert_make_refuses(target)
    assert not (clone / ".venv").exists()


def test_make_prefers_the_python_that_is_tested(clone, tmp_path):
    for name in ("python3", "python3.15"):
        script(tmp_path / "bin" / name, f'exec {NEW_PYTHON} "$@"')
    assert f'"{tmp_path}/bin/python3.15" -m venv' in run("make", "--dry-run", "run")


def test_make_run_finds_python_replaces_an_old_venv_and_opens_the_screen(clone, tmp_path):
    script(tmp_path / "bin/python3.15", f'exec {NEW_PYTHON} "$@"')
    run(OLD_PYTHON, "-m", "venv", "--without-pip", ".venv")
    script(clone / ".venv/bin/pip", "exit 1")
    (clone / ".venv/run").touch()
    with Terminal("make", "run") as terminal:
        terminal.shows("LIVE", "? help", timeout=300)
        terminal.ready().send("q")
        assert terminal.exits() == 0
    assert run("make", "run", "ARGS=--version") == f"zhtop {__version__}\n", "the second run installs nothing"
    assert_make_refuses("run", f"PYTHON={OLD_PYTHON}")


@pytest.fixture(scope="module")
def single_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("dist") / "zhtop"
    run(PROJECT / "tools/build-executable.sh", path)
    return path


@pytest.fixture(scope="module")
def old_root(single_file, tmp_path_factory):
    """CentOS 7's glibc 2.17 and busybox, and nothing else."""
    sysroot = PROJECT / "build/glibc-2.17"
    run(PROJECT / "tools/conda-env.sh", sysroot, "sysroot_linux-64=2.17")
    root = tmp_path_factory.mktemp("root")
    for name in ("bin", "lib64", "tmp", "proc", "sys", "dev"):
        (root / name).mkdir()
    for library in (sysroot / "x86_64-conda-linux-gnu/sysroot/lib64").glob("*.so*"):
        if library.is_file():
            shutil.copy(library, root / "lib64")
    shutil.copy(shutil.which("busybox"), root / "bin")
    run("chroot", root, "/bin/busybox", "--install", "-s", "/bin")
    shutil.copy(single_file, root)
    assert "2.17" in run("chroot", root, "/lib64/libc.so.6").splitlines()[0]
    return root


def inside(root, *command, tmp_options=None):
    mounts = [f"mount --rbind /{name} {root}/{name}" for name in ("proc", "sys", "dev")]
    if tmp_options:
        mounts.append(f"mount -t tmpfs -o {tmp_options} tmp {root}/tmp")
    enter = f'exec env PATH=/bin TMPDIR=/tmp /usr/sbin/chroot {root} "$@"'
    return "unshare", "--mount", "sh", "-ec", "; ".join([*mounts, enter]), "-", *command


def test_the_single_file_needs_only_glibc_2_17(old_root):
    works(*inside(old_root, "/zhtop"))
    # No one command loads everything, so each extension and each module of zhtop is loaded here, none lazily.
    (python,) = old_root.glob("tmp/zhtop-*/libexec/zhtop")
    load_all = """if True:
        import ctypes, importlib, pathlib, pkgutil, sys
        sys.set_lazy_imports_filter(lambda importer, *_: not importer.startswith("zhtop"))
        import compression.zstd, psutil, zhtop
        for extension in pathlib.Path(sys.prefix).rglob("*.so"):
            ctypes.CDLL(extension)
        for module in pkgutil.walk_packages(zhtop.__path__, "zhtop."):
            if module.name != "zhtop.__main__":
                importlib.import_module(module.name)
        print(sys.version, psutil.Process().name())"""
    printed = run(*inside(old_root, f"/{python.relative_to(old_root)}", "-IBc", load_all)).split()
    assert printed[0].startswith("3.15.")
    assert printed[-1] == "zhtop"
    assert not [*old_root.glob("tmp/**/readline*.so"), *old_root.glob("tmp/**/libreadline*")]


@pytest.mark.parametrize(
    ("options", "says"), [("noexec", "is mounted noexec"), ("size=2m", "is full"), ("ro", "cannot write")]
)
def test_an_unusable_tmp_says_what_to_do(old_root, options, says):
    done = subprocess.run(inside(old_root, "/zhtop", "--version", tmp_options=options), capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert says in done.stderr
    assert "TMPDIR=" in done.stderr


def test_the_single_file_ignores_other_python_code(single_file, tmp_path):
    (tmp_path / "argparse.py").write_text("raise SystemExit('the wrong argparse')")
    environment = os.environ | dict.fromkeys(("TMPDIR", "PYTHONPATH", "PYTHONHOME"), str(tmp_path))
    assert run(single_file, "--version", cwd=tmp_path, env=environment) == f"zhtop {__version__}\n"


def test_pair_runs_from_the_single_file_and_tmux_keeps_its_own_libraries(single_file, tmp_path, monkeypatch):
    tmux = tmp_path / "bin/tmux"  # the real one, with a server that no other test shares
    script(tmux, f'TMUX_TMPDIR={tmp_path} exec {shutil.which("tmux")} "$@"')
    monkeypatch.setenv("PATH", f"{tmux.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Terminal(single_file, "pair", "--idle=1m", size=(200, 40)) as terminal:
        terminal.shows("REC", f"join: {single_file} pair")
        pids = run(tmux, "-L", "zhtop-pair", "display", "-p", "#{pid} #{pane_pid}").split()
        server, screen = (Path("/proc", pid) for pid in pids)
        (unpacked,) = (bytes(path) for path in tmp_path.glob("zhtop-*"))
        assert (screen / "comm").read_text() == "zhtop\n"
        assert unpacked in (screen / "maps").read_bytes()
        assert unpacked not in (server / "maps").read_bytes() + (server / "environ").read_bytes()
        eventually(lambda: terminal.send("m") or "heat shows" in terminal.read(1))
        terminal.send("q")
        assert terminal.exits() == 0
