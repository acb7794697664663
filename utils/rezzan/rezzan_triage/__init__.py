"""rezzan-triage: replays the crashes of a campaign and groups them into bugs."""
