class Error(Exception):
    """A failure to load, translate or run.

    `kind` is such as "malformed", "unsupported", "limit", "fault", "timeout" or "io".
    """

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message, kind)
        self.message = message
        self.kind = kind

    def __str__(self) -> str:
        return self.message
