"""What each turn did to the user's files, so that it can be shown and taken back."""
