"""What a wheel holds. An editable install finds every file, and so hides one that is left out."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


def folder_of(package):
    if package in SETTINGS["package-dir"]:
        return ROOT / SETTINGS["package-dir"][package]
    parent, _, name = package.rpartition(".")
    return folder_of(parent) / name


def test_the_wheel_holds_every_module_and_data_file():
    patterns = [(package, "*.py") for package in SETTINGS["packages"]]
    patterns += [(name, glob) for name, globs in SETTINGS["package-data"].items() for glob in globs]
    packed = {path for package, glob in patterns for path in folder_of(package).glob(glob)}
    everything = (p for name in SETTINGS["package-dir"] for p in folder_of(name).rglob("[!.]*"))
    sources = {path for path in everything if path.is_file() and "__pycache__" not in path.parts}
    assert sources - packed == set()
