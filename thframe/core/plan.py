"""Plan the work for one tile: what each array in a graph must make, and in which order."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from thframe.core.windows import Box, hull, inside

if TYPE_CHECKING:
    from thframe.core.tiled import Tiled

#: An array, a tuple of tiles, or None for a mask that is true everywhere.
Tile = Any


class Call(NamedTuple):
    """`function` takes the `remote` values, which a scheduler fetches, then the inputs' tiles."""

    function: Callable[..., Tile]
    inputs: Sequence[tuple["Tiled", Box]] = ()
    remote: Sequence[Any] = ()


class Plan:
    """A call and all that it needs. Each array is made once, over all that is wanted of it.

    It holds no array of the graph but the windows that it reads, so it is light enough to send.
    """

    def __init__(self, last: Call) -> None:
        wanted: dict[Tiled, Box] = {}
        waiting: set[Tiled] = set()
        calls: list[tuple[Tiled | None, Call]] = [(None, last)]
        for _, call in calls:
            for tiled, box in call.inputs:
                if tiled.array is None:
                    wanted[tiled] = hull(wanted[tiled], box) if tiled in waiting else box
                    waiting.add(tiled)
            if waiting:  # the deepest comes next, as all that use it have had their say
                waiting.remove(deepest := max(waiting, key=lambda tiled: tiled.depth))
                calls.append((deepest, deepest.call(wanted[deepest])))
        slots = {tiled: slot for slot, (tiled, _) in enumerate(calls)}
        self.remote = [value for _, call in calls for value in call.remote]
        self._steps = [
            (
                call.function,
                len(call.remote),
                [
                    (slots[tiled], inside(box, wanted[tiled]))
                    if tiled.array is None
                    else (None, crop(tiled.array, box))
                    for tiled, box in call.inputs
                ],
            )
            for _, call in calls
        ]

    def __call__(self, *fetched: Any) -> Any:
        remote = list(fetched)
        last_user: dict[int | None, int] = {}
        for slot, (_, _, inputs) in reversed(list(enumerate(self._steps))):
            last_user |= {source: slot for source, _ in inputs}
        made: dict[int | None, Tile] = {}
        for slot in reversed(range(len(self._steps))):
            function, count, inputs = self._steps[slot]
            given = [remote.pop() for _ in range(count)][::-1]
            given += [where if s is None else crop(made[s], where) for s, where in inputs]
            for source, _ in inputs:
                if last_user[source] == slot:
                    made.pop(source, None)
            made[slot] = function(*given)
        return made[0]


def crop(tile: Tile, where: Any) -> Tile:
    if isinstance(tile, tuple):
        return tuple([crop(part, where) for part in tile])
    return None if tile is None else tile[where]
