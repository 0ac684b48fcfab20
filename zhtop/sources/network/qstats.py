"""Per-queue packets and bytes from the netdev netlink family, where newer drivers have moved them."""

from typing import Any

from pyroute2.netlink import NLM_F_DUMP, NLM_F_REQUEST, genlmsg
from pyroute2.netlink.exceptions import NetlinkError
from pyroute2.netlink.generic import GenericNetlinkSocket

_QSTATS_GET = 12
_SCOPE_QUEUE = 1
_FIELDS = ("rx_packets", "rx_bytes", "tx_packets", "tx_bytes")


class _Message(genlmsg):  # type: ignore[misc]
    # The counters are 4 or 8 bytes wide by their value, so they are taken as bytes.
    nla_map = (
        (1, "IFINDEX", "uint32"),
        (2, "QUEUE_TYPE", "uint32"),
        (3, "QUEUE_ID", "uint32"),
        (4, "SCOPE", "uint32"),
        *((number, name.upper(), "cdata") for number, name in enumerate(_FIELDS, 8)),
    )


class QueueStats:
    def __init__(self) -> None:
        self._socket: Any = GenericNetlinkSocket()
        try:
            self._socket.bind("netdev", _Message)
        except NetlinkError:  # before Linux 6.3
            self.close()

    def read(self, ifindex: int) -> dict[int, dict[str, int]]:
        if self._socket is None:
            return {}
        request = _Message()
        request["cmd"] = _QSTATS_GET
        request["version"] = 1
        request["attrs"] = [("IFINDEX", ifindex), ("SCOPE", _SCOPE_QUEUE)]
        queues: dict[int, dict[str, int]] = {}
        try:
            for reply in self._socket.nlm_request(request, self._socket.prid, NLM_F_REQUEST | NLM_F_DUMP):
                attrs = {attr[0]: attr[1] for attr in reply["attrs"]}
                if attrs.get("IFINDEX") == ifindex and "QUEUE_ID" in attrs:
                    found = {
                        name: int.from_bytes(attrs[name.upper()], "little") for name in _FIELDS if name.upper() in attrs
                    }
                    queues.setdefault(attrs["QUEUE_ID"], {}).update(found)
        except NetlinkError:  # the kernel or the driver has no queue stats
            return {}
        return queues

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None
