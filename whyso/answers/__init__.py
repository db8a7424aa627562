"""An answer, its JSON and its text, and the audit of a saved one."""
