"""Parts of gradients that the rules of many families share."""
