# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks that includes point down the layers, and that the lowest layers stay pure."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    {"measure"},
    {"wire", "geo"},
    {"client", "server"},
    {"charts", "store", "demo"},
    {"app", "cli"},
]
LEVEL = {folder: level for level, folders in enumerate(LAYERS) for folder in folders}
PURE = {"measure", "wire"}
IMPURE = re.compile(r"g_get_(monotonic|real)_time|clock_gettime|g_socket_|#include <libsoup/")


def find_faults(folder: str, line: str) -> Iterator[str]:
    include = re.match(r'#include "(\w+)/', line)
    if include and include[1] != folder and LEVEL[include[1]] >= LEVEL[folder]:
        yield f"{folder} may not include {include[1]}"
    if folder in PURE and IMPURE.search(line):
        yield f"{folder} may not read a clock or open a socket"
    if folder != "app" and re.match(r"#include <(gtk/|adwaita)", line):
        yield "only the app may use GTK"


def main(source: Path) -> int:
    files = sorted(source.glob("*/**/*.[ch]"))
    faults = [
        f"{path}:{number}: {fault}"
        for path in files
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        for fault in find_faults(path.relative_to(source).parts[0], line)
    ]
    print(*faults, f"{len(files)} files, {len(faults)} faults", sep="\n")
    return 1 if faults or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
