"""Sequence alignment: vector kernels, the prefilter, profiles and e-values."""
