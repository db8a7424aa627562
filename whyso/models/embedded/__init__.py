"""A chat model in this process, on transformers."""
