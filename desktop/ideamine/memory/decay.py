"""Cools unused memories from hot to warm to cold. Pure functions."""

from dataclasses import dataclass, replace
from datetime import timedelta

from ideamine.base.clock import days_between, shift_time
from ideamine.base.settings import Settings
from ideamine.memory.model import Memory


@dataclass(frozen=True)
class Decay:
    """For how many days after its last use a memory is hot, and at least warm."""

    hot_days: float
    warm_days: float
    pinned: frozenset[str]
    """The ids of the memories that a pinned collection keeps warm."""

    @classmethod
    def from_settings(cls, settings: Settings, pinned: frozenset[str]) -> "Decay":
        hot_days = float(settings.get("hot_days"))
        warm_days = float(settings.get("warm_days"))
        return cls(hot_days, max(hot_days, warm_days), pinned)

    def cooled(self, memory: Memory, now: str) -> Memory:
        """Returns the memory in the tier that it has at `now`."""
        idle_days = days_between(memory.last_used, now) / _slowdown(memory)
        if idle_days <= self.hot_days:
            return replace(memory, tier="hot")
        if idle_days <= self.warm_days or memory.id in self.pinned:
            return replace(memory, tier="warm")
        return replace(memory, tier="cold")

    def cold_from(self, memory: Memory) -> str | None:
        """Returns the time at which the memory turns cold, or None while it is pinned."""
        if memory.id in self.pinned:
            return None
        return shift_time(memory.last_used, timedelta(days=self.warm_days * _slowdown(memory)))


def used(memory: Memory, now: str) -> Memory:
    """Returns the memory with one more use, which makes it hot."""
    return replace(memory, last_used=now, uses=memory.uses + 1, tier="hot")


def promoted(memory: Memory, now: str) -> Memory:
    """Returns the memory promoted and hot. That also restores a forgotten one."""
    return replace(
        memory, promoted=memory.promoted or now, last_used=now, tier="hot", forgotten=None
    )


def _slowdown(memory: Memory) -> int:
    """Returns how many times longer than usual the memory stays in each tier."""
    return 2 if memory.promoted else 1
