"""Motion cueing for hexapod driving simulators."""
