"""What the Python commands share: campaign folders, running a target, and terminal output."""
