"""The actors, and the pure cores that they are built on."""
