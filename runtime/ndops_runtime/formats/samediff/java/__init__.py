"""Lowering: rewrite a graph so that Java ND4J 1.0.0-M2.1 loads, runs and trains it correctly.

A "form" of an op is a group of other nodes that computes the same. schema/java lists the forms.
"""
