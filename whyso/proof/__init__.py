"""The trusted kernel: proof steps, the two bounds, the checker and the verdict gate."""
