"""Lower a graph to what Java ND4J 1.0.0-M2.1 loads, computes and differentiates rightly."""
