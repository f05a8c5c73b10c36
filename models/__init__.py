"""Samples in, motion out: the cueing algorithms and the pipeline around them. No sockets, no clocks."""
