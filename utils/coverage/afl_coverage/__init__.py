"""afl-coverage: the source coverage of the queues of a campaign."""
