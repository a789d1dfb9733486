"""Running an automaton over tokens: all partial matches move on together, a token at a time.

Partial matches that are in one state with the same labels have the same future, so only the one
that the strategy would keep goes on. That makes the time linear in the text, whatever the query.
Pike's method; see Cox (2009), "Regular expression matching: the virtual machine approach".
"""

import numpy as np

from lexiscope.corpus.corpus import Corpus
from lexiscope.errors import InputError, ParameterError
from lexiscope.query import criteria
from lexiscope.query.criteria import ANY, HERE, MATCH, MATCH_END, At, Criterion, Same, Value
from lexiscope.query.patterns import DOCUMENT, INSIDE, SENTENCE, Automaton
from lexiscope.query.spans import Deadline, Spans
from lexiscope.runtime.arrays import Bytes, Ids, Mask, Positions, offsets_of
from lexiscope.runtime.kernels import helper, i64, kernel

MAX_THREADS, MAX_COMPARISONS = 1 << 15, 12
KEEP_EARLIEST, KEEP_LATEST, FIRST_OF_EACH, KEEP_ALL = range(4)

_STATE, _START, _LABELS = range(3)  # the columns of a partial match
_HERE, _UNSET, _NEVER = 0, -1, 9
_HOLDS, _EQUAL, _UNEQUAL = range(3)
_WORK_AT_ONCE = 1 << 21
_CRITERION, _LABEL, _GUARD, _ACCEPTS = range(4)  # the columns of the table of states


@helper
def _guard_holds(
    table: Mask, comparisons: Positions, values: Ids, thread: Positions, at: int
) -> bool:
    """Each comparison gives one bit of an index into the guard's truth table."""
    index = 0
    for k in range(len(comparisons)):
        kind, left, right = comparisons[k, 0], comparisons[k, 1], comparisons[k, 2]
        one = at if left == _HERE else thread[left]
        other = at if right == _HERE else thread[right]
        if one != _UNSET and other != _UNSET:
            same = values[2 * k, one] == values[2 * k + 1, other]
            index |= (
                i64(values[2 * k, one] != 0 if kind == _HOLDS else same == (kind == _EQUAL)) << k
            )
    return table[index]


@kernel
def _run(
    meets: Mask,
    gaps: Bytes,
    cuts: Mask,
    edge_offsets: Positions,
    edges: Positions,
    states: Positions,
    guards: Mask,
    comparisons: Positions,
    values: Ids,
    keep: int,
    threads: Positions,
    seen: Positions,
    matched: Mask,
    found: Positions,
    at: int,
    count: int,
) -> tuple[int, int, int]:
    """Go on from token `at` with `count` partial matches, for a while. Gives the new `at` and
    `count` (-1 if they are too many), and how many hits were put in `found`."""
    work, hits, width, beginning = 0, 0, threads.shape[2], len(states)
    first_column = _LABELS if keep <= KEEP_LATEST else _START  # from which columns must agree
    while at < cuts.size and work < _WORK_AT_ONCE and hits <= len(found) - MAX_THREADS:
        old, new, grown = threads[at & 1], threads[~at & 1], 0
        count *= not cuts[at]
        old[count, _STATE], old[count, _START] = beginning, at
        for column in range(_LABELS, width):
            old[count, column] = _UNSET
        for t in range(count + 1):
            if keep == FIRST_OF_EACH and matched[old[t, _START]]:
                continue
            for e in range(edge_offsets[old[t, _STATE]], edge_offsets[old[t, _STATE] + 1]):
                work += 1
                state = edges[e, 0]
                if not meets[states[state, _CRITERION], at] or gaps[at] < edges[e, 1]:
                    continue
                if grown == MAX_THREADS - 1:
                    return at, -1, hits
                thread = new[grown]
                for column in range(_START, width):
                    thread[column] = old[t, column]
                thread[states[state, _LABEL]] = at  # without a label that is the state's column
                thread[_STATE] = state
                guard = states[state, _GUARD]
                if guard and not _guard_holds(guards[guard], comparisons, values, thread, at):
                    continue
                slot = state
                for column in range(first_column, width):
                    slot = slot * 1000003 + thread[column]
                while True:
                    slot &= len(seen) - 1
                    if seen[slot, 0] != at:
                        seen[slot, 0], seen[slot, 1] = at, grown
                        grown += 1
                        break
                    twin = new[seen[slot, 1]]
                    alike = twin[_STATE] == state
                    for column in range(first_column, width):
                        alike &= twin[column] == thread[column]
                    if alike:
                        if (thread[_START] < twin[_START]) == (keep == KEEP_EARLIEST):
                            twin[_START] = thread[_START]
                        break
                    slot, work = slot + 1, work + 1
        for t in range(grown):
            if gaps[at + 1] < states[new[t, _STATE], _ACCEPTS]:
                continue
            if _guard_holds(guards[0], comparisons, values, new[t], at):
                start = new[t, _START]
                hits -= keep == KEEP_EARLIEST and hits > 0 and found[hits - 1, 0] == start
                found[hits, 0], found[hits, 1], matched[start] = start, at + 1, True
                hits += 1
        at, count = at + 1, grown
    return at, count, hits


