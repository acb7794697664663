"""The mutator that knows messages, called as the engine calls it."""

import ctypes
from collections import Counter
from contextlib import contextmanager

from servers.peers import DELIMITER
from support import LIB

MESSAGES = [b"first", b"second", b"third"]


@contextmanager
def mutator():
    library = ctypes.CDLL(str(LIB / "libmessages.so"))
    library.afl_custom_init.restype = ctypes.c_void_p
    library.afl_custom_fuzz.restype = size = ctypes.c_size_t
    state, result = ctypes.c_void_p(library.afl_custom_init(None, 1)), ctypes.c_void_p()

    def take_turn(data, most_bytes=1000):
        for _ in range(library.afl_custom_fuzz_count(state, data, size(len(data)))):
            given = (size(len(data)), ctypes.byref(result), b"other", size(5), size(most_bytes))
            length = library.afl_custom_fuzz(state, data, *given)
            yield ctypes.string_at(result, length)

    yield take_turn
    library.afl_custom_deinit(state)


def mutants(data, most_bytes):
    """Only random ones: the first turn has all the sweeps."""
    with mutator() as take_turn:
        list(take_turn(data, most_bytes))
        return [mutant for _ in range(6) for mutant in take_turn(data, most_bytes)]


def kinds_of(number, messages):
    before, (message, *after) = messages[:number], messages[number:]
    changed = (bytes([kind]) + message[1:] for kind in range(256) if kind != message[0])
    return {DELIMITER.join([*before, other, *after]) for other in changed}


def test_each_message_gets_every_kind_once_behind_each_predecessor():
    later = [*MESSAGES[:2], b"new", MESSAGES[2]]
    with mutator() as take_turn:
        first, again, other = (
            list(take_turn(DELIMITER.join(messages))) for messages in (MESSAGES, MESSAGES, later)
        )
    assert all(kinds_of(number, MESSAGES) <= set(first) for number in range(3))
    assert kinds_of(2, later) | kinds_of(3, later) <= set(other)
    assert (len(first) - len(again), len(other) - len(again)) == (3 * 255, 2 * 255)


def test_sweeps_leave_most_turns_to_other_mutations():
    with mutator() as take_turn:
        counts = [len(list(take_turn(b"%d" % number))) for number in range(120)]
    assert Counter(counts[80:]) == {min(counts): 30, min(counts) + 255: 10}


def test_one_message_changes_and_the_others_stay_whole():
    results = [data.split(DELIMITER) for data in mutants(DELIMITER.join(MESSAGES), 1000)]
    assert all(len(set(MESSAGES) - set(result)) <= 1 for result in results)
    assert Counter(map(len, results)).keys() == {2, 3, 4}
    assert [*MESSAGES, b"other"] in results
    assert all(any(message not in result for result in results) for message in MESSAGES)


def test_the_longest_length_holds():
    data = DELIMITER.join(MESSAGES)
    assert max(map(len, mutants(data, len(data)))) == len(data)
    assert max(map(len, mutants(b"", 3))) == 3
