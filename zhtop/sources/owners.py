"""From a cgroup path to the unit, container or pod that people know it by."""

import re

import msgspec

from zhtop.model.profile import Owner
from zhtop.model.text import clean
from zhtop.sources.root import Root

_CONTAINER = re.compile(r"(?:^|[/:-])(conmon-)?([0-9a-f]{64})(?=\.scope|/|$)")
_POD = re.compile(r"[/-]pod([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12})")
_UNIT_SUFFIXES = (".service", ".scope", ".mount", ".socket", ".swap")
_REMEMBERED = 4096


class _Labels(msgspec.Struct, rename={"labels": "Labels"}):
    labels: dict[str, str] | None = None


class _ContainerConfig(msgspec.Struct, rename={"name": "Name", "config": "Config"}):
    """Only the names. The same files hold the container's environment, which is never decoded."""

    name: str = ""
    config: _Labels | None = None
    annotations: dict[str, str] | None = None


_CONFIG_FILES = (
    "/var/lib/docker/containers/{}/config.v2.json",
    "/run/containerd/io.containerd.runtime.v2.task/k8s.io/{}/config.json",
    "/run/containers/storage/overlay-containers/{}/userdata/config.json",
    "/var/lib/containers/storage/overlay-containers/{}/userdata/config.json",
)
# Keys for the namespace, pod and container: containerd's, then Docker's and CRI-O's.
_POD_KEYS = (
    ("io.kubernetes.cri.sandbox-namespace", "io.kubernetes.cri.sandbox-name", "io.kubernetes.cri.container-name"),
    ("io.kubernetes.pod.namespace", "io.kubernetes.pod.name", "io.kubernetes.container.name"),
)


def parse_membership(raw: bytes) -> dict[str, str]:
    """/proc/PID/cgroup as controller -> path, with "" for the v2 hierarchy."""
    paths = {}
    for line in raw.decode(errors="surrogateescape").split("\n"):
        fields = line.split(":", 2)
        if len(fields) == 3:
            paths.update(dict.fromkeys(fields[1].split(","), fields[2].removesuffix(" (deleted)")))
    return paths


def naming_path(membership: dict[str, str]) -> str:
    paths = [membership.get(controller, "/") for controller in ("memory", "", "name=systemd")]
    return max(paths, key=lambda path: (bool(_CONTAINER.search(path)), _unit(path) is not None, path != "/"))


def _unit(path: str) -> str | None:
    units = [part for part in path.split("/") if part.endswith(_UNIT_SUFFIXES)]
    if not units:
        return None
    name = units[1] if len(units) > 1 and units[0].startswith("user@") else units[0]
    return clean(name)


def _owner_from_config(raw: bytes) -> Owner | None:
    try:
        config = msgspec.json.decode(raw, type=_ContainerConfig)
    except ValueError, msgspec.DecodeError, RecursionError:  # absent, or still being written
        return None
    keys = config.annotations or (config.config and config.config.labels) or {}
    for namespace, pod, container in _POD_KEYS:
        if pod in keys:
            return Owner("pod", clean(f"{keys.get(namespace, '?')}/{keys[pod]}"), clean(keys.get(container, "")))
    return Owner("container", clean(config.name.lstrip("/"))) if config.name else None


class Owners:
    """Remembers what it has named, since a container's files are gone once it is removed."""

    def __init__(self, root: Root) -> None:
        self._root = root
        self._named: dict[str, Owner] = {}

    def of(self, path: str) -> Owner:
        if owner := self._named.get(path):
            return owner
        pod = _POD.search(path)
        container = _CONTAINER.search(path)
        uid = pod[1].replace("_", "-") if pod else ""
        owner = self._container(container[2], bool(pod)) if container and not container[1] else None
        owner = owner or (self._pod(uid) if pod else None)
        if owner:
            if len(self._named) >= _REMEMBERED:
                self._named.clear()
            self._named[path] = owner
            return owner
        if pod:
            return Owner("pod", f"pod-{uid[:8]}")
        if container:
            return Owner("container", container[2][:12])
        if unit := _unit(path):
            return Owner("unit", unit)
        if path.startswith("/.."):  # outside zhtop's cgroup namespace, so the real path is not known
            return Owner()
        return Owner("cgroup", clean(path))

    def _container(self, identifier: str, in_pod: bool) -> Owner | None:
        for template in _CONFIG_FILES:
            if owner := _owner_from_config(self._root.optional(template.format(identifier))):
                return owner
        for name in self._root.listdir("/var/log/containers") if in_pod else ():
            # Long file names are cut, which shortens the id.
            match = re.fullmatch(r"([^_]+)_([^_]+)_(.+)-([0-9a-f]{8,})\.log", name)
            if match and identifier.startswith(match[4]):
                return Owner("pod", clean(f"{match[2]}/{match[1]}"), clean(match[3]))
        return None

    def _pod(self, uid: str) -> Owner | None:
        for name in self._root.listdir("/var/log/pods"):
            if name.endswith(f"_{uid}"):
                return Owner("pod", clean("/".join(name.split("_")[:2])))
        return None
