"""Editor context: what editors write about their cursor and selection, and what a prompt carries of it."""
