"""Convolution and its gradients, along any number of spatial axes, for eager calls and plans.

Arrays are in the standard order of `layouts`, with any strides, and all float32 or all float64.
With `groups`, weights are (outputs, channels / groups, *kernel), and each run of
outputs / groups filters reads its own run of channels.
"""
