"""Kill ingest, train and study at random moments, and compare the end with an uninterrupted run.

python -m tests.validation.random_kills FOLDER [KILLS]
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dihedb
from tests.processes import assert_nothing_is_half_done, assert_same_tables, finish, start


def main(folder, kills=21):
    commands = [
        ("ingest", folder),
        ("train", "base", "head"),
        ("study", "--seed", 11, "--set", "max_epochs=1"),
    ]
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        calm, killed, before = (Path(scratch, name) for name in ("calm", "killed", "before"))
        for command in commands:
            if calm.exists():
                shutil.copy(calm, before)
            began = time.monotonic()
            assert finish(*command, "--db", calm)[0] == 0
            duration, landed = time.monotonic() - began, 0
            while landed < int(kills) // len(commands):
                with start(*command, "--db", killed) as process:
                    try:
                        process.wait(rng.uniform(0.05, 0.7) * duration)
                    except subprocess.TimeoutExpired:
                        process.kill()
                        landed += 1
                if dihedb.open(killed).exists():
                    assert_nothing_is_half_done(killed)
                if process.returncode == 0:  # it got through: check it, and start over
                    assert_same_tables(calm, killed)
                    killed.unlink()
                    if before.exists():
                        shutil.copy(before, killed)
            assert finish(*command, "--db", killed)[0] == 0
            assert_same_tables(calm, killed)
            print(f"{command[0]}: {landed} kills, the same tables", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
