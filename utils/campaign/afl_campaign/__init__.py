"""afl-campaign: one campaign on many cores or machines."""
