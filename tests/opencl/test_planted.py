"""`anywarp exec --check` on the cases of planted.py. Run it as `.ci/run` does."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
SOURCES = [FOLDER.parent / "check/planted.h", FOLDER / "planted.cl"]


def check(name: str) -> tuple[int, list[dict[str, Any]]]:
    with tempfile.NamedTemporaryFile() as report:
        command = [os.environ["ANYWARP"], "exec", "--check", "--json", report.name, "--", sys.executable, "planted.py", name]
        status = subprocess.run(command, capture_output=True, cwd=FOLDER).returncode
        return status, json.loads(Path(report.name).read_text())["findings"]


class Planted(unittest.TestCase):
    def test_each_bug_is_found_at_its_line(self) -> None:
        marks = []
        for source in SOURCES:
            name = ""
            for number, line in enumerate(source.read_text().splitlines(), 1):
                name = next(iter(re.findall(r"\bbad_\w+", line)), name)
                marks += [(name, kind, number, line.strip()) for kind in re.findall(r"// finds: (\S+)", line)]
        self.assertGreater(len(marks), 20)
        for name, kind, number, text in marks:
            with self.subTest(name):
                status, findings = check(name)
                frames = [(one["kind"], frame) for one in findings for witness in one["witnesses"] for frame in witness["source"]]
                self.assertEqual(status, 4)
                self.assertIn((kind, number, text), [(own, frame["line"], frame["text"]) for own, frame in frames])

    def test_correct_idioms_pass(self) -> None:
        for name in [*re.findall(r"\bok_\w+", SOURCES[0].read_text()), "ok_event"]:
            with self.subTest(name):
                self.assertEqual(check(name)[0], 0)

    def test_two_queues_race(self) -> None:
        status, findings = check("bad_two_streams")
        self.assertEqual((status, findings[0]["kind"]), (4, "stream-race"))


if __name__ == "__main__":
    unittest.main()
