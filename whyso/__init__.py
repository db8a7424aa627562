"""Whyso checks a claim against a knowledge base, and shows why it holds."""
