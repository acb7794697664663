"""The mutator that knows messages, called as the engine calls it."""

import ctypes
from collections import Counter

from servers.peers import DELIMITER
from support import LIB

MESSAGES = [b"first", b"second", b"third"]


def mutants(data, most_bytes, count=3000):
    library = ctypes.CDLL(str(LIB / "libmessages.so"))
    library.afl_custom_init.restype = ctypes.c_void_p
    library.afl_custom_fuzz.restype = size = ctypes.c_size_t
    state, result = ctypes.c_void_p(library.afl_custom_init(None, 1)), ctypes.c_void_p()
    for _ in range(count):
        given = (data, size(len(data)), ctypes.byref(result), b"other", size(5), size(most_bytes))
        length = library.afl_custom_fuzz(state, *given)
        yield ctypes.string_at(result, length)
    library.afl_custom_deinit(state)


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
