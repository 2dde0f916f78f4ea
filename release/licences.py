#!/usr/bin/env python3
"""Prints the licences of all that is in a static binary: release/licences.py TARGET GLIBC_VERSION"""

import json
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Crate = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
LICENCE_FILE = re.compile(r"(licen[cs]e|unlicense|copying|copyright|notice)(?!.*\.(rs|c|h)$)", re.IGNORECASE)

PREFACE = """\
The binary also holds the works below, each under its own terms. Those of
Rust's standard library are in copyright-rust.html, beside this file.
"""
GLIBC = """\
The GNU C Library is linked statically, with no change of ours. It is
copyright the Free Software Foundation and others, under the GNU Lesser General
Public License, version 2.1 or later. Its notices and that licence follow.

Its source is the source package glibc {version} of {system}:

    apt-get source glibc={version}

The project itself is at https://www.gnu.org/software/libc/.

You may change the library and link moonlet with your version. Take moonlet's
source at this version, from where you got this binary. Install your libc.a
where the C compiler for the target finds it, and in a fresh checkout run:

    release/compile {target}
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", "--locked", "--quiet", *arguments], cwd=ROOT, text=True)


def read(path: Path | str) -> str:
    return Path(path).read_text(encoding="utf-8")


def comment(path: Path, word: str) -> str:
    """The first block comment that has this word."""
    found: list[str] = re.findall(r"(?s)/\*+\n(.*?)\n\*+/", read(path))
    return next(text for text in found if word in text)


def licence_files(crate: Crate) -> list[Path]:
    """At any depth, for a crate may carry another project, as aws-lc-sys does."""
    files = Path(crate["manifest_path"]).parent.rglob("*")
    return sorted(path for path in files if LICENCE_FILE.match(path.name) and path.is_file())


def crate_licences(target: str, crates: list[Crate]) -> Iterator[tuple[str, str]]:
    # Unlike the metadata, the tree leaves out what only the tests and the build use.
    tree = cargo("tree", "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    for crate in crates:
        if (crate["name"], "v" + crate["version"]) not in linked:
            continue
        # Some crates, such as mlua-sys, leave the file to another from the same repository.
        kin = (other for other in crates if other["source"] and other["repository"] == crate["repository"])
        files = licence_files(crate) or (
            crate["repository"] and next(filter(None, map(licence_files, kin)), [])
        )
        if not files:
            sys.exit(f"{crate['name']} has no licence file. Teach release/licences.py where its terms are.")
        for path in files:
            yield f"{crate['name']} {crate['version']} ({crate['license']})", read(path)


def licences(target: str, glibc: str) -> Iterator[tuple[str, str]]:
    """Pairs of a work's name and a text that it comes with."""
    crates = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", target))["packages"]
    lua = next(Path(crate["manifest_path"]).parent for crate in crates if crate["name"] == "lua-src")
    yield "Lua", comment(next(lua.glob("lua-5.4*/lua.h")), "Permission")
    yield "marked", comment(ROOT / "lua/panel/page/marked.js", "Permission")
    yield from crate_licences(target, crates)
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    yield "glibc", GLIBC.format(version=glibc, system=system, target=target)
    yield "glibc", read("/usr/share/doc/libc6/copyright")
    yield "glibc", read("/usr/share/common-licenses/LGPL-2.1")


def main(target: str, glibc: str) -> None:
    # Dozens of crates have the same text, which is printed once under all their names.
    sections: dict[str, tuple[str, dict[str, None]]] = {}
    for name, text in licences(target, glibc):
        sections.setdefault("".join(text.split()), (text, {}))[1][name] = None
    print("moonlet\n", read(ROOT / "LICENSE"), PREFACE, sep="\n")
    for text, names in sections.values():
        print("=" * 79, *names, "=" * 79, "", text.strip("\n"), "", sep="\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: release/licences.py TARGET GLIBC_VERSION")
    main(sys.argv[1], sys.argv[2])
