"""`python -m dihedb`, the same as the `dihedb` command."""

from dihedb.lazy import load

load("cli.main:run")()
