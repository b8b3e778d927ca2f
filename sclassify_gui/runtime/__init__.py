"""What every other package needs at run time: progress, errors, compiled kernels and clusters."""
