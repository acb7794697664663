// Fills a scene from target_frame. It changes nothing that the target can see.
#pragma once

#include "scene.h"

// `number` is the system call that the gate has stopped at, or -1 for another instruction.
void scene_copy(struct scene *scene, long number);
