"""Keeps the list of live cgroup directories, by inotify as far as zhtop's share of watches goes, then by polling."""

import os
from collections import deque
from itertools import islice

from msgspec import Struct, field

from zhtop.sources.memcgs.inotify import APPEARED, IS_DIRECTORY, OVERFLOW, Inotify
from zhtop.sources.root import Root, explain

# Watches come out of the quota that kubelet needs too.
_MOST_WATCHES = 2000
_QUOTA_SHARE = 10
_POLLS_PER_READ = 64
_LINKS_WHEN_EMPTY = 2

Change = tuple[str, bool]  # a path, and whether it was removed


class _Directory(Struct):
    watch: int | None = None
    children: dict[str, int | None] = field(default_factory=dict)  # name -> inode, once listed


class CgroupTree:
    """Paths are relative to the mount; the root is ""."""

    def __init__(self, root: Root, mount: str) -> None:
        self._base = root.path(mount)
        quota = Root().integer("/proc/sys/fs/inotify/max_user_watches") or 8192
        self._budget = min(_MOST_WATCHES, quota // _QUOTA_SHARE)
        self._inotify = Inotify()
        self._watched: dict[int, str] = {}
        self._unwatched: dict[str, None] = {}  # in the order of their next poll
        self._spare: dict[str, None] = {}  # watched and perhaps empty, oldest first
        self.unlisted: dict[str, str] = {}  # with why not
        self.directories: dict[str, _Directory] = {}
        self.overflows = 0
        self._add("", [])

    def fileno(self) -> int | None:
        return self._inotify.fd

    @property
    def unwatched(self) -> int:
        return len(self._unwatched)

    @property
    def _full(self) -> bool:
        return len(self._watched) >= self._budget

    def drain(self) -> list[Change]:
        changes: list[Change] = []
        for watch, mask, name in self._inotify.events():
            if mask & OVERFLOW:
                self.overflows += 1
                for path in list(self.directories):
                    self._compare(path, changes)
            elif mask & IS_DIRECTORY and (parent := self._watched.get(watch)) is not None:
                children = self.directories[parent].children
                if mask & APPEARED and name not in children:
                    children[name] = None
                    self._add(f"{parent}/{name}", changes)
                elif not mask & APPEARED and name in children:
                    del children[name]
                    self._remove(f"{parent}/{name}", changes)
        return changes

    def poll(self) -> list[Change]:
        """Looks at the next few directories that have no watch or could not be listed."""
        changes: list[Change] = []
        for path in [*islice(self._unwatched, _POLLS_PER_READ), *islice(self.unlisted, _POLLS_PER_READ)]:
            if path in self._unwatched:
                self._watch(path, urgent=self._is_parent(path))
            self._compare(path, changes)
        return changes

    def _watch(self, path: str, urgent: bool) -> None:
        """Cgroups appear in parents and in new directories, so those take the watches of old, empty ones."""
        self._unwatched.pop(path, None)
        while urgent and self._spare and self._full:
            old = next(iter(self._spare))
            del self._spare[old]
            if not self.directories[old].children:
                self._unwatch(old, self.directories[old])
                self._unwatched[old] = None
        watch = None if self._full else self._inotify.add(self._base + path)
        if watch is None:
            self._unwatched[path] = None
        else:
            self._watched[watch] = path
            self.directories[path].watch = watch
            self._spare[path] = None

    def _unwatch(self, path: str, directory: _Directory) -> None:
        if directory.watch is not None and self._watched.get(directory.watch) == path:
            del self._watched[directory.watch]
            self._inotify.remove(directory.watch)
        directory.watch = None

    def _is_parent(self, path: str) -> bool:
        """By its link count. Its listing has to wait until it is watched, or a change in between would be missed."""
        try:
            return os.stat(self._base + path).st_nlink != _LINKS_WHEN_EMPTY
        except OSError:  # removed meanwhile, or its parent cannot be entered
            return False

    def _list(self, path: str) -> dict[str, int | None]:
        self.unlisted.pop(path, None)
        try:
            with os.scandir(self._base + path) as entries:
                return {entry.name: entry.inode() for entry in entries if entry.is_dir(follow_symlinks=False)}
        except FileNotFoundError, NotADirectoryError:
            return {}
        except OSError as error:
            if self._is_parent(path):  # or else there is no directory inside to miss
                self.unlisted[path] = explain(error)
            return self.directories[path].children

    def _add(self, top: str, changes: list[Change]) -> None:
        queue = deque([top])
        while queue:
            path = queue.popleft()
            directory = self.directories[path] = _Directory()
            self._watch(path, urgent=path == top or (self._full and self._is_parent(path)))
            directory.children = self._list(path)
            queue.extend(f"{path}/{name}" for name in directory.children)
            changes.append((path, False))

    def _remove(self, top: str, changes: list[Change]) -> None:
        queue = [top]
        if self.directories[parent := top.rpartition("/")[0]].watch is not None:
            self._spare[parent] = None
        while queue:
            path = queue.pop()
            directory = self.directories.pop(path)
            queue.extend(f"{path}/{name}" for name in directory.children)
            for paths in (self._unwatched, self._spare, self.unlisted):
                paths.pop(path, None)
            self._unwatch(path, directory)  # cgroupfs does not drop the watch of a removed directory by itself
            changes.append((path, True))

    def _compare(self, path: str, changes: list[Change]) -> None:
        if (directory := self.directories.get(path)) is None:
            return
        old = directory.children
        new = self._list(path)
        directory.children = new
        kept = {name for name, inode in old.items() if name in new and inode in (None, new[name])}
        for name in old.keys() - kept:
            self._remove(f"{path}/{name}", changes)
        for name in new.keys() - kept:
            self._add(f"{path}/{name}", changes)

    def close(self) -> None:
        self._inotify.close()
