"""Finds the kernel of a bundle that computes a problem, and lists the problems that have none.

The runtime library finds a problem only as it is spelled. A graph's may be spelled in
another way: a norm's rows are one axis or several, and a causal mask hides nothing from
a single query.
"""

import json
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from ._program import Json

# The keys that may be ranges, beside the leading axes of `shape`.
_RANGED = ("m", "batch", "seq", "kv_seq", "count", "tokens")


class Found(NamedTuple):
    name: str
    sizes: dict[str, int]
    # The `shape` of its problem at those sizes, if it has one.
    shape: list[int] | None


def fixed_part(problem: Json) -> Json:
    """What a kernel for a range of such problems needs to know."""
    fixed = {key: None if key in _RANGED else value for key, value in problem.items()}
    return {**fixed, "shape": problem["shape"][-1]} if "shape" in problem else fixed


def _as_attention(keys: Json, queries: int, length: int) -> Json:
    """In place of `causal` and `window`, how far ahead and behind these queries see."""
    keys = dict(keys)
    reach = keys.pop("window", 0) or math.inf
    keys["ahead"] = min(1 if keys.pop("causal", False) else reach, queries)
    keys["behind"] = min(reach, length)
    keys["scale"] = keys.get("scale") or keys["head_dim"] ** -0.5
    return keys


def _factors(count: int, ranges: list[range]) -> list[int] | None:
    """A size from each range, whose product is `count`."""
    if len(ranges) == 1:
        return [count] if count in ranges[0] else None
    for size in range(ranges[0].start, min(ranges[0].stop, count + 1)):
        if count % size == 0 and (others := _factors(count // size, ranges[1:])):
            return [size, *others]
    return None


def _shape_for(
    own: list[Any], asked: list[int], kernel: str, ranges: list[range]
) -> list[int] | None:
    """The kernel's shape with as many elements. `ranges` are those of its ranged axes."""
    count, rest = divmod(math.prod(asked), math.prod(each for each in own if isinstance(each, int)))
    if rest or (kernel != "elementwise" and own[-1] != asked[-1]):
        return None
    if not ranges:
        return own if count == 1 else None
    # If they are outside the ranges, any factors will do to say so.
    sizes = iter(_factors(count, ranges) or [count] + [1] * len(ranges))
    return [each if isinstance(each, int) else next(sizes) for each in own]


def _is_equal(a: Any, b: Any) -> bool:
    # Programs round a scale in different ways, and a kernel has it in f32.
    are_real = isinstance(a, float) and isinstance(b, float)
    return math.isclose(a, b, rel_tol=2**-24) if are_real else bool(a == b)


def _fit(entry: Json, problem: Json) -> Found | None:
    """The sizes at which an entry is the problem, whether or not its ranges hold them."""
    own, asked = {**entry["defaults"], **entry["problem"]}, {**entry["defaults"], **problem}
    if own["kernel"] != asked["kernel"]:
        return None
    if own["kernel"] == "attention":
        scores = asked["seq"], problem.get("kv_seq", asked["seq"])
        own, asked = (_as_attention(each, *scores) for each in (own, asked))
        own.setdefault("kv_seq", scores[0])
        asked["kv_seq"] = scores[1]
    places = {size["name"]: size["place"].split("/")[1:] for size in entry["sizes"]}
    if "shape" in own:
        ranges = [range(size["from"], size["to"] + 1) for size in entry["sizes"]]
        own["shape"] = asked["shape"] = _shape_for(
            own["shape"], asked["shape"], own["kernel"], ranges
        )
        if own["shape"] is None:
            return None
    fixed = (own.keys() | asked.keys()) - {place[0] for place in places.values()}
    if not all(_is_equal(own.get(key), asked.get(key)) for key in fixed):
        return None
    sizes = {
        name: asked[key][int(axis[0])] if axis else asked[key]
        for name, (key, *axis) in places.items()
    }
    return Found(entry["names"][0], sizes, own.get("shape"))


class Catalog:
    def __init__(self, entries: Iterable[Json]) -> None:
        # A kernel for just these sizes is better than one for a range.
        self._entries = sorted(entries, key=lambda entry: len(entry["sizes"]))

    def has_family(self, kernel: str) -> bool:
        return any(entry["problem"]["kernel"] == kernel for entry in self._entries)

    def find(self, problem: Json, any_sizes: bool = False) -> Found | str:
        """Gives the kernel, or else names one whose range is too short, or else nothing."""
        near = ""
        for entry in self._entries:
            if found := _fit(entry, problem):
                outside = [
                    f"{size['name']} is outside the range of {found.name}, {size['from']}..{size['to']}"
                    for size in entry["sizes"]
                    if not size["from"] <= found.sizes[size["name"]] <= size["to"]
                ]
                if any_sizes or not outside:
                    return found
                near = near or outside[0]
        return near


class Wanted:
    """Problems, each with ranges from 1 to the largest sizes that it has been given."""

    def __init__(self) -> None:
        self._largest: dict[str, Json] = {}

    def add(self, problem: Json, launches: int) -> None:
        # Decoding has a faster kernel of its own.
        identity = json.dumps([fixed_part(problem), problem.get("seq") == 1])
        own = self._largest.setdefault(identity, {**problem, "weight": 0})
        own.update({key: max(own[key], problem[key]) for key in (*_RANGED, "shape") if key in own})
        own["weight"] += launches

    def problems(self) -> list[Json]:
        def up_to(size: int) -> int | str:
            return f"1..{size}" if size > 1 else 1

        return [
            {
                **own,
                **{key: up_to(own[key]) for key in _RANGED if key in own},
                **({"shape": [up_to(own["shape"][0]), own["shape"][1]]} if "shape" in own else {}),
            }
            for own in self._largest.values()
        ]
