"""A whole program: its GLSL text, its inputs, and the output that it must give."""

import random
from dataclasses import dataclass

from .operators import PRELUDE, WORD, Operator
from .syntax import Statement, Thread, indented, run_block

GROUPS = 2
VARIABLES = ["v0", "v1", "v2", "v3"]
OWN_WORDS, TABLE_WORDS, COUNTERS = 23, 6, 4
EXTENSIONS = [
    *(
        f"EXT_{name}"
        for name in ("buffer_reference", "shader_explicit_arithmetic_types", "integer_dot_product", "maximal_reconvergence")
    ),
    *(f"KHR_shader_subgroup_{name}" for name in ("vote", "ballot", "shuffle", "arithmetic", "clustered", "quad")),
]


@dataclass
class Inputs:
    a: list[int]
    b: list[int]
    n: int
    table: list[int]


@dataclass
class Program:
    seed: int
    threads: int
    operators: list[Operator]
    body: list[Statement]

    def glsl(self) -> str:
        stores = " ".join(f"o.v[{COUNTERS + index}u + {len(VARIABLES)}u * id] = {name};" for index, name in enumerate(VARIABLES))
        lines = [
            "#version 460",
            f"// Seed {self.seed} of tools/random-programs.",
            *(f"#extension GL_{name} : require" for name in EXTENSIONS),
            f"layout(local_size_x = {self.threads}) in;",
            "layout(buffer_reference, std430, buffer_reference_align = 4) buffer Words { uint v[]; };",
            f"layout(push_constant) uniform Arguments {{ Words a; Words b; Words o; uint n; uint table[{TABLE_WORDS}]; }};",
            f"shared uint board[{self.threads}];",
            PRELUDE,
            f"#define FINISH {stores}",
            *(operator.definition() for operator in self.operators),
            "void main() [[maximally_reconverges]] {",
            f"  uint t = gl_LocalInvocationIndex, group = gl_WorkGroupID.x, id = group * {self.threads}u + t;",
            f"  uint v0 = a.v[id], v1 = b.v[id], v2 = v0 >> 24, v3 = id, own[{OWN_WORDS}];",
            f"  for (uint i = 0u; i < {OWN_WORDS}u; i++) own[i] = v1 + i;",
            *indented(self.body),
            "  FINISH",
            "}",
        ]
        return "\n".join(lines) + "\n"

    def inputs(self) -> Inputs:
        rng = random.Random(self.seed)

        def words(count: int) -> list[int]:
            return [rng.choice([0, 1, WORD, 1 << 31]) if rng.random() < 0.1 else rng.getrandbits(32) for _ in range(count)]

        return Inputs(words(self.threads * GROUPS), words(self.threads * GROUPS), rng.getrandbits(32), words(TABLE_WORDS))

    def output(self, inputs: Inputs) -> list[int]:
        """The counters, which start at 0, and then each thread's variables."""
        output = [0] * COUNTERS
        for group in range(GROUPS):
            arrays = {"b.v": inputs.b, "table": inputs.table, "o.v": output, "board": [0] * self.threads}
            threads = []
            for index in range(self.threads):
                number = group * self.threads + index
                first, second = inputs.a[number], inputs.b[number]
                values = {"t": index, "group": group, "n": inputs.n, **dict(zip(VARIABLES, [first, second, first >> 24, number]))}
                threads.append(Thread(index, values, {**arrays, "own": [second + i & WORD for i in range(OWN_WORDS)]}))
            run_block(self.body, threads)
            output += [thread.values[name] for thread in threads for name in VARIABLES]
        return output
