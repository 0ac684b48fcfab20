"""What the host is. The instance type comes from DMI, never from a metadata service."""

import re
import time
from typing import Any

from zhtop.model.base import MAX_CPUS
from zhtop.model.host import Host
from zhtop.model.text import clean, decode
from zhtop.sources.clock import Clock
from zhtop.sources.root import Root


def parse_cpu_list(text: str) -> tuple[int, ...]:
    spans = re.findall(r"(\d{1,9})(?:-(\d{1,9}))?", text)
    return tuple(cpu for low, high in spans for cpu in range(int(low), min(int(high or low) + 1, MAX_CPUS)))


def uptime(root: Root) -> float | None:
    match = re.match(rb"\d{1,9}(\.\d+)?", root.optional("/proc/uptime"))
    return float(match[0]) if match else None


def _image(root: Root) -> str:
    match = re.search(rb'^PRETTY_NAME="?([^"\n]*)', root.optional("/etc/os-release"), re.MULTILINE)
    return decode(match[1]) if match else ""


def _name(root: Root) -> str:
    # /proc/sys answers for the reader's namespace, which in a container has the pod's name.
    mounted = root.text("/etc/hostname") if root.prefix else ""
    return mounted or root.text("/proc/sys/kernel/hostname") or "?"


def time_zone() -> dict[str, Any]:
    """The Host's fields that summer time changes."""
    local = time.localtime()
    return {"zone": clean(local.tm_zone), "utc_offset": local.tm_gmtoff}


def read_host(root: Root, clock: Clock) -> Host:
    base = "/sys/devices/system/node"
    ids = sorted(int(name[4:]) for name in root.listdir(base) if re.fullmatch(r"node[0-9]{1,6}", name))
    nodes = ((node, parse_cpu_list(root.text(f"{base}/node{node}/cpulist"))) for node in ids)
    up = uptime(root)
    return Host(
        name=_name(root),
        kernel=root.text("/proc/sys/kernel/osrelease"),
        image=_image(root),
        instance_type=root.text("/sys/class/dmi/id/product_name")
        or root.text("/sys/devices/virtual/dmi/id/product_name"),
        booted=None if up is None else clock.now() - up,
        nodes=tuple((node, cpus) for node, cpus in nodes if cpus),
        **time_zone(),
    )
