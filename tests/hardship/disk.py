"""What a disk is sure to hold of a folder, and what a power cut may leave of the rest.

It grants only what POSIX does. A flush of a file keeps its content, but not its name. A flush of a
folder keeps its entries, but not what is in them. A rename is atomic. Any other change may or may
not have reached the disk, in any order and block by block.
"""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

LOSSES = ("everything", "contents", "some")
"""What is dropped of all that was not flushed. With "contents", the names stay, as on ext4."""
_BLOCK = 4096


class _Node:
    """A file, a folder or a link. It is held open, so that it outlives its names."""

    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.path = Path(f"/proc/self/fd/{descriptor}")
        status = os.fstat(descriptor)
        self.inode, self.is_folder = status.st_ino, stat.S_ISDIR(status.st_mode)
        self.target = os.readlink("", dir_fd=descriptor) if stat.S_ISLNK(status.st_mode) else None
        self.is_file = stat.S_ISREG(status.st_mode)
        self.content, self.entries = b"", {}
        """As they are on the disk."""


class Disk:
    """It starts out with all that is in `root` flushed."""

    def __init__(self, root):
        self._root_path, self._nodes = root, {}
        self._root = self._node(root)
        self.flush_all()

    def flush(self, path):
        """As `fsync` does."""
        changes = self._changes()
        if not (node := self._nodes.get(os.stat(path).st_ino)):
            return  # It is elsewhere.
        if node.is_file:
            node.content = node.path.read_bytes()
        for change in changes:
            if any(folder is node for folder, _, _ in change):
                _store(change)

    def flush_all(self):
        """As `syncfs` does."""
        for change in self._changes():
            _store(change)
        for node in self._nodes.values():
            if node.is_file:
                node.content = node.path.read_bytes()

    def write_back(self, chance):
        """Stores some entries unasked, as the system does. A file that goes later may come back."""
        for change in self._changes():
            if chance.random() < 0.5:
                _store(change)

    def lose(self, loss, chance):
        """Rewrites the folder as the cut leaves it. Returns the files that were not flushed."""
        for change in self._changes():
            if loss == "contents" or (loss == "some" and chance.random() < 0.5):
                _store(change)
        self._unflushed = []
        self._rewrite(self._root_path, self._root, loss, chance)
        return self._unflushed

    def close(self):
        for node in self._nodes.values():
            os.close(node.descriptor)

    def _node(self, path):
        node = _Node(os.open(path, os.O_PATH | os.O_NOFOLLOW))
        if self._nodes.setdefault(node.inode, node) is not node:
            os.close(node.descriptor)
        return self._nodes[node.inode]

    def _list(self, folder):
        entries = {}
        with suppress(FileNotFoundError), os.scandir(folder.path) as found:
            for entry in sorted(found, key=lambda entry: entry.name):
                with suppress(FileNotFoundError):
                    entries[entry.name] = self._nodes.get(entry.inode()) or self._node(entry.path)
        return entries

    def _changes(self):
        """The entries that differ from the disk's. Those about the same node go together."""
        folders = [node for node in self._nodes.values() if node.is_folder]
        seen, changes = set(folders), {}
        for folder in folders:
            entries = self._list(folder)
            new = [node for node in entries.values() if node.is_folder and node not in seen]
            folders += new
            seen.update(new)
            for name in folder.entries | entries:
                old, now = folder.entries.get(name), entries.get(name)
                if old is not now:
                    _join(changes, [node for node in (old, now) if node], (folder, name, now))
        return list({id(change): change for change in changes.values()}.values())

    def _rewrite(self, path, node, loss, chance):
        """In place where it can, since ideamine and git notice a file that has been replaced."""
        status = os.fstat(node.descriptor)
        is_there = os.path.lexists(path)
        if node.is_folder:
            path.mkdir(stat.S_IMODE(status.st_mode), exist_ok=True)
            for child in path.iterdir():
                wanted = node.entries.get(child.name)
                if not wanted or wanted.inode != child.lstat().st_ino:
                    is_folder = stat.S_ISDIR(child.lstat().st_mode)
                    shutil.rmtree(child) if is_folder else child.unlink()
            for name, child in node.entries.items():
                self._rewrite(path / name, child, loss, chance)
        elif node.target and not is_there:
            path.symlink_to(node.target)
        elif node.is_file and ((latest := node.path.read_bytes()) != node.content or not is_there):
            if latest != node.content:
                self._unflushed.append(path)
            path.touch()
            path.chmod(0o600)
            path.write_bytes(_torn(node.content, latest, loss, chance))
            path.chmod(stat.S_IMODE(status.st_mode))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _join(changes, nodes, entry):
    joined = [entry]
    for earlier in {id(changes[n]): changes[n] for n in nodes if n in changes}.values():
        joined += earlier
        nodes = nodes + [node for node, change in changes.items() if change is earlier]
    changes.update(dict.fromkeys(nodes, joined))


def _store(change):
    for folder, name, node in change:
        if node:
            folder.entries[name] = node
        else:
            del folder.entries[name]


def _torn(flushed, latest, loss, chance):
    """A file's content after the cut. A block that is new and was not written reads as zeros."""
    if loss != "some":
        return flushed
    kept = chance.choice((0, 0.5, 0.9, 1))
    between = chance.randint(*sorted((len(flushed), len(latest))))
    size = chance.choice((len(flushed), len(latest), len(latest), between))
    blocks = []
    for start in range(0, size, _BLOCK):
        old, new = flushed[start : start + _BLOCK], latest[start : start + _BLOCK]
        block = new + old[len(new) :] if chance.random() < kept else old
        blocks.append(block.ljust(_BLOCK, b"\0"))
    return b"".join(blocks)[:size]
