"""What the Python commands share: campaign folders, terminal output and error handling."""
