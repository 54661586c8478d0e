"""Writes the container of Office's older formats ([MS-CFB]), for files of up to 60 kB."""

import struct

END, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def entry(name, kind, right, child, start, size):
    title = name.encode("utf-16-le") + b"\0\0"
    fields = title, len(title), kind, 1, FREE, right, child, start, size
    return struct.pack("<64sHBBIII36xIQ", *fields)


def compound(streams):
    """Each stream is padded to 4096 bytes, so that none needs the table of short ones."""
    table, body = [0xFFFFFFFD, END], b""
    directory = entry("Root Entry", 5, FREE, 1, END, 0)
    for number, (name, data) in enumerate(streams.items(), 1):
        data = data.ljust(max(4096, -(-len(data) // 512) * 512), b"\0")
        right = number + 1 if number < len(streams) else FREE
        directory += entry(name, 2, right, FREE, len(table), len(data))
        table += [*range(len(table) + 1, len(table) + len(data) // 512), END]
        body += data
    fields = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 62, 3, 0xFFFE, 9, 6, 1, 1, 4096, END, 0, END, 0, 0
    header = struct.pack("<8s16x5H10x2I4x6I", *fields).ljust(512, b"\xff")
    sectors = struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff")
    return header + sectors + directory.ljust(512, b"\0") + body
