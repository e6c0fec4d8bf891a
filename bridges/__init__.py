"""The command line, the relay, and one package for each outside party."""

__version__ = "0.1.0"
