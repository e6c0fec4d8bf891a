"""Test doubles: a stand-in for `pi --mode rpc`, and a scripted model for the real pi."""
