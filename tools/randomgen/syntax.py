"""The program's tree. Each node writes itself as GLSL, which is also C++, and runs itself on a set of threads.

Threads run in lockstep and meet again at the end of each statement, which is what
`GL_EXT_maximal_reconvergence` promises of a subgroup.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, Protocol

from .operators import WORD, Operator

WARP = 32
Lines = Iterator[str]


@dataclass
class Thread:
    index: int
    values: dict[str, int]
    arrays: dict[str, list[int]]
    """By name: the thread's own, its workgroup's and the launch's."""
    leaving: str = ""
    """The jump that it is in the middle of."""


class Expression(Protocol):
    def value(self, thread: Thread) -> int: ...


class Statement(Protocol):
    def lines(self) -> Lines: ...
    def run(self, threads: list[Thread]) -> None: ...


def indented(block: list[Statement]) -> Lines:
    return ("  " + line for statement in block for line in statement.lines())


def run_block(block: list[Statement], threads: list[Thread]) -> None:
    for statement in block:
        if threads := [thread for thread in threads if not thread.leaving]:
            statement.run(threads)


def arrive(threads: list[Thread], jump: str) -> None:
    for thread in threads:
        if thread.leaving == jump:
            thread.leaving = ""


@dataclass
class Number:
    number: int

    def __str__(self) -> str:
        return f"{self.number}u"

    def value(self, thread: Thread) -> int:
        return self.number


@dataclass
class Name:
    name: str

    def __str__(self) -> str:
        return self.name

    def value(self, thread: Thread) -> int:
        return thread.values[self.name]

    def assign(self, thread: Thread, value: int) -> None:
        thread.values[self.name] = value & WORD


@dataclass
class Remainder:
    dividend: Expression
    divisor: int

    def __str__(self) -> str:
        return f"{self.dividend} % {self.divisor}u"

    def value(self, thread: Thread) -> int:
        return self.dividend.value(thread) % self.divisor


@dataclass
class Element:
    array: str
    index: Expression

    def __str__(self) -> str:
        return f"{self.array}[{self.index}]"

    def value(self, thread: Thread) -> int:
        return thread.arrays[self.array][self.index.value(thread)]

    def assign(self, thread: Thread, value: int) -> None:
        thread.arrays[self.array][self.index.value(thread)] = value & WORD


@dataclass
class Call:
    operator: Operator
    arguments: list[Expression]

    def __str__(self) -> str:
        return f"{self.operator.name}({', '.join(map(str, self.arguments))})"

    def value(self, thread: Thread) -> int:
        assert self.operator.compute
        return self.operator.compute(*(argument.value(thread) for argument in self.arguments)) & WORD


@dataclass
class Condition:
    """Holds for `eighths` in eight values."""

    subject: Expression
    eighths: int

    def __str__(self) -> str:
        return f"{self.subject} * 2654435761u >> 29 < {self.eighths}u"

    def value(self, thread: Thread) -> int:
        return (self.subject.value(thread) * 2654435761 & WORD) >> 29 < self.eighths


@dataclass
class Assign:
    """`mixes` keeps the old value in the new one, so that every result reaches the output."""

    target: Name | Element
    source: Expression
    mixes: bool = True

    def lines(self) -> Lines:
        yield f"{self.target} = {f'{self.target} * 31u + ' * self.mixes}{self.source};"

    def run(self, threads: list[Thread]) -> None:
        for thread in threads:
            self.target.assign(thread, 31 * self.mixes * self.target.value(thread) + self.source.value(thread))


@dataclass
class AtomicAdd:
    target: Element
    source: Expression

    def lines(self) -> Lines:
        yield f"atomicAdd({self.target}, {self.source});"

    def run(self, threads: list[Thread]) -> None:
        for thread in threads:
            self.target.assign(thread, self.target.value(thread) + self.source.value(thread))


@dataclass
class AcrossLanes:
    """`compute` gets this lane's number and the operand of each active lane, by number."""

    target: Name
    template: str
    compute: Callable[[int, dict[int, int]], int] | None
    operand: Expression

    def lines(self) -> Lines:
        yield f"{{ uint x = {self.operand}; {self.target} = {self.target} * 31u + {self.template}; }}"

    def run(self, threads: list[Thread]) -> None:
        assert self.compute
        warps: dict[int, dict[int, int]] = {}
        for thread in threads:
            warps.setdefault(thread.index // WARP, {})[thread.index % WARP] = self.operand.value(thread)
        for thread in threads:
            self.target.assign(
                thread, 31 * self.target.value(thread) + self.compute(thread.index % WARP, warps[thread.index // WARP])
            )


@dataclass
class Barrier:
    def lines(self) -> Lines:
        yield "barrier();"

    def run(self, threads: list[Thread]) -> None:
        """Statements already run one at a time."""


@dataclass
class Jump:
    kind: Literal["break", "continue", "return"]

    def lines(self) -> Lines:
        yield "FINISH; return;" if self.kind == "return" else f"{self.kind};"

    def run(self, threads: list[Thread]) -> None:
        for thread in threads:
            thread.leaving = self.kind


@dataclass
class If:
    condition: Condition
    then: list[Statement]
    otherwise: list[Statement] = field(default_factory=list)

    def lines(self) -> Lines:
        yield f"if ({self.condition}) {{"
        yield from indented(self.then)
        if self.otherwise:
            yield "} else {"
            yield from indented(self.otherwise)
        yield "}"

    def run(self, threads: list[Thread]) -> None:
        choices = [(thread, self.condition.value(thread)) for thread in threads]
        run_block(self.then, [thread for thread, holds in choices if holds])
        run_block(self.otherwise, [thread for thread, holds in choices if not holds])


@dataclass
class Loop:
    counter: Name
    trips: Expression
    body: list[Statement]
    tests_first: bool

    def lines(self) -> Lines:
        i = self.counter
        yield f"for (uint {i} = 0u; {i} < {self.trips}; {i}++) {{" if self.tests_first else f"uint {i} = 0u; do {{"
        yield from indented(self.body)
        yield "}" if self.tests_first else f"}} while (++{i} < {self.trips});"

    def run(self, threads: list[Thread]) -> None:
        staying, trip = threads, 0
        while staying:
            for thread in staying:
                self.counter.assign(thread, trip)
            if trip or self.tests_first:
                staying = [thread for thread in staying if trip < self.trips.value(thread)]
            run_block(self.body, staying)
            arrive(staying, "continue")
            staying, trip = [thread for thread in staying if not thread.leaving], trip + 1
        arrive(threads, "break")


@dataclass
class Switch:
    """A case that does not end in a jump falls through. The last one is the default."""

    selector: Expression
    cases: list[list[Statement]]

    def lines(self) -> Lines:
        yield f"switch ({self.selector}) {{"
        for number, case in enumerate(self.cases):
            yield "default: {" if number == len(self.cases) - 1 else f"case {number}u: {{"
            yield from indented(case)
            yield "}"
        yield "}"

    def run(self, threads: list[Thread]) -> None:
        entries = [(thread, min(self.selector.value(thread), len(self.cases) - 1)) for thread in threads]
        for number, case in enumerate(self.cases):
            run_block(case, [thread for thread, entry in entries if entry <= number])
        arrive(threads, "break")
