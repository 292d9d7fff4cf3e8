"""Writes OLE compound files, which olefile can only read."""

import struct

SECTOR, SMALL_SECTOR, SMALLEST_LARGE = 512, 64, 4096
FAT_SECTOR, END, FREE = 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
STORAGE, STREAM, ROOT = 1, 2, 5


class Sectors:
    def __init__(self, size):
        self.size, self.data, self.table = size, bytearray(), []

    def add(self, content):
        """Returns the first sector of its chain."""
        first, count = len(self.table), -(-len(content) // self.size)
        self.data += content.ljust(count * self.size, b"\0")
        self.table += [*range(first + 1, first + count), END][:count]
        return first if count else END

    def packed_table(self):
        return packed(self.table + [FREE] * (-len(self.table) % 128))


def packed(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def compound_file(streams):
    """`streams` go by paths of one or two names, and may hold up to 7 MB in all."""
    large, small = Sectors(SECTOR), Sectors(SMALL_SECTOR)
    entries = {"": {"name": "Root Entry", "kind": ROOT}}

    def add(path, **entry):
        parent, _, name = path.rpartition("/")
        entries[path] = {"name": name, "next": entries[parent].get("child", FREE), **entry}
        entries[parent]["child"] = len(entries) - 1

    for path, content in streams.items():
        if (folder := path.rpartition("/")[0]) not in entries:
            add(folder, kind=STORAGE)
        start = (small if len(content) < SMALLEST_LARGE else large).add(content)
        add(path, kind=STREAM, start=start, size=len(content))
    entries[""] |= {"start": large.add(bytes(small.data)), "size": len(small.data)}
    small_table = large.add(small.packed_table())
    directory = large.add(b"".join(directory_entry(**entry) for entry in entries.values()))
    first, count = len(large.table), len(large.table) // 127 + 1
    large.table += [FAT_SECTOR] * count
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += packed([count, directory, 0, SMALLEST_LARGE, small_table, -(-len(small.table) // 128), END, 0])
    header += packed([*range(first, first + count), *[FREE] * (109 - count)])
    return header + bytes(large.data) + large.packed_table()


def directory_entry(name, kind, next=FREE, child=FREE, start=0, size=0):
    name = f"{name}\0".encode("utf-16-le")
    return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, FREE, next, child, start, size)
