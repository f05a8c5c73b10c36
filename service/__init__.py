"""The daemon: its loop, states, inputs, outputs and metrics."""
