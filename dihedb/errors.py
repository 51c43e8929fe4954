"""The one exception that means "your input, not our bug"."""


class DihedbError(Exception):
    """A mistake that the user can mend. The message names the cause and the way out."""
