// A memfd that holds all the bytes of a mapped file, since the kernel can only map what is real.
//
// A run's own backings are simply used again by the next run. Those of start-up are mapped in the
// snapshot, so their bytes are put back: what a write changed is saved first, and one that is
// mapped for writing is saved as a whole, because stores cannot be seen.
#pragma once

#include "files/file.h"

// Gives the inode a backing, filled with its bytes.
void backing_attach(struct inode *inode);

// The real descriptor to map.
int backing_lend(struct backing *backing, bool is_shared, bool may_write);

// `number` is SYS_pread64 or SYS_pwrite64.
long backing_transfer(struct backing *backing, long number, struct io *io);

void backing_resize(struct backing *backing, off_t bytes);

// As st_blocks counts them.
blkcnt_t backing_blocks(const struct backing *backing);

bool backing_is_any_in_use(void);

// May bail.
void backing_checkpoint(void);
void backing_rewind(void);
