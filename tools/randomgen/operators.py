"""Functions from 32-bit words to a word, each as GLSL and as Python. All are exactly defined in GLSL."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

WORD = 0xFFFFFFFF


@dataclass(frozen=True)
class Operator:
    name: str
    body: str
    """The body of `uint name(uint a, uint b, uint c)`."""
    compute: Callable[[int, int, int], int] | None = None
    """Only for a language that cannot be run on the host."""

    def definition(self) -> str:
        return f"uint {self.name}(uint a, uint b, uint c) {{ {self.body if 'return' in self.body else f'return {self.body};'} }}"


def signed(value: int, bits: int = 32) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def fold(value: int) -> int:
    """Both halves of a 64-bit number, mixed."""
    return value + 3 * (value >> 32 & WORD)


def float_bits(value: float | Fraction, code: str) -> int:
    return int.from_bytes(struct.pack("<" + code, value), "little")


def rounded(value: float, code: str) -> float:
    return float(struct.unpack(code, struct.pack(code, value))[0])


def real(word: int) -> float:
    """As `REAL` in GLSL: an odd multiple of 1/64, so never zero, with at most 17 bits."""
    return (signed(word, 17) | 1) / 64


def half(word: int) -> float:
    return (signed(word, 10) | 1) / 16


def dot(a: int, b: int, a_signed: bool) -> int:
    return sum((signed(a >> at, 8) if a_signed else a >> at & 255) * (b >> at & 255) for at in range(0, 32, 8))


def field(b: int, c: int) -> tuple[int, int]:
    return b & 15, (c & 15) + 1


PRELUDE = """#define WIDE(x, y) pack64(uvec2(x, y))
#define FOLD(x) (uint(x) + 3u * uint(uint64_t(x) >> 32))
#define REAL(x) (float(int(x) << 15 >> 15 | 1) * 0.015625)
#define HALF(x) float16_t(float(int(x) << 22 >> 22 | 1) * 0.0625)
#define FIELD int(b & 15u), int(c & 15u) + 1"""

