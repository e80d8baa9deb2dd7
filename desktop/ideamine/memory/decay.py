"""How unused memory cools. Pure functions."""

from dataclasses import dataclass, replace
from datetime import timedelta

from ideamine.base.clock import days_between, shifted
from ideamine.base.settings import Settings
from ideamine.memory.model import Memory, Tier


@dataclass(frozen=True)
class Decay:
    hot_days: int
    warm_days: int
    pinned: frozenset[str]
    """The ids of those that a collection keeps warm."""

    @classmethod
    def of(cls, settings: Settings, pinned: frozenset[str]) -> "Decay":
        hot, warm = (int(settings.get(f"{tier}_days")) for tier in ("hot", "warm"))
        return cls(hot, max(hot, warm), pinned)

    def cooled(self, memory: Memory, now: str) -> Memory:
        rest = days_between(memory.last_used, now) / _slowness(memory)
        is_warm = rest <= self.warm_days or memory.id in self.pinned
        tier: Tier = "hot" if rest <= self.hot_days else "warm" if is_warm else "cold"
        return replace(memory, tier=tier)

    def cold_from(self, memory: Memory) -> str | None:
        if memory.id in self.pinned:
            return None
        return shifted(memory.last_used, timedelta(days=self.warm_days * _slowness(memory)))


def used(memory: Memory, now: str) -> Memory:
    return replace(memory, last_used=now, uses=memory.uses + 1, tier="hot")


def promoted(memory: Memory, now: str) -> Memory:
    return replace(
        memory, promoted=memory.promoted or now, last_used=now, tier="hot", forgotten=None
    )


def _slowness(memory: Memory) -> int:
    return 2 if memory.promoted else 1
