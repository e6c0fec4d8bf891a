"""Guests: chats that the hub does not run, but lends /ide and /companion to. A plain pi, or a shell."""

VERSION = 1  # of the lines between a guest and the hub; the same as in shim.js