# fmt: off
CHEAP = [
    Operator("add", "a + b", lambda a, b, c: a + b),
    Operator("add3", "a - b + c", lambda a, b, c: a - b + c),
    Operator("mad", "a * b + c", lambda a, b, c: a * b + c),
    Operator("lea", "(a << 3) + b", lambda a, b, c: (a << 3) + b),
    Operator("bits", "a & b | ~c", lambda a, b, c: a & b | ~c),
    Operator("flip", "a ^ (b | c)", lambda a, b, c: a ^ (b | c)),
    Operator("shl", "a << (b & 31u)", lambda a, b, c: a << (b & 31)),
    Operator("shr", "a >> (b & 31u)", lambda a, b, c: a >> (b & 31)),
    Operator("sar", "uint(int(a) >> (b & 31u))", lambda a, b, c: signed(a) >> (b & 31)),
    Operator("pick", "a < b ? c : b", lambda a, b, c: c if a < b else b),
    Operator("spick", "int(a) >= int(b) != (c > a) ? a : c", lambda a, b, c: a if (signed(a) >= signed(b)) != (c > a) else c),
    Operator("clampu", "max(min(a, b), c >> 1)", lambda a, b, c: max(min(a, b), c >> 1)),
    Operator("clamps", "uint(min(max(int(a), int(b)), int(c)))", lambda a, b, c: min(max(signed(a), signed(b)), signed(c))),
]
OTHERS = [
    Operator("rotate", "a << (b & 31u) | a >> (-b & 31u)", lambda a, b, c: a << (b & 31) | a >> (-b & 31)),
    Operator("magnitude", "uint(abs(int(a) >> 1) * sign(int(b)))", lambda a, b, c: abs(signed(a) >> 1) * ((signed(b) > 0) - (signed(b) < 0))),
    Operator("count", "uint(bitCount(~a) + 64 * findLSB(b))", lambda a, b, c: (a ^ WORD).bit_count() + 64 * ((b & -b).bit_length() - 1)),
    Operator("top", "uint(findMSB(a) + 64 * findMSB(int(b)))", lambda a, b, c: a.bit_length() - 1 + 64 * (min(b, b ^ WORD).bit_length() - 1)),
    Operator("reverse", "bitfieldReverse(a) + b", lambda a, b, c: int(f"{a:032b}"[::-1], 2) + b),
    Operator("extract", "bitfieldExtract(a, FIELD)", lambda a, b, c: a >> field(b, c)[0] & (1 << field(b, c)[1]) - 1),
    Operator("sextract", "uint(bitfieldExtract(int(a), FIELD))", lambda a, b, c: signed(a >> field(b, c)[0], field(b, c)[1])),
    Operator("insert", "bitfieldInsert(a, ~a >> (b & 15u), FIELD)", lambda a, b, c: a ^ (1 << field(b, c)[1]) - 1 << field(b, c)[0]),
    Operator("divide", "a / (b >> (c & 31u) | 1u)", lambda a, b, c: a // (b >> (c & 31) | 1)),
    Operator("remainder", "a % 1009u + b / 7u", lambda a, b, c: a % 1009 + b // 7),
    Operator("sdivide", "uint(int(a) / (int(b) >> 20 << 2 | 2))", lambda a, b, c: math.trunc(Fraction(signed(a), signed(b) >> 20 << 2 | 2))),
    Operator("high", "uint h, l; umulExtended(a, b, h, l); return h ^ l;", lambda a, b, c: a * b >> 32 ^ a * b),
    Operator("shigh", "int h, l; imulExtended(int(a), int(b), h, l); return uint(h);", lambda a, b, c: signed(a) * signed(b) >> 32),
    Operator("carry", "uint k, l; uint s = uaddCarry(a, b, k) + usubBorrow(a, c, l); return s + 5u * k + 9u * l;", lambda a, b, c: 2 * a + b - c + 5 * (a + b >> 32) + 9 * (a < c)),
    Operator("add64", "FOLD(WIDE(a, b) + WIDE(c, a) + WIDE(b, c))", lambda a, b, c: fold((a + b + c) * ((1 << 32) + 1))),
    Operator("sub64", "FOLD(WIDE(a, b) - uint64_t(int64_t(int(c))))", lambda a, b, c: fold((a | b << 32) - signed(c))),
    Operator("lea64", "FOLD((WIDE(a, b) << 5) - WIDE(c, a))", lambda a, b, c: fold(((a | b << 32) << 5) - (c | a << 32))),
    Operator("mul64", "FOLD(WIDE(a, b) * WIDE(c, b))", lambda a, b, c: fold((a | b << 32) * (c | b << 32))),
    Operator("shl64", "FOLD(WIDE(a, b) << (c & 63u))", lambda a, b, c: fold((a | b << 32) << (c & 63))),
    Operator("sar64", "FOLD(int64_t(WIDE(a, b)) >> (c & 63u))", lambda a, b, c: fold(signed(a | b << 32, 64) >> (c & 63))),
    Operator("min64", "FOLD(min(int64_t(WIDE(a, b)), int64_t(WIDE(c, b & a))))", lambda a, b, c: fold(min(signed(a | b << 32, 64), signed(c | (b & a) << 32, 64)))),
    Operator("bytes", "pack32(unpack8(a).wxzy + unpack8(b))", lambda a, b, c: sum(((a >> 8 * s) + (b >> 8 * d) & 255) << 8 * d for d, s in enumerate([3, 0, 2, 1]))),
    Operator("shorts", "uint(int(max(int16_t(a), int16_t(b >> 16))) * int(int8_t(c)))", lambda a, b, c: max(signed(a, 16), signed(b >> 16, 16)) * signed(c, 8)),
    Operator("dots", "dotPacked4x8EXT(a, b) + uint(dotPacked4x8EXT(int(c), b))", lambda a, b, c: dot(a, b, False) + dot(c, b, True)),
    Operator("fmad", "precise float r = REAL(a) * REAL(b) - abs(REAL(c)) * 0.3; return floatBitsToUint(r);",
             lambda a, b, c: float_bits(rounded(real(a) * real(b), "f") - rounded(abs(real(c)) * rounded(0.3, "f"), "f"), "f")),
    Operator("fused", "floatBitsToUint(fma(float(HALF(a)), -float(HALF(b)), REAL(c)))", lambda a, b, c: float_bits(real(c) - half(a) * half(b), "f")),
    Operator("whole", "uint(int(floor(REAL(a))) + 3 * int(roundEven(REAL(b) * 32.0)) + int(ceil(REAL(c))))", lambda a, b, c: math.floor(real(a)) + 3 * round(real(b) * 32) + math.ceil(real(c))),
    Operator("fclamp", "floatBitsToUint(max(REAL(a), REAL(b)) > REAL(c) ? clamp(REAL(a) * 0.001953125, 0.0, 1.0) : -REAL(b))",
             lambda a, b, c: float_bits(min(max(real(a) / 512, 0.0), 1.0) if max(real(a), real(b)) > real(c) else -real(b), "f")),
    Operator("tofloat", "floatBitsToUint(float(a)) ^ floatBitsToUint(float(int(b)))", lambda a, b, c: float_bits(a, "f") ^ float_bits(signed(b), "f")),
    Operator("doubles", "precise double r = fma(double(a), double(int(b)), 0.25lf) + double(c); return FOLD(doubleBitsToUint64(r));",
             lambda a, b, c: fold(float_bits(float(a * signed(b) + Fraction(1, 4)) + c, "d"))),
    Operator("narrow", "precise double r = double(a) * 0.1lf; return r < double(b >> 3) ? floatBitsToUint(float(r)) : uint(r);",
             lambda a, b, c: float_bits(a * 0.1, "f") if a * 0.1 < b >> 3 else int(a * 0.1)),
    Operator("halves", "precise f16vec2 r = f16vec2(HALF(a), HALF(b)) * HALF(c) + f16vec2(0.0009765625hf, HALF(a) * 0.001953125hf); return packFloat2x16(r);",
             lambda a, b, c: float_bits(rounded(half(a) * half(c), "e") + 1 / 1024, "e") | float_bits(rounded(half(b) * half(c), "e") + half(a) / 512, "e") << 16),
    Operator("hpick", "uint(int(HALF(a) < HALF(b) ? min(HALF(c), -HALF(a)) : abs(HALF(b))))", lambda a, b, c: int(min(half(c), -half(a)) if half(a) < half(b) else abs(half(b)))),
]
# fmt: on
