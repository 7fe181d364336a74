"""Boltzbook beside its peers and plain torch. Run `python -m benchmarks` in a checkout."""
