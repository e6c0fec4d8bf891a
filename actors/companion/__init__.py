"""The companion: a read-only tutor on a project, with a conversation of its own."""
