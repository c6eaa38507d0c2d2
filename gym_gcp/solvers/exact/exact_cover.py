"""Exact cover on bit masks: choose options that do not clash, so that each item is in exactly one of them."""

from typing import NamedTuple

import numpy as np

from gym_gcp._numba.bits import bit, lowest_bit, popcount
from gym_gcp._numba.kernels import bare_kernel, int64
from gym_gcp._utils.arrays import Array

DEPTH, FOUND = range(2)
_FIRST, _END, _CURSOR, _ITEM = range(4)
_UNDECIDED = -1


class CoverSearch(NamedTuple):
    """A depth-first search that can be continued. It has tried everything once its depth is negative.

    Attributes:
        items, marks, bans: A row of 64-bit words for each option. Choosing an option rules out those that have a mark
            which it bans. That must include each option that shares an item with it.
        cliques: Rows like those of ``marks``. No option has two marks of one, and a cover has them all.
        live: For one depth after another, the options that are not ruled out.
        levels: For each depth, where its live options begin and end, the next to try, and the item to cover.
        chosen: The option that was taken at each depth.
        counts: Room for a number for each item.
        covers: A row for each cover that was found, with the marks of its options.
        status: The depth, and the number of covers found.
    """

    items: Array
    marks: Array
    bans: Array
    cliques: Array
    live: Array
    levels: Array
    chosen: Array
    counts: Array
    covers: Array
    status: Array


def packed(matrix: Array) -> Array:
    """Return each row of a boolean matrix as 64-bit words."""
    padded = np.pad(matrix, [(0, 0), (0, -matrix.shape[1] % 64)])
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view("<u8")


def unpacked(words: Array, columns: int) -> Array:
    """Undo `packed`."""
    return np.unpackbits(words.view(np.uint8), axis=1, count=columns, bitorder="little").view(np.bool_)


def new_cover_search(
    items: Array, marks: Array, bans: Array, cliques: Array, most_options: int, most_covers: int
) -> CoverSearch:
    """Start a search from boolean matrices. No cover may have more than ``most_options`` options."""
    live, levels = np.empty(len(items) * (most_options + 1), np.int32), np.zeros((most_options + 1, 4), np.int64)
    live[: len(items)], levels[0] = np.arange(len(items)), (0, len(items), 0, _UNDECIDED)
    masks = packed(items), packed(marks), packed(bans), packed(cliques)
    covers = np.zeros((most_covers, masks[1].shape[1]), np.uint64)
    chosen, counts = np.zeros(most_options, np.int32), np.zeros(items.shape[1], np.int64)
    return CoverSearch(*masks, live, levels, chosen, counts, covers, np.zeros(2, np.int64))


@bare_kernel
def find_covers(search: CoverSearch, allowance: int) -> int:
    """Go on until the search ends, ``covers`` is full or ``allowance`` checks are spent. Return the checks."""
    items, marks, bans, _, live, levels, chosen, _, covers, status = search
    checks = 0
    while status[DEPTH] >= 0 and status[FOUND] < len(covers) and checks < allowance:
        depth = status[DEPTH]
        first, end, item = levels[depth, _FIRST], levels[depth, _END], levels[depth, _ITEM]
        checks += 8 * (end - first + depth + 1) * marks.shape[1]
        if item == _UNDECIDED:
            item = levels[depth, _ITEM] = _scarcest_item(search, depth)
        if item == _UNDECIDED:
            for level in range(depth):
                for word in range(marks.shape[1]):
                    covers[status[FOUND], word] |= marks[chosen[level], word]
            status[FOUND] += 1
            status[DEPTH] -= 1
            continue
        cursor = levels[depth, _CURSOR]
        while cursor < end and not items[live[cursor], item >> 6] & bit(item):
            cursor += 1
        if cursor == end:
            status[DEPTH] -= 1
            continue
        option = chosen[depth] = live[cursor]
        levels[depth, _CURSOR], size = cursor + 1, end
        for place in range(first, end):
            other, clash = np.uint32(live[np.uint64(place)]), np.uint64(0)
            for word in range(marks.shape[1]):
                clash |= marks[other, word] & bans[option, word]
            live[np.uint64(size)] = other
            size += clash == 0
        depth = status[DEPTH] = depth + 1
        levels[depth, _FIRST] = levels[depth, _CURSOR] = end
        levels[depth, _END], levels[depth, _ITEM] = size, _UNDECIDED
        _keep_up_with_cliques(search, depth)
    return checks


@bare_kernel
def _keep_up_with_cliques(search: CoverSearch, depth: int) -> None:
    """Where a clique has as many marks left as there are options to choose, rule out the options that miss it."""
    _, marks, _, cliques, live, levels, chosen, _, covers, status = search
    covered, words = covers[status[FOUND]], marks.shape[1]  # the next cover's row is free until that is found
    for word in range(words if len(cliques) else 0):
        for level in range(depth):
            covered[word] |= marks[chosen[level], word]
    for clique in range(len(cliques)):
        left, by_last = 0, np.uint64(0)
        for word in range(words):
            left += popcount(cliques[clique, word] & ~covered[word])
            by_last |= cliques[clique, word] & marks[chosen[depth - 1], word]
        if left < len(chosen) - depth or by_last:  # if the last option met it, then it was as tight before
            continue
        size = levels[depth, _FIRST]
        for place in range(size, levels[depth, _END]):
            other, met = np.uint32(live[np.uint64(place)]), np.uint64(0)
            for word in range(words):
                met |= marks[other, word] & cliques[clique, word]
            live[np.uint64(size)] = other
            size += met != 0
        levels[depth, _END] = size
    for word in range(words):
        covered[word] = 0


@bare_kernel
def _scarcest_item(search: CoverSearch, depth: int) -> int:
    """Return the uncovered item that the fewest live options have, or UNDECIDED if all are covered."""
    counts, covered = search.counts, len(search.items) + 1
    for item in range(len(counts)):
        counts[item] = 0
    for level in range(depth):
        _count_items(search, search.chosen[level], covered)
    for place in range(search.levels[depth, _FIRST], search.levels[depth, _END]):
        _count_items(search, search.live[place], int64(1))
    scarcest, fewest = _UNDECIDED, covered
    for item in range(len(counts)):
        if counts[item] < fewest:
            scarcest, fewest = item, counts[item]
    return scarcest


@bare_kernel
def _count_items(search: CoverSearch, option: int, amount: int) -> None:
    for word in range(search.items.shape[1]):
        left = search.items[np.uint32(option), word]
        while left:
            search.counts[np.uint64(64 * word + lowest_bit(left))] += amount
            left &= left - np.uint64(1)
