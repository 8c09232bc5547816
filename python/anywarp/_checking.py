"""Finding bugs in kernels, from a test."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ._device import Device, chosen
from ._errors import Error


@dataclass(frozen=True)
class Finding:
    """A bug in a kernel. Its text is the whole report, and `details` has the fields that `anywarp exec --json` writes."""

    kind: str
    is_note: bool
    text: str
    details: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self.text


class FindingsError(AssertionError):
    """The kernels of a `check` had bugs."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def _conclude(device: Device, strict: bool) -> None:
    __tracebackhide__ = True
    reports = [(text, json.loads(details)) for text, details in device._native.take_findings()]
    findings = [Finding(details["kind"], details["severity"] == "note", text, details) for text, details in reports]
    for note in (finding for finding in findings if finding.is_note and not strict):
        warnings.warn(note.text, stacklevel=4)
    if failures := [finding for finding in findings if strict or not finding.is_note]:
        raise FindingsError(failures) from None


@contextmanager
def check(strict: bool = False) -> Iterator[Device]:
    """Makes the checking device the default, and at the end raises `FindingsError` if a kernel on it had a bug.

    A note becomes a warning, unless `strict` is set. As a decorator, `@anywarp.check()` checks a whole test.
    """
    __tracebackhide__ = True
    device = Device("check")
    token = chosen.set(device)
    try:
        yield device
    except (Error, AssertionError):
        # A finding is likely to be the cause of either.
        _conclude(device, strict)
        raise
    else:
        _conclude(device, strict)
    finally:
        chosen.reset(token)
