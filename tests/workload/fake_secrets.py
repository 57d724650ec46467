"""Credentials made at run time, so that the repository holds none for scanners to flag."""

import string
from functools import partial
from random import Random

# Every secret's random part starts with this, so one search finds any of them, even a torn one.
MARK = "Q7ZK4XW2"


def sentence_with_secret(rng: Random) -> str:
    body = partial(_body, rng)
    return rng.choice(
        [
            f"push with ghp_{body(36)} please",
            f"the id is AKIA{body(16, string.ascii_uppercase + '234567')} in staging",
            f"export DATABASE_PASSWORD={body(24)}",
            f'curl -H "Authorization: Bearer {body(40)}" https://api.example.com/v1/orders',
        ]
    )


def bare_secret(rng: Random) -> str:
    """With no more around it than it needs to be found."""
    body = partial(_body, rng)
    return rng.choice(
        [
            f"ghp_{body(36)}",
            f"API_KEY={body(24)}",
            f'password="{body(16)}"',
            f"postgres://app:{body(16)}@db/shop",
        ]
    )


def token(rng: Random) -> str:
    """In no provider's format, so that only its value gives it away."""
    return _body(rng, 32)


def holds_secret(data: bytes) -> bool:
    return MARK.encode() in data


def _body(rng: Random, length: int, alphabet: str = string.ascii_letters + string.digits) -> str:
    return MARK + "".join(rng.choices(alphabet, k=length - len(MARK)))
