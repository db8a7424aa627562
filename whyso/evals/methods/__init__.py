"""The methods that an evaluation compares. To add one, name it in `variants.METHODS` and run it in `dispatch.py`."""
