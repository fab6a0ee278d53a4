"""Real servers on 127.0.0.1, with scratch data, for tests and benchmarks."""
