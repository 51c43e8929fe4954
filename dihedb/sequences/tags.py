"""Purification tags and protease sites, which unrelated constructs share."""

import re

TAGS = re.compile(
    "H{5,}|(SSG)?LVPRGS(HM)?|(SSGVDLGT|SSGR|DYDIPTT)?ENLYFQ|LEVLFQGP|DYKDDDDK|WSHPQFEK|MASMTGGQQMG"
)
LONG_TAG = 10  # residues; with the linker around them, enough for a significant alignment


def without_tags(sequence: str) -> str:
    """The sequence as significance is judged: tags become X."""
    return TAGS.sub(lambda tag: "X" * len(tag[0]), sequence)


def has_long_tag(sequence: str) -> bool:
    """Whether a plain search could call this chain a relative of any other with its tag."""
    return sum(len(tag[0]) for tag in TAGS.finditer(sequence)) >= LONG_TAG
