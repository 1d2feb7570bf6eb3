"""HTTP/1.1 on sockets, with the delays, counters and faults of a real network."""
