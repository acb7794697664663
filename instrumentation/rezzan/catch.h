// C++'s `catch (...)`, for a runtime that needs no C++ library.
#pragma once

#include <stddef.h>
#include <unwind.h>

// Returns function(first, second), or NULL if that throws.
void *catch_all(void *function, size_t first, size_t second);

// Called for the frame of catch_all.
_Unwind_Reason_Code catch_personality(int version, _Unwind_Action actions,
                                      _Unwind_Exception_Class exception_class,
                                      struct _Unwind_Exception *exception,
                                      struct _Unwind_Context *context);
void *catch_finish(struct _Unwind_Exception *exception);
