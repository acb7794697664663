#include "rezzan/catch.h"

#include "rezzan/fatal.h"
#include "rezzan/linked.h"

#pragma weak _Unwind_SetGR
#pragma weak _Unwind_SetIP
OPTIONAL void *__cxa_begin_catch(void *exception);
OPTIONAL void __cxa_end_catch(void);

extern const char catch_landing[] __attribute__((visibility("hidden")));

_Unwind_Reason_Code catch_personality(int version, _Unwind_Action actions,
                                      _Unwind_Exception_Class exception_class,
                                      struct _Unwind_Exception *exception,
                                      struct _Unwind_Context *context) {
  (void)version;
  (void)exception_class;
  // The cancellation of a thread is no exception.
  if (actions & _UA_FORCE_UNWIND) return _URC_CONTINUE_UNWIND;
  if (actions & _UA_SEARCH_PHASE) return _URC_HANDLER_FOUND;
  CHECK(LINKED(_Unwind_SetGR) && LINKED(_Unwind_SetIP), "an exception comes from an unwinder");
  LINKED(_Unwind_SetGR)(context, __builtin_eh_return_data_regno(0), (uintptr_t)exception);
  LINKED(_Unwind_SetIP)(context, (uintptr_t)catch_landing);
  return _URC_INSTALL_CONTEXT;
}

void *catch_finish(struct _Unwind_Exception *exception) {
  if (!LINKED(__cxa_begin_catch) || !LINKED(__cxa_end_catch)) return NULL;
  LINKED(__cxa_begin_catch)(exception);
  LINKED(__cxa_end_catch)();
  return NULL;
}
