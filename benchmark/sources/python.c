// Embeds CPython, imports its json module, and passes each file that it is given through that.
// Nearly all of the work is start-up. With -DHAND_PLACED the fork server starts after it.

#include <Python.h>

#ifndef HOME_OF_PYTHON
#define HOME_OF_PYTHON "/usr"
#endif

static PyObject *start_python(void) {
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config.write_bytecode = 0;
  // Otherwise the standard library is that of the first python3 on PATH.
  PyConfig_SetBytesString(&config, &config.home, HOME_OF_PYTHON);
  PyStatus status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status)) Py_ExitStatusException(status);

  PyObject *names = PyModule_GetDict(PyImport_AddModule("__main__"));
  const char *program =
      "import json\n"
      "def process(path):\n"
      "    with open(path, 'rb') as file:\n"
      "        return len(json.dumps(json.load(file)))\n";
  return PyRun_SimpleString(program) == 0 ? PyDict_GetItemString(names, "process") : NULL;
}

int main(int argc, char **argv) {
  PyObject *process = start_python();
  if (!process) abort();
#ifdef HAND_PLACED
  __AFL_INIT();
#endif
  for (int i = 1; i < argc; i++) {
    PyObject *result = PyObject_CallFunction(process, "y", argv[i]);
    if (!result) return 1;
    printf("%ld\n", PyLong_AsLong(result));
  }
  return 0;
}
