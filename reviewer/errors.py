"""The one kind of error that users are meant to see."""


class ReviewerError(Exception):
    """Something the user can mend. The message names the cause and the remedy."""
