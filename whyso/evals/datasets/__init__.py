"""Where cases come from: the user's own files, and the published benchmarks."""
