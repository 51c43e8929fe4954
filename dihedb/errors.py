"""The one exception that means "your input, not our bug"."""


class DihedbError(Exception):
    """A mistake that the user can mend. The message names the cause and the way out."""

    def _render_traceback_(self) -> list[str]:
        """What IPython and notebooks show: the message, without dihedb's own frames."""
        return [f"DihedbError: {self}"]
