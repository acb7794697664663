// Showing a target an input at a fixed path, without touching what the user keeps there.
#pragma once

// From now on this process and its children find the contents of `copy` at `path`. Both are
// absolute, and the folder of `copy` is ours. Ends the command if the kernel does not allow it.
void private_file_place(const char *path, const char *copy);
