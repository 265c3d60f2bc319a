"""Views of another store: two that keep their changes to themselves, and one of a single folder."""

from pathlib import Path

from elt.storage.directory import DirectoryStore
from elt.storage.store import ErasableStore, Store, is_remote


class OverlayStore:
    """Reads see the store and this view's own writes. The store itself never changes."""

    def __init__(self, store: Store) -> None:
        self._store, self.remote = store, is_remote(store)
        self._written: dict[str, tuple[bytes, str]] = {}

    def read(self, key: str) -> tuple[bytes, str] | None:
        return self._written.get(key) or self._store.read(key)

    def fetch(self, key: str, destination: Path) -> str | None:
        if key not in self._written:
            return self._store.fetch(key, destination)
        destination.write_bytes(self._written[key][0])
        return self._written[key][1]

    def write(self, key: str, content: bytes | Path, replacing: str | None) -> str:
        tag = f"{replacing}+"
        self._written[key] = content if isinstance(content, bytes) else content.read_bytes(), tag
        return tag

    def tags(self, folder: str, after: str = "") -> dict[str, str]:
        own = {
            key: tag
            for key, (_, tag) in self._written.copy().items()
            if key.startswith(f"{folder}/") and key > after
        }
        return self._store.tags(folder, after) | own


class ShadowStore:
    """As OverlayStore, for more than fits in memory: its writes go to a local folder. It can remove, too."""

    def __init__(self, store: ErasableStore, folder: Path) -> None:
        self._store, self._own = store, DirectoryStore(folder)
        # The tag of each key that this view has written, or None if it has removed it.
        self._changed: dict[str, str | None] = {}

    def read(self, key: str) -> tuple[bytes, str] | None:
        return self._holder(key).read(key)

    def fetch(self, key: str, destination: Path) -> str | None:
        return self._holder(key).fetch(key, destination)

    def write(self, key: str, content: bytes | Path, replacing: str | None) -> str:
        tag = self._changed[key] = self._own.write(key, content, self._changed.get(key))
        return tag

    def tags(self, folder: str, after: str = "") -> dict[str, str]:
        unchanged = {
            key: tag for key, tag in self._store.tags(folder, after).items() if key not in self._changed
        }
        return unchanged | self._own.tags(folder, after)

    def all_keys(self) -> list[str]:
        return sorted({*self._store.all_keys()} - self._changed.keys() | {*self._own.all_keys()})

    def remove(self, key: str) -> None:
        if self._changed.get(key):
            self._own.remove(key)
        self._changed[key] = None

    def _holder(self, key: str) -> Store:
        return self._own if key in self._changed else self._store


class FolderStore:
    """One folder of a store, as a store of its own."""

    def __init__(self, store: Store, folder: str) -> None:
        self._store, self._prefix = store, f"{folder}/"
        self.remote = is_remote(store)

    def read(self, key: str) -> tuple[bytes, str] | None:
        return self._store.read(self._prefix + key)

    def fetch(self, key: str, destination: Path) -> str | None:
        return self._store.fetch(self._prefix + key, destination)

    def write(self, key: str, content: bytes | Path, replacing: str | None) -> str:
        return self._store.write(self._prefix + key, content, replacing)

    def tags(self, folder: str, after: str = "") -> dict[str, str]:
        found = self._store.tags(self._prefix + folder, after and self._prefix + after)
        return {key.removeprefix(self._prefix): tag for key, tag in found.items()}
