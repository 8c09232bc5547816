"""Writes a program as a case in the corpus's layout."""

import json
import struct
import subprocess
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1]
PUSH_CONSTANTS = 0x700


def pack(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def compile_source(folder: Path) -> None:
    """Turns source.comp into code.bin and shader.json, with source.spv and listing.txt beside them."""
    done = subprocess.run([TOOLS / "sass-compile", folder / "source.comp", folder], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"sass-compile failed: {done.stderr.strip()[-600:]}")


def write_manifest(folder: Path, kernel: str, groups: int, local: list[int], allocations: list[bytes], first: int) -> None:
    """The allocations' addresses follow each other in the arguments, from offset `first`."""
    manifest = [f"kernel {kernel}", "launch {} 1 1 {} {} {} 0".format(groups, *local)]
    for index, contents in enumerate(allocations):
        (folder / f"alloc-{index}.bin").write_bytes(contents)
        manifest += [f"alloc {index} {index + 1 << 32:#x} {len(contents)}", f"pointer {first + 8 * index} {index} 0"]
    (folder / "manifest.txt").write_text("\n".join(manifest) + "\n")


def write_capture(folder: Path, groups: int, allocations: list[bytes], more_arguments: bytes) -> None:
    """The push constants are the three allocations' addresses, then `more_arguments`."""
    write_manifest(folder, "main", groups, json.loads((folder / "shader.json").read_text())["local"], allocations, PUSH_CONSTANTS)
    # Mesa's driver keeps the first workgroup's id and then the grid at the start of bank 0.
    driver = pack([0, 0, 0, groups, 1, 1]).ljust(PUSH_CONSTANTS + 8 * len(allocations), b"\0")
    (folder / "args.bin").write_bytes(driver + more_arguments)
    (folder / "case.json").write_text(
        json.dumps({"module": "shader.json", "input": "u32", "output": "u32", "tolerance": 0.0}) + "\n"
    )
