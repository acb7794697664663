// The limits that docs/vfs.md promises. A run that exceeds a quota bails.
#pragma once

enum {
  QUOTA_RUN_BYTES = 256 << 20,  // File data, queued messages, held output and bookkeeping.
  QUOTA_FILES = 65536,          // Files, folders, links, pipes and sockets that one run creates.
  QUOTA_NAMES = 131072,  // Names on the disk that the cache holds during one run, or start-up.
  QUOTA_DESCRIPTORS = 65536,
  QUOTA_MAPPED_FILES = 16,  // Changed files, and the input, that one run maps.
  QUOTA_KERNEL_FILES = 16,  // Open at once: files in /proc and /sys.
  QUOTA_LISTING_BYTES = 4 << 20,
  QUOTA_MAPS_BYTES = 8 << 20,
};

// Past these, the cache reads through to the disk or starts afresh. No run bails for them.
enum {
  CACHE_PAGE_BYTES = 16 << 20,
  CACHE_NAMES = 65536,
  CACHE_MISSES_PER_FOLDER = 64,
  CACHE_CREATIONS_PER_FOLDER = 8,
  CACHE_REPLACEMENTS = 128,
  CACHE_DESCRIPTORS = 16,
  RUN_BYTES_KEPT = 8 << 20,  // Stays mapped from one run to the next.
};
