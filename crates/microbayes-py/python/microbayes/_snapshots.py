"""What any result or estimator can do with its snapshot."""

from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeAlias

from . import _native
from ._calls import keywords, rewording, told


class Savable:
    """Something whose state a device can restore."""

    def _saved(self) -> bytes:
        raise NotImplementedError

    def snapshot(self, *, notes: bool = True) -> bytes:
        """The bytes that firmware restores. It ignores the `notes` after them, such as names."""
        return self._saved() if notes else _native.without_notes(self._saved())

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the snapshot, whole or not at all, and never over a file of another kind."""
        _native.write(path, self._saved())

    def export(
        self,
        to: Literal["rust", "c"],
        *,
        name: str | None = None,
        precision: Literal["f32", "f64"] | None = None,
    ) -> str:
        """What was learned, as a Rust module or a C header whose names start with `name`.

        A `precision` rounds a mixture that was fitted in f64.
        """
        flags = keywords("export", {"to": to, "name": name, "precision": precision})
        with rewording():
            outcome = _native.export(self._saved(), flags)
        return told(outcome)["text"]


Saved: TypeAlias = bytes | bytearray | memoryview | str | PathLike[str] | Savable
"""A snapshot: its bytes, its file, or the result or estimator that it is of."""


def bytes_of(saved: Saved) -> bytes:
    """The snapshot itself."""
    if isinstance(saved, Savable):
        return saved.snapshot()
    if isinstance(saved, str | PathLike):
        return Path(saved).read_bytes()
    if isinstance(saved, bytes | bytearray | memoryview):
        return bytes(saved)
    raise TypeError(
        f"a snapshot is bytes, a path, a result or an estimator, not {type(saved).__name__}"
    )


class Online(Savable):
    """An estimator that takes one reading at a time. It pickles and copies as its snapshot.

    A call that raises changes nothing. Threads may share one, and take turns at each call.
    """

    _kinds: ClassVar[dict[str, type["Online"]]] = {}

    def __init_subclass__(cls) -> None:
        Online._kinds.setdefault(cls.__name__, cls)

    def _load(self, snapshot: bytes) -> None:
        raise NotImplementedError

    @classmethod
    def from_snapshot(cls, saved: Saved) -> Self:
        """As `restore`, for a snapshot that must be of this class."""
        snapshot = bytes_of(saved)
        if not issubclass(cls, _kind_of(snapshot)):
            subject = _native.outline(snapshot)["subject"]
            raise ValueError(f"the snapshot holds {subject}, which is no {cls.__name__}")
        estimator = cls.__new__(cls)
        estimator._load(snapshot)
        return estimator

    @property
    def precision(self) -> str:
        """The float that it computes in."""
        return _native.outline(self._saved())["precision"]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_snapshot, (self._saved(),)


def _kind_of(snapshot: bytes) -> type[Online]:
    outline = _native.outline(snapshot)
    if outline["kind"] is None:
        raise ValueError(f"{outline['subject']} cannot be run from Python: inspect() shows it")
    return Online._kinds[outline["kind"]]


def restore(saved: Saved) -> Any:  # noqa: ANN401 - the bytes say which class
    """The estimator in a snapshot, to carry on one reading at a time with a device's bits.

    The snapshot may be a device's own bytes, a dump of flash that starts with them, a file of the
    command, or a result. A regression takes every feature as firmware does, the intercept's 1 too.
    """
    snapshot = bytes_of(saved)
    return _kind_of(snapshot).from_snapshot(snapshot)
