"""The release, recorded with every run."""

VERSION = "0.1.0"
