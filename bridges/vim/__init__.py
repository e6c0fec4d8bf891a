"""Vim and Neovim. Python keeps each chat's state and renders it; the plugin in `runtime/` applies patches."""
