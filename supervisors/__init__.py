"""The generic supervisor, and the two trees made with it."""
