"""Versioned prompt files, `NAME/VERSION.yaml`, and their loader."""
