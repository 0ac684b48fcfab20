"""Keeps what was made from the blocks that were used last."""

from collections import OrderedDict

from zhtop.history.block import Block


class BlockCache[T]:
    def __init__(self, most: int) -> None:
        self._most = most
        self._kept: OrderedDict[Block, T] = OrderedDict()

    def get(self, block: Block) -> T | None:
        if block in self._kept:
            self._kept.move_to_end(block)
        return self._kept.get(block)

    def keep(self, block: Block, value: T) -> T:
        self._kept[block] = value
        self._kept.move_to_end(block)
        if len(self._kept) > self._most:
            self._kept.popitem(last=False)
        return value

    def drop_before(self, time: float) -> None:
        self._kept = OrderedDict(item for item in self._kept.items() if item[0].start >= time)
