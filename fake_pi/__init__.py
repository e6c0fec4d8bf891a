"""Test doubles: a stand-in for `pi --mode rpc`, and a scripted model for the real pi."""

VERSION = "1.11.0"  # the pi that the contract suite holds the stand-in to
