"""A throwaway guest under software emulation. Its two NICs are wired only to each other."""

import json
import socket
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

from tests.lab import image

BOOT_OPTIONS = (
    "console=ttyS0 quiet panic=-1 mitigations=off net.ifnames=0 tsc=reliable no_timer_check cryptomgr.notests"
)
_BOOTS = 3


class SilentGuest(RuntimeError):
    pass


def boot(*arguments, **options):
    """Under emulation a kernel now and then locks up as it boots, before any scenario has begun."""
    for _ in range(_BOOTS - 1):
        try:
            return Machine(*arguments, **options)
        except SilentGuest as error:
            warnings.warn(f"booting again, since {error}", stacklevel=2)
    return Machine(*arguments, **options)


class Machine:
    def __init__(self, kernel, cgroups, cpus=4, memory=3072):
        self.kernel, self.cgroups, self.cpus = kernel, cgroups, cpus
        system, tools = image.system(), image.tools()
        self._directory = tempfile.TemporaryDirectory(prefix="zhtop-lab-")
        work = Path(self._directory.name)
        self.share = work / "share"
        self.share.mkdir(mode=0o777)
        self.console = work / "console.log"
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(work / "agent"))
        listener.listen()
        unified = int(cgroups == "v2")
        command = f"""qemu-system-x86_64 -accel tcg,thread=multi,tb-size=256 -machine q35 -cpu qemu64 -smp {cpus}
            -m {memory} -nodefaults -display none -serial file:{self.console} -serial unix:{work}/agent
            -kernel {system}/vmlinuz-{kernel} -initrd {system}/initrd-{kernel} -device virtio-rng-pci
            -drive file={system}/root.img,format=raw,if=virtio,snapshot=on
            -drive file={tools},format=raw,if=virtio,readonly=on
            -virtfs local,path={self.share},mount_tag=share,security_model=none""".split()
        for nic in ("n0", "n1"):
            command += ["-netdev", f"hubport,id={nic},hubid=0", "-device", f"virtio-net-pci,netdev={nic},romfile="]
        command += ["-append", f"{BOOT_OPTIONS} systemd.unified_cgroup_hierarchy={unified}"]
        self._qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=(work / "qemu.log").open("w"))
        try:
            listener.settimeout(30)
            self._socket = listener.accept()[0]
            self._replies = self._socket.makefile("rb")
            self._reply(80 + 6 * cpus)
        except BaseException:
            self.close()
            raise
        finally:
            listener.close()

    def _reply(self, timeout):
        self._socket.settimeout(timeout)
        try:
            line = self._replies.readline()
            return json.loads(line[line.index(b"[") :])
        except TimeoutError, ValueError:
            raise SilentGuest(
                f"the guest did not answer:\n{self.console.read_text(errors='replace')[-3000:]}"
            ) from None

    def call(self, script, timeout=180):
        """The exit status and output of a bash script."""
        self._socket.sendall(json.dumps(script).encode() + b"\n")
        status, output = self._reply(timeout)
        return status, output.strip()

    def run(self, script, timeout=180):
        status, output = self.call(script, timeout)
        assert status == 0, f"{script}\nexited with {status}:\n{output}"
        return output

    def wait_for(self, script, timeout=60):
        deadline = time.monotonic() + timeout
        while (answer := self.call(script))[0]:
            assert time.monotonic() < deadline, f"waited {timeout} s for: {script}\n{answer[1]}"
            time.sleep(0.4)
        return answer[1]

    def reboot(self):
        self.run("systemd-run --quiet --on-active=1 --timer-property=AccuracySec=100ms systemctl reboot")
        self._reply(240)

    def close(self):
        self._qemu.kill()
        self._qemu.wait()
        self._directory.cleanup()
