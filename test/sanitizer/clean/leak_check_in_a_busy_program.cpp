// What libc and the C++ library keep for streams, locales, plugins, threads and exceptions is no
// leak.
// options: detect_leaks=1
// flags: -std=c++17
// dlopen: support/plugin.c
#include <dlfcn.h>
#include <iconv.h>
#include <pwd.h>
#include <unistd.h>
#include <clocale>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <future>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

struct alignas(64) Wide {
  ~Wide() {}
};
static std::string *volatile empty;
static Wide *volatile empty_and_wide;
static thread_local std::string note(100, 'x');

int main() {
  std::setlocale(LC_ALL, "C.UTF-8");
  setenv("ADDED", "1", true), putenv(strdup("PATH=/"));
  iconv_close(iconv_open("UTF-16", "UTF-8"));
  time_t now = 0;
  std::cout << std::ctime(&now) << !getpwuid(0) << !dlopen("/nonexistent", RTLD_NOW) << note;
  empty = new std::string[0], empty_and_wide = new Wide[0];
  std::thread([] { note += 'y'; }).join();
  std::thread([held = std::string(200, 'z')] { note += held, pause(); }).detach();
  try {
    std::async([] { throw std::runtime_error("kept"); }).get();
  } catch (const std::exception &) {
    std::exit(!dlopen(getenv("PLUGIN"), RTLD_NOW));
  }
}
