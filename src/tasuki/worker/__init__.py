"""The detached process that carries out one run. Begin reading at `execution.py`."""
