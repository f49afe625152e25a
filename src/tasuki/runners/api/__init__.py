"""The runner `api`, which needs only a model. Begin with `runner.py`."""
