// See needs_preload.c.
int preloaded;
