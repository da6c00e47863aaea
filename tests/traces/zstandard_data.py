"""Packs bytes with the zstd library that kerntime is built with, since Python has no zstd before 3.14."""

import ctypes


def zstd(data):
    library, size = ctypes.CDLL("libzstd.so.1"), ctypes.c_size_t
    library.ZSTD_compress.restype = size
    packed = ctypes.create_string_buffer(len(data) + len(data) // 128 + 1024)
    length = library.ZSTD_compress(packed, size(len(packed)), data, size(len(data)), 1)
    assert length <= len(packed)
    return packed.raw[:length]
