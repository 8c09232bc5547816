"""Grows a random program from a seed."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from operator import xor

from . import syntax as s
from .operators import CHEAP, OTHERS, Operator, signed
from .program import COUNTERS, GROUPS, OWN_WORDS, TABLE_WORDS, VARIABLES, Program

LaneFunction = Callable[[int, dict[int, int]], int] | None
ANY_LANES: list[tuple[str, LaneFunction]] = [
    ("subgroupBallot(true).x", lambda lane, x: sum(1 << other for other in x)),
    ("subgroupBallot((x & 16u) != 0u).x", lambda lane, x: sum(1 << other for other in x if x[other] & 16)),
    ("uint(subgroupAny(x % 29u == 0u))", lambda lane, x: any(value % 29 == 0 for value in x.values())),
    ("uint(subgroupAll(x % 29u != 0u))", lambda lane, x: all(value % 29 for value in x.values())),
    ("uint(subgroupAllEqual(x >> 30))", lambda lane, x: len({value >> 30 for value in x.values()}) == 1),
    ("uint(subgroupElect())", lambda lane, x: lane == min(x)),
    ("subgroupBroadcastFirst(x)", lambda lane, x: x[min(x)]),
    ("subgroupAdd(x)", lambda lane, x: sum(x.values())),
    ("uint(subgroupMin(int(x)))", lambda lane, x: min(map(signed, x.values()))),
    ("subgroupExclusiveXor(x)", lambda lane, x: reduce(xor, (x[other] for other in x if other < lane), 0)),
]
WHOLE_WARPS: list[tuple[str, LaneFunction]] = [
    ("subgroupShuffle(x, x >> 27)", lambda lane, x: x[x[lane] >> 27]),
    ("subgroupShuffleXor(x, 21u)", lambda lane, x: x[lane ^ 21]),
    ("subgroupQuadSwapDiagonal(x)", lambda lane, x: x[lane ^ 3]),
    ("subgroupClusteredMax(x, 8u)", lambda lane, x: max(x[lane & ~7 | other] for other in range(8))),
    ("subgroupInclusiveAdd(x)", lambda lane, x: sum(x[other] for other in range(lane + 1))),
]


@dataclass(frozen=True)
class Dialect:
    """What a language's programs are made of."""

    cheap: list[Operator]
    others: list[Operator]
    weight: int
    """How much likelier each of the others is."""
    any_lanes: list[tuple[str, LaneFunction]]
    whole_warps: list[tuple[str, LaneFunction]]
    thread_counts: list[int]
    widest_warp: int
    statements: tuple[int, int]
    """The range of how many are written before nesting stops."""


GLSL = Dialect(CHEAP, OTHERS, 1, ANY_LANES, WHOLE_WARPS, [32, 64, 64, 96, 40, 7], s.WARP, (15, 50))


@dataclass(frozen=True)
class Place:
    """What may be written at some point of the program."""

    depth: int = 0
    counters: tuple[s.Name, ...] = ()
    uniform_counters: tuple[s.Name, ...] = ()
    may_break: bool = False
    may_return: bool = False
    is_uniform: bool = True
    """Every thread of the workgroup gets here, and nothing jumps past what follows."""
    in_switch: bool = False
    """Where lanes meet in a switch is not defined."""


