"""`piact ide`, and the clients that tell piact about VS Code and Obsidian. Vim's is in its plugin."""
