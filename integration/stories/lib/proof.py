"""How a proof states a claim."""
import sys


def check(claim: str, seen: object, expected: object) -> None:
    if seen != expected:
        sys.exit(f"  WRONG {claim}\n    saw {seen!r}, not {expected!r}")
    print(f"  ok {claim}")
