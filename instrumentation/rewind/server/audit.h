// Runs that the engine does not hear of: trials while profiling, and audits while rewinding.
// Both need a prepared worker, and leave the map clear and the engine's input in place.
#pragma once

// Has the worker run the current input, to learn what it touches and costs.
void audit_try_input(void);

// If the time budget allows, compares a rewound run with a plain fork: of the supervisor's queue
// entry if one waits, or else of the current input.
void audit_if_due(void);
