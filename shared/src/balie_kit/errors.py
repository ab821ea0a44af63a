"""Errors whose message is written for the caller. `web` maps them to HTTP statuses."""


class BalieError(Exception):
    """The message names the cause and is safe to show."""


class Invalid(BalieError):
    pass


class Unauthenticated(BalieError):
    pass


class Forbidden(BalieError):
    pass


class NotFound(BalieError):
    pass


class Conflict(BalieError):
    pass


class TooLarge(BalieError):
    pass


class Unsupported(BalieError):
    pass


class RateLimited(BalieError):
    pass


class Unavailable(BalieError):
    pass


class Misconfigured(BalieError):
    pass
