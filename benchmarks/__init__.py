"""Times magickcl beside every installed peer. Run `python -m benchmarks --help`."""
