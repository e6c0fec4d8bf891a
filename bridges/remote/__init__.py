"""ACP over WebSocket: `piact serve`, and its client."""
