"""The terminal chat. `channel`, `choose` and `blocks` run in the hub, and the rest in the terminal."""
