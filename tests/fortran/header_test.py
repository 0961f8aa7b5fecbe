"""The Fortran modules declare what the C headers do. Usage: header_test.py GFORTRAN"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULES = [
    ROOT / f"src/fortran/poisson_gravity_{name}.f90" for name in ("types", "calls")
]
HEADERS = [
    ROOT / "Header/poisson_gravity" / name for name in ("poisson_gravity.h", "mpi.h")
]
COMPILER = sys.argv.pop()

# As gfortran spells them.
SPELLINGS = {
    "int": ["int32_t", "pg_status", "MPI_Fint"],
    "long": ["size_t", "int64_t", "ptrdiff_t"],
    "void": ["pg_plan", "pg_kick_plan", "pg_field_state", "pg_sampler"],
}


def as_c():
    with tempfile.TemporaryDirectory() as folder:
        command = [COMPILER, "-fsyntax-only", "-fc-prototypes", *MODULES]
        return subprocess.check_output(command, cwd=folder, text=True)


def plain(text):
    text = re.sub(r"/\*.*?\*/|\bconst\b", "", text, flags=re.DOTALL)
    for spelling, names in SPELLINGS.items():
        text = re.sub(rf"\b({'|'.join(names)})\b", spelling, text)
    return text


def variables(declarations):
    """The type, whether it is a pointer, the name and the extent of each."""
    found = []
    for declaration in filter(str.strip, declarations):
        kind, pointer, names = re.fullmatch(
            r"\s*(\w+) ?(\**) ?(.*)", declaration
        ).groups()
        found += [(kind, bool(pointer), name.strip()) for name in names.split(",")]
    return found


def structs(text):
    return {
        name: [
            ("pointer" if is_pointer else kind, member)
            for kind, is_pointer, member in variables(body.split(";"))
        ]
        for name, body in re.findall(
            r"typedef struct (pg_\w+) \{(.*?)\}", plain(text), re.DOTALL
        )
    }


def functions(text):
    pattern = r"^(\w+) (pg_\w+) ?\((.*?)\);"
    return {
        name: (result, variables(arguments.split(",")))
        for result, name, arguments in re.findall(
            pattern, plain(text), re.DOTALL | re.MULTILINE
        )
    }


def constants(text):
    return dict(re.findall(r"\b(PG_[A-Z_]+) = (-?\d+)", text))


class MatchesTheHeaders(unittest.TestCase):
    maxDiff = None
    c = "".join(header.read_text() for header in HEADERS)
    fortran = as_c()

    def test_constants(self):
        expected = constants(self.c)
        expected["PG_KICK_ONLY"] = expected.pop("PG_KICK")
        self.assertEqual(constants(MODULES[0].read_text()), expected)

    def test_structs(self):
        self.assertIn("pg_hierarchy_fields", structs(self.c))
        self.assertEqual(structs(self.fortran), structs(self.c))

    def test_functions(self):
        expected = functions(self.c)
        del expected["pg_plan_create_distributed"]  # takes C's communicator
        self.assertEqual(functions(self.fortran), expected)

    # gfortran prints both as void*.
    def test_only_handles_that_are_returned_go_by_reference(self):
        returned = re.findall(r"(pg_\w+)\(\w+\*\* (\w+)", self.c)
        pattern = r"function (pg_\w+)\((?:(?!function).)*type\(c_ptr\), intent\(out\) :: (\w+)"
        by_reference = re.findall(pattern, MODULES[1].read_text(), re.DOTALL)
        returned.remove(("pg_plan_create_distributed", "plan"))
        self.assertEqual(by_reference, returned)


if __name__ == "__main__":
    unittest.main()
