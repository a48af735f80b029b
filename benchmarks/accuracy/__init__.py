"""The figures of docs/accuracy.md, with 95% intervals over people: `python -m benchmarks.accuracy --help`."""
