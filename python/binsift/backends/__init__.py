"""The kinds of table that binsift reads, each behind the protocol of `base.Backend`."""
