"""Tests scripts/scaling. Usage: scaling_test.py FOLDER_OF_THE_PROGRAM"""

import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

PROGRAM = Path(sys.argv[1], "PoissonGravity").resolve()
SCRIPT = Path(__file__).parents[2] / "scripts" / "scaling"

# Stands for the launcher and the program. A patch takes 1 us on one rank, and 1.25 us on each of
# several. On four ranks, the fault that its first argument names occurs.
FAKE = """
import json, os, signal, sys
flag = lambda name: sys.argv[sys.argv.index(name) + 1]
ranks, patches = int(flag("-n")), int(flag("--root-size")) ** 3
fault = sys.argv[1] if ranks == 4 else None
if fault == "crash":
    sys.exit("out of memory")
if fault == "silent":
    sys.exit()
if fault == "kill":
    os.kill(os.getppid(), signal.SIGKILL)
    sys.exit()  # no one waits for this process now, so it must write nothing
sent = {"solve": {"largest": {"messages": 7, "bytes": 3e6}}, "through_nccl": ranks == 2}
result = {
    "patches": patches,
    "compute_ns_per_patch": 1000 if ranks == 1 else 1250 / ranks,
    "cycles": 5,
    "regrid_ms": 2,
    "communication": sent if ranks > 1 else None,
    "digest": "bad" if fault == "bits" else f"{patches:x}",
}
report = {
    "program_version": "0",
    "host": {"cpu": "a CPU", "threads": 1},
    "device": {"name": "a GPU"},
    "ranks": [{"host": f"node{r // 2}"} for r in range(1 if fault == "apart" else ranks)],
    "results": [result],
}
with open(flag("--json"), "w") as file:
    json.dump(report, file)
"""


class ScalingTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="with space ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        # Hidden unless a test asks for it, since drawing takes most of the time.
        (self.folder / "matplotlib.py").write_text("raise ImportError('hidden')")

    def scale(
        self, flags: str, fault: str = "none", launcher: str = FAKE
    ) -> tuple[int, str]:
        (self.folder / "launcher.py").write_text(launcher)
        command = [sys.executable, str(SCRIPT), "--program", sys.executable]
        command += ["--launcher", shlex.join([sys.executable, "launcher.py", fault])]
        ended = subprocess.run(
            [*command, *shlex.split(flags)],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.folder)},
            check=False,
            capture_output=True,
            text=True,
        )
        self.assertNotIn("Traceback", ended.stderr)
        return ended.returncode, " ".join((ended.stdout + ended.stderr).split())

    def saved(self, kind: str, key: str) -> list[Any]:
        results = json.loads((self.folder / "scaling/scaling.json").read_text())
        return [record[key] for record in results[kind]]

    def test_tables_and_results_need_no_matplotlib(self) -> None:
        code, screen = self.scale("--ranks 8 1 2 4")
        self.assertEqual(code, 0, screen)
        self.assertIn("The same bits on 1, 2, 4, 8 ranks", screen)
        self.assertIn("needs matplotlib", screen)
        self.assertIn("2 256 10485.76 5 80% 2.00 7 3.0 NCCL", screen)
        self.assertEqual(self.saved("weak", "root"), [192, 240, 304, 384])
        self.assertEqual(self.saved("weak", "through"), [None, "NCCL", "MPI", "MPI"])
        self.assertEqual(self.saved("weak", "hosts")[2], ["node0", "node1"])
        self.assertEqual(self.saved("weak", "gpu")[0], "a GPU")
        for kind in ("strong", "weak"):
            rounded = [round(value, 9) for value in self.saved(kind, "efficiency")]
            self.assertEqual(rounded, [1, 0.8, 0.8, 0.8])

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")
    def test_a_picture_is_drawn(self) -> None:
        (self.folder / "matplotlib.py").unlink()
        self.assertEqual(self.scale("--ranks 2 4 --output new/folder")[0], 0)
        picture = self.folder / "new/folder/scaling.png"
        self.assertEqual(picture.read_bytes()[:4], b"\x89PNG")

    def test_other_bits_fail(self) -> None:
        code, screen = self.scale("--ranks 1 2 4", "bits")
        self.assertEqual(code, 1)
        self.assertIn("depends on the number of ranks", screen)
        self.assertIn("-n 4: digest bad", screen)

    def test_a_failed_run_loses_no_other_and_takes_no_older_report(self) -> None:
        self.scale("--ranks 4")
        causes = {
            "silent": "no usable report",
            "crash": "out of memory",
            "apart": "saw 1 of 4 ranks",
        }
        for fault, cause in causes.items():
            code, screen = self.scale("--ranks 1 4 8", fault)
            self.assertEqual(code, 3, screen)
            self.assertIn(cause, screen)
            self.assertEqual(self.saved("strong", "ranks"), [1, 8])

    def test_a_killed_job_keeps_what_it_has_measured(self) -> None:
        self.assertLess(self.scale("--ranks 1 2 4", "kill")[0], 0)
        self.assertEqual(self.saved("strong", "ranks"), [1, 2])

    def test_the_programs_report_is_read_and_one_count_compares_nothing(self) -> None:
        code, screen = self.scale(
            f"--ranks 1 --backend cpu --strong-root 32 --weak-root 32 --program {shlex.quote(str(PROGRAM))}",
            launcher="import os, sys; os.execv(sys.argv[4], sys.argv[4:])",
        )
        self.assertEqual(code, 0, screen)
        self.assertIn("Nothing was compared", screen)
        self.assertEqual(self.saved("strong", "patches"), [5 * 4**3])
        self.assertRegex(str(self.saved("strong", "digest")[0]), "^[0-9a-f]{16}$")

    def test_bad_flags_are_named(self) -> None:
        causes = {
            "--ranks 0": "0 is not a positive",
            "--ranks 1 --weak-root 100": "100 is not a multiple of 16",
            "--ranks 1 --launcher ./absent": "no known command",
            "--ranks 1 --program absent": "absent is no program",
            "--ranks 1 --output launcher.py": "File exists",
        }
        for flags, cause in causes.items():
            code, screen = self.scale(flags)
            self.assertEqual(code, 2, screen)
            self.assertIn(cause, screen)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
