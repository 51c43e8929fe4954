"""Kernels compile once, and again only when their source changes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import dihedb

PROGRAM = """\
import sys
from dihedb.outer import outer
print(outer(), sum(outer.stats.cache_hits.values()), "numba.np.arraymath" in sys.modules)
"""
OUTER = """\
from dihedb.accelerate import kernel
from dihedb.parts import inner

@kernel
def outer():
    return inner.inner()
"""
INNER = "from dihedb.accelerate import kernel\n\n@kernel\ndef inner():\n    return {}\n"


def test_the_cache_works_without_a_writable_package_and_never_goes_stale(tmp_path):
    (package := tmp_path / "dihedb").mkdir()
    shutil.copy(Path(dihedb.__file__).with_name("accelerate.py"), package)
    (package / "parts").mkdir()
    for folder in (package, package / "parts"):
        (folder / "__init__.py").touch()
        (folder / "__pycache__").touch()  # a file in the folder's place stops even root
    (package / "outer.py").write_text(OUTER)

    def run(answer):
        (package / "parts" / "inner.py").write_text(INNER.format(answer))
        home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
        output = subprocess.check_output(
            [sys.executable, "-c", PROGRAM], cwd=tmp_path, env=os.environ | home, text=True
        )
        return output.strip()

    # The answer, the cache's hits, and whether the compiler was loaded.
    assert [run(1), run(1), run(2)] == ["1 0 True", "1 1 False", "2 0 True"]
