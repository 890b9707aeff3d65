"""The suffix-array index, in memory or on disk, in one shard or many."""
