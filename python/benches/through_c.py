"""Asks `libwavetally` about a profile, as a C program would."""

import ctypes
import os
from pathlib import Path

WT_MESSAGE_BYTES = 1024


class Options(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("device", ctypes.c_char_p),
        ("zeros", ctypes.c_size_t * 5),
    )


class Query(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("zeros", ctypes.c_size_t * 9))


class Answer(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("rows", ctypes.c_void_p),
        ("diagnostics", ctypes.c_void_p),
    )


class ArrowArrayStream(ctypes.Structure):
    _fields_ = (
        ("getters", ctypes.c_void_p * 3),
        ("release", ctypes.CFUNCTYPE(None, ctypes.c_void_p)),
        ("private_data", ctypes.c_void_p),
    )


def call(library: ctypes.CDLL, function: str, *arguments: object) -> None:
    error = ctypes.create_string_buffer(WT_MESSAGE_BYTES)
    if library[f"wt_dataset_{function}"](*arguments, error) != 0:
        raise RuntimeError(error.value.decode())


def open_dataset(library: ctypes.CDLL, path: Path) -> ctypes.c_void_p:
    options, dataset = Options(ctypes.sizeof(Options), b"mi300x"), ctypes.c_void_p()
    paths = ctypes.byref(ctypes.c_char_p(os.fsencode(path)))
    call(library, "open", paths, ctypes.c_size_t(1), ctypes.byref(options), ctypes.byref(dataset))
    return dataset


def ask(library: ctypes.CDLL, feature: str, path: Path, *second: Path) -> None:
    """`second` is the folder of the panels, or the output of a conversion."""
    datasets = [open_dataset(library, path) for _ in range(2 if feature == "compare" else 1)]
    arguments = [*datasets, *map(os.fsencode, second), ctypes.byref(Query(ctypes.sizeof(Query)))]
    if feature == "convert":
        call(library, feature, *arguments, None)
    else:
        rows = ArrowArrayStream()
        answer = Answer(ctypes.sizeof(Answer), ctypes.addressof(rows))
        call(library, feature, *arguments, ctypes.byref(answer))
        rows.release(ctypes.addressof(rows))
    for dataset in datasets:
        library.wt_dataset_destroy(dataset)
