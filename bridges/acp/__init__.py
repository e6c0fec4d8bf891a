"""The Agent Client Protocol, as Zed and other clients speak it."""
