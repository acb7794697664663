// The input as a series of messages, and the record of the dialogue that they make.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// `dialogue_fd` is a real descriptor, or 0.
void script_start(const char *delimiter, int dialogue_fd);

// The bytes stay valid until the rewind.
void script_begin_run(const uint8_t *input, size_t input_bytes);

// Whether any of the input is still to be sent. This needs the input, and so ends start-up.
bool script_has_more(void);

// Takes at most `room` bytes of the next message. The rest stays for later unless `is_cut`.
const uint8_t *script_take(size_t *bytes, size_t room, bool is_cut);

// Each remark is followed by all of its bytes, in any number of parts.
void script_record_remark(bool is_from_target, size_t bytes);
void script_record_bytes(const void *data, size_t bytes);
void script_record_end(bool is_from_target);