class Generator:
    def __init__(self, seed: int, dialect: Dialect) -> None:
        self.dialect = dialect
        self.rng = random.Random(seed)
        self.threads = self.rng.choice(dialect.thread_counts)
        self.uses_lanes = self.rng.random() < 0.6
        self.operators = dialect.cheap + self.rng.sample(dialect.others, 6) * dialect.weight
        self.used: list[Operator] = []
        self.loops = 0
        self.budget = self.rng.randrange(*dialect.statements)

    def program(self, seed: int) -> Program:
        body = self.block(Place(), 4) + self.block(Place(may_return=True, is_uniform=self.rng.random() < 0.2), 3)
        return Program(seed, self.threads, self.used, body)

    def variable(self) -> s.Name:
        return s.Name(self.rng.choice(VARIABLES))

    def expression(self, place: Place, depth: int, uniform: bool = False) -> s.Expression:
        rng = self.rng
        if depth == 0:
            shared: list[s.Expression] = [
                s.Name("n"),
                s.Name("group"),
                s.Number(rng.getrandbits(rng.choice([3, 8, 32]))),
                *place.uniform_counters,
            ]
            return rng.choice(
                shared if uniform else [*shared, s.Name("t"), *place.counters, *(self.variable() for _ in range(8))]
            )
        if rng.random() < 0.2:
            inputs = self.threads * GROUPS
            array, length = rng.choice([("table", TABLE_WORDS), ("b.v", inputs)] + [("own", OWN_WORDS)] * (not uniform))
            return s.Element(array, s.Remainder(self.expression(place, depth - 1, uniform), length))
        operator = rng.choice(self.operators)
        if operator not in self.used:
            self.used.append(operator)
        return s.Call(operator, [self.expression(place, rng.randrange(depth), uniform or rng.random() < 0.15) for _ in range(3)])

    def block(self, place: Place, most: int) -> list[s.Statement]:
        return [part for _ in range(self.rng.randint(1 + most // 2, most)) for part in self.statement(place)]

    def inner(self, place: Place, uniform: bool) -> Place:
        return replace(place, depth=place.depth + 1, is_uniform=place.is_uniform and uniform)

    def statement(self, place: Place) -> list[s.Statement]:
        rng = self.rng
        self.budget -= 1
        may_nest = self.budget > 0 and place.depth < 5 or place.depth == 0
        choices: list[tuple[float, Callable[[Place], list[s.Statement]]]] = [
            (3, self.assignment),
            (3 * may_nest, self.branch),
            (2 * (may_nest and len(place.counters) < 3), self.loop),
            (0.7 * may_nest, self.switch),
            (2 * (not place.is_uniform and (place.may_break or place.may_return)), self.escape),
            (2 * (self.uses_lanes and not place.in_switch), self.across_lanes),
            (1 * (place.is_uniform and not place.may_return), self.exchange),
        ]
        return rng.choices([make for _, make in choices], [weight for weight, _ in choices])[0](place)

    def assignment(self, place: Place) -> list[s.Statement]:
        source, index, kind = self.expression(place, 2), self.expression(place, 1), self.rng.random()
        if kind < 0.1:
            return [s.AtomicAdd(s.Element("o.v", s.Remainder(index, COUNTERS)), source)]
        return [s.Assign(s.Element("own", s.Remainder(index, OWN_WORDS)) if kind < 0.25 else self.variable(), source)]

    def condition(self, place: Place, uniform: bool, most: int = 6) -> s.Condition:
        return s.Condition(self.expression(place, 1, uniform), self.rng.randint(1, most))

    def branch(self, place: Place) -> list[s.Statement]:
        uniform = self.rng.random() < 0.25
        arms = [self.block(self.inner(place, uniform), 2) for _ in range(self.rng.randint(1, 2))]
        return [s.If(self.condition(place, uniform), *arms)]

    def loop(self, place: Place) -> list[s.Statement]:
        self.loops += 1
        counter, uniform = s.Name(f"i{self.loops}"), self.rng.random() < 0.4
        body = replace(
            self.inner(place, uniform and self.rng.random() < 0.5), counters=(*place.counters, counter), may_break=True
        )
        body = replace(body, uniform_counters=(*place.uniform_counters, counter)) if body.is_uniform else body
        return [s.Loop(counter, s.Remainder(self.expression(place, 1, uniform), 5), self.block(body, 3), self.rng.random() < 0.7)]

    def switch(self, place: Place) -> list[s.Statement]:
        inside = replace(self.inner(place, False), may_break=True, in_switch=True)
        cases = [self.block(inside, 1) + [s.Jump("break")] * (self.rng.random() < 0.7) for _ in range(self.rng.randint(2, 4))]
        return [s.Switch(s.Remainder(self.expression(place, 1), 5), cases)]

    def escape(self, place: Place) -> list[s.Statement]:
        if place.is_uniform or any(counter in place.uniform_counters for counter in place.counters[-1:]):
            return self.assignment(place)
        jumps = (
            [s.Jump("break")] * 2 * place.may_break
            + [s.Jump("continue")] * bool(place.counters)
            + [s.Jump("return")] * place.may_return
        )
        before = self.block(self.inner(place, False), 1) if self.rng.random() < 0.6 else []
        return [s.If(self.condition(place, False, 3), [*before, self.rng.choice(jumps)])]

    def across_lanes(self, place: Place) -> list[s.Statement]:
        are_whole = place.is_uniform and not place.may_return and self.threads % self.dialect.widest_warp == 0
        choices = self.dialect.any_lanes + self.dialect.whole_warps * 2 * are_whole
        if not choices:
            return self.assignment(place)
        return [s.AcrossLanes(self.variable(), *self.rng.choice(choices), self.expression(place, 1))]

    def exchange(self, place: Place) -> list[s.Statement]:
        offer = s.Assign(s.Element("board", s.Name("t")), self.expression(place, 1), mixes=False)
        take = s.Assign(self.variable(), s.Element("board", s.Remainder(self.expression(place, 1), self.threads)))
        return [offer, s.Barrier(), take, s.Barrier()]


def generate(seed: int, dialect: Dialect) -> Program:
    return Generator(seed, dialect).program(seed)