class Machine:
    """An automaton as arrays. A token's criterion that refers to labels becomes a guard."""

    def __init__(self, automaton: Automaton, condition: Criterion, keep: int) -> None:
        tokens = automaton.tokens
        guarded = [t.criterion for t in tokens if any(criteria.references(t.criterion))]
        guarded = [condition, *dict.fromkeys(guarded)]
        self._leaves: list[Criterion] = []
        for guard in guarded:
            criteria.evaluate(guard, 1, self._note_leaf)
        if len(self._leaves) > MAX_COMPARISONS:
            raise ParameterError(
                f"a query may compare labelled tokens {MAX_COMPARISONS} times at most"
            )
        cases = np.arange(1 << len(self._leaves))
        self._guards = np.array(
            [
                criteria.evaluate(
                    g, cases.size, lambda leaf: cases >> self._leaves.index(leaf) & 1 > 0
                )
                for g in guarded
            ]
        )
        columns = self._columns({token.label for token in tokens})
        self._width = max([_START, *columns.values()]) + 1
        self._comparisons = np.array(
            [(_kind(leaf), *(columns[label] for label in _labels(leaf))) for leaf in self._leaves],
            dtype=np.int64,
        ).reshape(-1, 3)
        needs_start = any(MATCH in _labels(leaf) for leaf in self._leaves)
        self._keep = KEEP_ALL if needs_start and keep <= KEEP_LATEST else keep
        self._criteria = list(
            dict.fromkeys([ANY, *(t.criterion for t in tokens if t.criterion not in guarded[1:])])
        )
        self._states = np.array(
            [
                (
                    self._criteria.index(t.criterion) if t.criterion in self._criteria else 0,
                    columns.get(t.label or HERE, _STATE),
                    guarded.index(t.criterion, 1) if t.criterion in guarded[1:] else 0,
                    automaton.last.get(state, _NEVER),
                )
                for state, t in enumerate(tokens)
            ]
        )
        follow = [*automaton.follow, automaton.first]
        self._edge_offsets = offsets_of(np.array(list(map(len, follow))))
        self._edges = np.array([edge for edges in follow for edge in edges.items()]).reshape(-1, 2)

    def _note_leaf(self, leaf: Criterion) -> Mask:
        if leaf not in self._leaves:
            self._leaves.append(leaf)
        return np.zeros(1, dtype=np.bool_)

    def _columns(self, given: set[str | None]) -> dict[str, int]:
        """Where a partial match has each label's token. Only the labels that are used need one."""
        columns = {HERE: _HERE, MATCH_END: _HERE, MATCH: _START}
        for label in (label for leaf in self._leaves for label in _labels(leaf)):
            if label not in columns and label not in given:
                raise ParameterError(f"no token has the label {label}; give it as in {label}:[]")
            columns.setdefault(label, _LABELS + len(columns) - 3)
        return columns

    def run(self, corpus: Corpus, positions: Positions, scope: int, deadline: Deadline) -> Spans:
        """The matches within some ascending positions, never across a hole in them."""
        meets = np.array(
            [criteria.holds(criterion, corpus, positions) for criterion in self._criteria]
        )
        values = np.array(
            [row for leaf in self._leaves for row in _rows(leaf, corpus, positions)], dtype=np.int32
        )
        before, after = (_gap_levels(corpus, positions + k) for k in range(2))
        holes = np.diff(positions, prepend=-2) > 1
        # After the last token before a hole comes a place that nothing matches, with its own gap.
        ends = np.append(np.flatnonzero(holes)[1:], positions.size)
        gaps = np.append(np.insert(before, ends, after[ends - 1]), np.uint8(INSIDE))
        meets, values = (
            np.insert(a.reshape(-1, positions.size), ends, 0, axis=1) for a in (meets, values)
        )
        places, cuts = np.insert(positions, ends, 0), gaps[:-1] >= scope
        automaton = self._edge_offsets, self._edges, self._states, self._guards, self._comparisons
        work = (
            np.empty((2, MAX_THREADS, self._width), dtype=np.int64),
            np.full((2 * MAX_THREADS, 2), -1),
            np.zeros(places.size, dtype=np.bool_),
            found := np.empty((4 * MAX_THREADS, 2), dtype=np.int64),
        )
        meets, values = np.ascontiguousarray(meets), np.ascontiguousarray(values)
        at, count, parts = 0, 0, []
        while at < places.size:
            deadline.check()
            at, count, hits = _run(
                meets, gaps, cuts, *automaton, values, self._keep, *work, at, count
            )
            if count < 0:
                raise InputError(
                    f"the query has over {MAX_THREADS:,} ways to go on at one place; bound "
                    f"its repetitions, as in []{{0,10}}"
                )
            parts.append(Spans(places[found[:hits, 0]], places[found[:hits, 1] - 1] + 1))
            deadline.count(hits)
        return Spans.joined(parts)


def _kind(leaf: Criterion) -> int:
    return (_EQUAL if leaf.equal else _UNEQUAL) if isinstance(leaf, Same) else _HOLDS


def _labels(leaf: Criterion) -> tuple[str, str]:
    if isinstance(leaf, Same):
        return leaf.left.label, leaf.right.label
    return (leaf.label, leaf.label) if isinstance(leaf, At) else (HERE, HERE)


def _rows(leaf: Criterion, corpus: Corpus, positions: Positions) -> list[Ids | Mask]:
    def codes(value: Value) -> Ids:
        return value.code_of_type.take(value.layer.at(positions))

    if isinstance(leaf, Same):
        return [codes(leaf.left), codes(leaf.right)]
    return [criteria.holds(leaf.criterion if isinstance(leaf, At) else leaf, corpus, positions)] * 2


def _gap_levels(corpus: Corpus, positions: Positions) -> Bytes:
    """What lies before each of some ascending positions."""
    levels = np.full(positions.size, INSIDE, dtype=np.uint8)
    for level, offsets in (
        (SENTENCE, corpus.sentence_offsets),
        (DOCUMENT, corpus.document_offsets),
    ):
        near = offsets[slice(*np.searchsorted(offsets, [positions[0], positions[-1] + 1]))]
        places = np.searchsorted(positions, near)
        levels[places[positions[places] == near]] = level
    return levels
