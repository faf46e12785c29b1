"""Sliding windows along any number of spatial axes, for all ops that have them.

An op turns its options into `geometry.Window`s, lays those over its input as `slides.Slide`s, and
hands the slides to an engine: `convolution`, `pooling` or `columns`.
"""
