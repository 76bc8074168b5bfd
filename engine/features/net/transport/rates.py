"""A limit on how fast something may happen."""

import math


class TokenBucket:
    """Allows `burst` at once, and `rate` a second in the long run."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate = rate
        self._burst = burst
        self._tokens = burst
        self._filled_at = -math.inf

    def take(self, now: float, amount: float = 1) -> bool:
        if now > self._filled_at:
            self._tokens = min(self._tokens + (now - self._filled_at) * self._rate, self._burst)
            self._filled_at = now
        if amount > self._tokens:
            return False
        self._tokens -= amount
        return True
