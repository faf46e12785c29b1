"""What the formulas in schema/tensorflow cannot say."""
