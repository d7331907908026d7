"""The error that users see."""


class Refusal(Exception):
    """The input cannot be used. The message is in the user's terms and says how to mend it.

    `field` is a path within a job's parameters, such as `hyperplanes[3]`. Raised while a job is
    checked it gives a 422; raised while it runs it fails the job.
    """

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.message, self.field = message, field

    @property
    def path(self) -> str:
        """The field's path within a job."""
        return f"params.{self.field}" if self.field else "params"
