"""A program as HIP. The same file builds for the host, where each thread of a workgroup is a real thread."""

import json
import struct
import subprocess
from pathlib import Path

from . import hip_operators as operators
from .case import TOOLS, pack, write_manifest
from .generate import Dialect, generate
from .program import COUNTERS, GROUPS, OWN_WORDS, TABLE_WORDS, VARIABLES, Program
from .syntax import indented

PROCESSORS = ["gfx1101", "gfx1100", "gfx1150", "gfx1103", "gfx1151", "gfx1102", "gfx1101"]
BUILDS = [(level, wave) for level in ("O3", "O0") for wave in (32, 64)]
LANGUAGE = ["-std=c++20", "-ffp-contract=off", "-w", f"-I{TOOLS / 'hip'}"]
WHOLE_WAVES = ["read_lane(x, x >> 27)", "read_lane(x, t % 32u ^ 21u)", "vote((x & 16u) != 0u)"]
DIALECT = Dialect(
    operators.CHEAP, operators.OTHERS, 3, [], [(text, None) for text in WHOLE_WAVES], [64, 64, 128, 96, 40, 7], 64, (5, 25)
)


def device_command(source: Path, output: Path, *flags: str) -> list[str]:
    freestanding = "-x hip -nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output -fuse-cuid=none".split()
    return ["clang-19", *freestanding, *flags, str(source), "-o", str(output)]


def run(command: list[str], stdin: bytes = b"") -> bytes:
    done = subprocess.run(command, input=stdin, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.decode()[:600]}")
    return done.stdout


def source(program: Program) -> str:
    stores = " ".join(f"o.v[{COUNTERS + index}u + {len(VARIABLES)}u * id] = {name};" for index, name in enumerate(VARIABLES))
    named = " ".join(operator.body for operator in program.operators)
    is_apart = [(program.seed + index) % 7 == 0 for index in range(len(program.operators))]
    lines = [
        f"// Seed {program.seed} of tools/random-programs.",
        f"#define THREADS {program.threads}",
        f"#define GROUPS {GROUPS}",
        f"#define TABLE_WORDS {TABLE_WORDS}",
        f"#define OUTPUT_WORDS {output_words(program)}",
        '#include "random.h"',
        operators.PRELUDE,
        f"#define FINISH {stores}",
        *(text for name, text in operators.HELPERS.items() if name in named),
        *(f"{'APART' if apart else 'DEVICE'} {operator.definition()}" for operator, apart in zip(program.operators, is_apart)),
        "PROGRAM {",
        "  SHARED uint board[THREADS];",
        "  uint t = THREAD, group = GROUP, id = group * THREADS + t;",
        f"  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[{OWN_WORDS}];",
        f"  for (uint i = 0u; i < {OWN_WORDS}u; i++) own[i] = v1 + i;",
        *indented(program.body),
        "  FINISH",
        "}",
    ]
    return "\n".join(lines) + "\n"


def output_words(program: Program) -> int:
    return COUNTERS + len(VARIABLES) * program.threads * GROUPS


def write_case(seed: int, folder: Path) -> None:
    program, path = generate(seed, DIALECT), folder / "source.hip"
    inputs = program.inputs()
    path.write_text(source(program))
    arguments = pack([inputs.n, *inputs.table])
    run(
        [
            "clang-19",
            "-x",
            "c++",
            *LANGUAGE,
            "-O1",
            "-fexcess-precision=16",
            "-march=x86-64-v3",
            str(path),
            "-o",
            str(folder / "native"),
            "-lm",
        ]
    )
    (folder / "expected.bin").write_bytes(run([str(folder / "native")], pack(inputs.a + inputs.b) + arguments))
    (folder / "native").unlink()

    modules = [f"{level}-wave{wave}.hsaco" for level, wave in BUILDS]
    target = [f"--offload-arch={PROCESSORS[seed % len(PROCESSORS)]}", f"-mcode-object-version={4 + seed % 3}"]
    for name, (level, wave) in zip(modules, BUILDS):
        run(
            device_command(
                path,
                folder / name,
                *LANGUAGE,
                *target,
                f"-{level}",
                "-mwavefrontsize64" if wave == 64 else "-mno-wavefrontsize64",
            )
        )
    write_manifest(
        folder, "program", GROUPS, [program.threads, 1, 1], [pack(inputs.a), pack(inputs.b), bytes(4 * output_words(program))], 0
    )
    (folder / "args.bin").write_bytes(struct.pack("<3Q", 0, 0, 0) + arguments)
    (folder / "case.json").write_text(json.dumps({"module": modules, "input": "u32", "output": "u32", "tolerance": 0.0}) + "\n")
