"""Model cards, publishing, Spaces and the Endpoint handler."""
