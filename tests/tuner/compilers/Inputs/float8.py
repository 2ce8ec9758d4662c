"""Writes every finite f8E4M3FN to x.npy, and the nearest f8E5M2 of each to z.npy."""

import struct


def values(fraction, bias, count):
    unit = 1 << fraction
    return [
        (code % unit + (unit if code >= unit else 0)) * 2.0 ** (max(code // unit, 1) - bias - fraction)
        for code in range(count)
    ]


def save(path, numbers):
    header = "{'descr': '<f4', 'fortran_order': False, 'shape': (64, 16), }".ljust(117) + "\n"
    with open(path, "wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode())
        file.write(struct.pack("<1024f", *numbers))


sizes, targets = values(3, 7, 0x7F), values(2, 15, 0x7C)
rounded = [min(enumerate(targets), key=lambda t: (abs(t[1] - x), t[0] % 2))[1] for x in sizes]
for path, numbers in (("x.npy", sizes), ("z.npy", rounded)):
    save(path, ((numbers + [-x for x in numbers]) * 5)[:1024])
