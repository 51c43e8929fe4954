"""The release, recorded with every run."""

VERSION = "0.2.0"
