"""The values that pass between the stages: arrays in frozen dataclasses."""
