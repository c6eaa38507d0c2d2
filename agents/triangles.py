"""Induced subgraphs and their triangles, which message passing cannot count."""

import numpy as np

from gym_gcp.compiled import Array, bit, kernel, popcount


@kernel
def induce(indptr: Array, indices: Array, vertices: Array, first: int, out_indptr: Array, out_indices: Array) -> None:
    """Write the subgraph on ascending ``vertices``, numbered from ``first``, from entry ``out_indptr[0]``.

    ``out_indices`` needs one spare entry.
    """
    number = np.full(len(indptr) - 1, -1, np.int32)
    for row in range(len(vertices)):
        number[vertices[row]] = first + row
    size = np.uint64(out_indptr[0])
    for row in range(len(vertices)):
        for entry in range(indptr[vertices[row]], indptr[vertices[row] + 1]):
            other = number[np.uint32(indices[np.uint64(entry)])]
            out_indices[size] = other
            size += np.uint64(other >= 0)
        out_indptr[row + 1] = size


@kernel
def count_triangles(indptr: Array, indices: Array, first: int, marked: Array) -> Array:
    """Return (n, 3): the triangles at each vertex whose other two corners include 0, 1 and 2 marked ones.

    Rows are ascending and name vertices from ``first``. Each row is packed into its nonzero 64-bit
    words, and each edge scans the shorter of its two rows, so hubs and dense graphs both stay cheap.
    """
    n = len(indptr) - 1
    word_start = np.zeros(n + 1, np.int64)
    capacity = min(indptr[-1] - indptr[0], n * (n // 64 + 1))
    places, words = np.empty(capacity, np.uint32), np.zeros(capacity, np.uint64)
    marks = np.zeros(n // 64 + 1, np.uint64)
    size = 0
    for v in range(n):
        if marked[v]:
            marks[v >> 6] |= bit(v)
        place = -1
        for entry in range(indptr[v], indptr[v + 1]):
            u = indices[entry] - first
            size += u >> 6 != place
            place = u >> 6
            places[size - 1] = place
            words[size - 1] |= bit(u)
        word_start[v + 1] = size

    twice = np.zeros((n, 3), np.int64)
    row = np.zeros(n // 64 + 1, np.uint64)
    for v in range(n):
        length = word_start[v + 1] - word_start[v]
        for entry in range(word_start[v], word_start[v + 1]):
            row[places[entry]] = words[entry]
        for entry in range(indptr[v], indptr[v + 1]):
            u = np.uint32(indices[entry] - first)
            low, high = np.uint64(word_start[u]), np.uint64(word_start[u + 1])
            other_length = np.int64(high - low)
            if other_length > length or (other_length == length and u > v):
                continue
            common = common_marked = 0
            for word in range(low, high):
                both = row[places[word]] & words[word]
                common += popcount(both)
                common_marked += popcount(both & marks[places[word]])
            twice[v, int(marked[u])] += common - common_marked
            twice[v, int(marked[u]) + 1] += common_marked
            twice[u, int(marked[v])] += common - common_marked
            twice[u, int(marked[v]) + 1] += common_marked
        for entry in range(word_start[v], word_start[v + 1]):
            row[places[entry]] = 0
    return twice >> 1
