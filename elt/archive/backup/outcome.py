"""What a backup or a restore did, and what it could not do."""

from dataclasses import dataclass, field

from elt.errors import RefusedError

_NAMED = 10


class StorageBehindError(RefusedError):
    """The backup holds rows that the storage lacks. A restore fixes that."""


@dataclass
class Outcome:
    # Keys of objects and control records.
    written: set[str] = field(default_factory=set)
    # The rest map a key to what is wrong with it.
    # The storage lacks it, or holds it damaged, and the backup has it.
    restorable: dict[str, str] = field(default_factory=dict)
    # Neither side can put it right.
    lost: dict[str, str] = field(default_factory=dict)
    # No row depends on it.
    warnings: dict[str, str] = field(default_factory=dict)

    @property
    def problems(self) -> int:
        return len(self.restorable) + len(self.lost) + len(self.warnings)

    @property
    def counts(self) -> str:
        objects = sum(key.startswith("raw/") for key in self.written)
        return f"{_counted(objects, 'object')} and {_counted(len(self.written) - objects, 'control record')}"


def listed(problems: dict[str, str]) -> str:
    lines = [f"{key} {problem}." for key, problem in sorted(problems.items())]
    rest = [f"And {len(lines) - _NAMED:,} more."] if len(lines) > _NAMED else []
    return "\n".join(lines[:_NAMED] + rest)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
